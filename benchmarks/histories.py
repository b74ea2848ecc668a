"""Plays seeded delivery histories, and counts how many end on the true total."""

import argparse
import gc
import multiprocessing
import os
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import ONE_THREAD, ROOT

sys.path.insert(0, str(ROOT / "tests"))

from support.histories import MANNERS, Outcome, history, play

VERDICTS = ("right unasked", "right after asking", "right after asking needlessly", "wrong")


def judge(seed):
    case = history(seed)
    with TemporaryDirectory() as folder:
        try:
            outcome = play(case, Path(folder))
        except Exception as error:  # A crash is one wrong history, not the end of the count.
            outcome = Outcome(fault=f"{error!r} ({case.traits})")
    place = 3 if outcome.fault else 2 if outcome.needless_question else bool(outcome.answers)
    return case.manner, seed, VERDICTS[place], outcome.fault


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=1000)
    parser.add_argument("--manner", nargs="+", choices=MANNERS, help="only these, of those histories")
    parser.add_argument("--seed", nargs="+", type=int, help="only these histories")
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    seeds = given.seed or [s for s in range(given.count) if history(s).manner in (given.manner or MANNERS)]
    os.environ.update(ONE_THREAD)
    results = []
    with multiprocessing.get_context("spawn").Pool(given.workers, gc.set_threshold, [100_000]) as pool:
        for manner, seed, verdict, fault in pool.imap(judge, seeds):
            results.append((manner, seed, verdict))
            print(seed, verdict, end="\r", file=sys.stderr)
            if fault:
                print(f"Seed {seed}, {manner}: {fault}", file=sys.stderr)

    print(
        f"| Manner | {' | '.join(map(str.capitalize, VERDICTS))} | Failing seeds |\n|---|--:|--:|--:|--:|---|"
    )
    for name in (*MANNERS, "all"):
        if own := [(seed, verdict) for manner, seed, verdict in results if name in (manner, "all")]:
            counts = Counter(verdict for _, verdict in own)
            failing = " ".join(str(seed) for seed, verdict in own if verdict == "wrong" and name != "all")
            print(f"| {name} | {' | '.join(str(counts[verdict]) for verdict in VERDICTS)} | {failing} |")
    return any(verdict == "wrong" for *_, verdict in results)


if __name__ == "__main__":
    sys.exit(main())
