"""Times a batch epoch of the self-organizing map against XPySom, and writes docs/performance.md."""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import ONE_THREAD, hardware, run_peer, table, write_section
from sklearn.datasets import make_blobs
from spendtide.mining.algorithms.maps import SelfOrganizingMap
from spendtide.mining.algorithms.maps.lattice import hexagonal_grid
from spendtide.mining.algorithms.maps.training import Batch, grid_neighbourhood, linear_start
from threadpoolctl import threadpool_limits

SIDE, WIDTH, CLUSTERS, REPEATS, TARGET = 15, 10, 8, 5, 4
SIZES = (200_000, 2_000_000)


def blobs(count):
    return make_blobs(count, WIDTH, centers=CLUSTERS, random_state=0)[0]


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def epoch_seconds(rows):
    grid = hexagonal_grid(SIDE)
    batch, units = Batch(rows), linear_start(rows, grid)
    return min(cpu_seconds(lambda: batch.epoch(units, grid_neighbourhood(grid, 2))) for _ in range(REPEATS))


def peer(rows):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.npy"
        np.save(path, rows)
        return run_peer("xpysom_epoch.py", ["xpysom", "numpy"], path, SIDE, REPEATS, env=ONE_THREAD)


def scaling(count):
    rows = blobs(count)
    epoch, fit = epoch_seconds(rows), cpu_seconds(lambda: SelfOrganizingMap(CLUSTERS).fit(rows))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{count:,}", f"{epoch * 1e9 / count:.0f}", f"{fit:.1f}", f"{peak / 1e9:.2f}"


def main():
    rows = blobs(SIZES[0])
    theirs, ours = peer(rows), epoch_seconds(rows)
    ratio = theirs["seconds"] / ours
    race = [
        ("Spendtide", f"{ours * 1e3:.0f}", "1.0"),
        (f"XPySom {theirs['version']}", f"{theirs['seconds'] * 1e3:.0f}", f"{ratio:.1f}"),
    ]
    body = f"""
`python benchmarks/speed_maps.py`, on {hardware()}.

One batch epoch of a {SIDE} × {SIDE} map over {SIZES[0]:,} rows of {WIDTH} columns: one thread, CPU time, best of
{REPEATS}. XPySom runs in its own environment, with the fastest of two topologies and two batch sizes.

{table(("Implementation", "ms per epoch", "Times ours"), race)}

A whole fit is 40 epochs, both errors, k-means and every validity criterion at K = {CLUSTERS}. Memory is the
process's peak, with the rows.

{table(("Rows", "Epoch, ns per row", "Whole fit, s", "Memory, GB"), [scaling(count) for count in SIZES])}
"""
    write_section("performance.md", "Self-organizing map", body)
    if ratio < TARGET:
        sys.exit(f"Under the target of {TARGET} times XPySom's speed.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
