"""CPU seconds for one iteration of fuzzy-c-means and scikit-fuzzy, on the rows in a .npy file."""

import json
import sys
import time
import timeit
from importlib.metadata import version

import numpy as np
from fcmeans import FCM, GG
from skfuzzy.cluster import cmeans

rows, clusters, repeats = np.load(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
start = FCM(n_clusters=clusters, max_iter=2, init="k-means++", random_state=0)
start.fit(rows)


def best(work):
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeats))


def step(model):
    """The two updates in its loop, without its set-up or its test of convergence."""
    model.u, model.trained = start.u, True
    return best(lambda: (model._update_centers(rows), model._update_u(rows)))


def scikit_fuzzy(iterations):
    return best(lambda: cmeans(rows.T, clusters, 2, error=0, maxiter=iterations, init=start.u.T))


seconds = {
    "fcm": step(FCM(n_clusters=clusters)),
    "gath-geva": step(GG(n_clusters=clusters)),
    "scikit-fuzzy": (scikit_fuzzy(4) - scikit_fuzzy(2)) / 2,
}
print(json.dumps(seconds | {"versions": {name: version(name) for name in ("fuzzy-c-means", "scikit-fuzzy")}}))
