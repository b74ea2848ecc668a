"""How every itemset miner is measured: one case a process, from a list of lists."""

import gzip
import json
import resource
import signal
import sys
import time
from pathlib import Path

REPEAT_UNDER_SECONDS = 1
REPEATS = 3
POLL_SECONDS = 0.25


def read_baskets(path):
    lines = gzip.decompress(Path(path).read_bytes()).decode().splitlines()
    if ".csv" in Path(path).suffixes:
        return [line.split(",") for line in lines]
    return [list(map(int, line.split())) for line in lines]


def measure(mine, version):
    """Prints the cost of `mine(baskets, min_count)` on the case in the arguments, or that it ran over."""
    path, min_count, limit = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
    baskets, seconds, found = read_baskets(path), [], None

    deadline = time.process_time() + limit

    def check_time(*_):
        if time.process_time() > deadline:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise TimeoutError

    # A timer on CPU time itself would make the CPU clock coarse.
    signal.signal(signal.SIGALRM, check_time)
    signal.setitimer(signal.ITIMER_REAL, POLL_SECONDS, POLL_SECONDS)
    try:
        while len(seconds) < REPEATS and sum(seconds) < REPEAT_UNDER_SECONDS:
            start = time.process_time()
            found = len(mine(baskets, min_count))
            seconds.append(time.process_time() - start)
    except TimeoutError:
        pass
    signal.setitimer(signal.ITIMER_REAL, 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        json.dumps({"seconds": min(seconds, default=None), "bytes": peak, "found": found, "version": version})
    )
