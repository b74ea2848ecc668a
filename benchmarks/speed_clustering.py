"""One iteration beside the peers', and a whole fit as the rows grow."""

import resource
import tempfile
import time
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import sklearn
from harness import ONE_THREAD, hardware, run_peer, table, write_section
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from spendtide.mining.algorithms import UFPONC, FuzzyCMeans
from spendtide.mining.algorithms.clustering.gaussians import Gaussians
from spendtide.mining.algorithms.clustering.points import Points
from spendtide.mining.algorithms.clustering.prototypes import Prototypes
from threadpoolctl import threadpool_limits

ROWS, COLUMNS, CLUSTERS = 200_000, 10, 8
GROWING = (250_000, 500_000, 1_000_000, 2_000_000)
REPEATS = 3
PEERS = ("fuzzy-c-means", "scikit-fuzzy", "numpy<2", "scipy", "packaging")


def blobs(count):
    random = np.random.default_rng(0)
    centres = random.uniform(-10, 10, (CLUSTERS, COLUMNS))
    return centres[random.integers(CLUSTERS, size=count)] + random.normal(size=(count, COLUMNS))


def best(work):
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=REPEATS))


def mixture_step(rows):
    warnings.simplefilter("ignore", ConvergenceWarning)
    mixture = GaussianMixture(CLUSTERS, tol=0, max_iter=1, warm_start=True, random_state=0).fit(rows)
    one, three = (best(lambda n=n: mixture.set_params(max_iter=n).fit(rows)) for n in (1, 3))
    return (three - one) / 2


def iterations():
    rows = blobs(ROWS)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "rows.npy"), rows)
        peers = run_peer("fuzzy_steps.py", PEERS, path, CLUSTERS, REPEATS, env=ONE_THREAD)
    points = Points(rows, rows.mean(axis=0))
    prototypes = Prototypes(rows[:CLUSTERS] + 0.1)
    gaussians = Gaussians(
        np.full(CLUSTERS, 1 / CLUSTERS), prototypes.centres, np.array([np.eye(COLUMNS)] * CLUSTERS)
    )
    fcm, gath_geva = best(lambda: prototypes.improved(points)), best(lambda: gaussians.improved(points))
    named = {name: f"{name} {version}" for name, version in peers["versions"].items()}
    pairs = [
        ("FCM", fcm, named["fuzzy-c-means"], peers["fcm"]),
        ("FCM", fcm, named["scikit-fuzzy"], peers["scikit-fuzzy"]),
        ("Gath-Geva", gath_geva, named["fuzzy-c-means"], peers["gath-geva"]),
        ("Gath-Geva", gath_geva, f"scikit-learn {sklearn.__version__} `GaussianMixture`", mixture_step(rows)),
    ]
    return table(
        ["Step", "Ours, ms", "Peer", "Peer's, ms", "Ratio"],
        ([step, f"{a * 1000:.1f}", peer, f"{b * 1000:.0f}", f"{b / a:.1f}×"] for step, a, peer, b in pairs),
    )


def whole_fit(estimator, count):
    rows = blobs(count)
    with threadpool_limits(1):
        start = time.process_time()
        estimator(CLUSTERS, n_init=1).fit(rows)
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return f"{time.process_time() - start:.1f} s, {peak_gb:.2f} GB"


def growth():
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        lines = [
            [
                f"{count:,}",
                *(fresh.submit(whole_fit, method, count).result() for method in (FuzzyCMeans, UFPONC)),
            ]
            for count in GROWING
        ]
    return table(["Rows", "`FuzzyCMeans`", "`UFPONC`"], lines)


if __name__ == "__main__":
    with threadpool_limits(1):
        steps = iterations()
    print(steps, flush=True)
    body = f"""
`python benchmarks/speed_clustering.py` on {hardware()}. CPU time on one thread.

One iteration on {ROWS:,} rows of {COLUMNS} columns with K = {CLUSTERS}, best of {REPEATS}, set-up excluded:

{steps}

A whole `fit` from one start with K = {CLUSTERS}, criteria included. Memory is the peak of the process, with its input.

{growth()}
"""
    write_section("performance.md", "Partition clustering", body)
