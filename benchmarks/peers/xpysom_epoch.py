"""CPU seconds of XPySom's best batch epoch on the rows in a .npy file."""

import json
import sys
import time
from importlib.metadata import version

import numpy as np
from xpysom import XPySom

rows, side, repeats = np.load(sys.argv[1]).astype(np.float32), int(sys.argv[2]), int(sys.argv[3])
seconds = []
# Its speed depends on the topology and on the rows it takes at once, so it gets the best of each.
for topology in ("hexagonal", "rectangular"):
    for at_once in (0, 2000):
        som = XPySom(side, side, rows.shape[1], topology=topology, n_parallel=at_once, random_seed=0, xp=np)
        for _ in range(repeats if topology == "rectangular" else 1):
            start = time.process_time()
            som.train(rows, 1)
            seconds.append(time.process_time() - start)
print(json.dumps({"seconds": min(seconds), "version": version("xpysom")}))
