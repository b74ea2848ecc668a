"""Kills runs at seeded moments. Each must leave a whole warehouse, and the next run the tables of a clean one."""

import argparse
import gc
import os
import random
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import ONE_THREAD, ROOT, hardware, table

os.environ.update(ONE_THREAD, PYTHONPATH=str(ROOT / "tests"))
sys.path.insert(0, str(ROOT / "tests"))

from spendtide.simulator import simulate
from support.disasters import assert_whole, with_last_month_due
from support.forking import run_until
from support.projects import assert_same_tables, format_1_project, run, tables

# Each phase's task. An upgrade lasts from a run's start until it has published, so it has none of its own.
TASKS = {"ingest": "ingest", "upgrade": None, "analysis": "analyse", "publishing": "publish"}


@dataclass
class Phase:
    start: Path
    task: str | None
    analyse: bool

    def measure(self, folder):
        """A clean run gives the tables to end on, and the length of the phase."""
        self.seconds = run_until(shutil.copytree(self.start, folder), self.task, None, self.analyse).in_task
        self.before, self.after = tables(self.start), tables(folder)

    def kill_and_recover(self, folder, share):
        """The killed run's CPU time, and whether it was killed before the phase's end."""
        killed = run_until(shutil.copytree(self.start, folder), self.task, share * self.seconds, self.analyse)
        assert_whole(folder, self.before, self.after)
        assert run(folder, analyse=self.analyse).problem is None
        assert_same_tables(tables(folder), self.after)
        return killed.in_all, killed.in_task >= share * self.seconds


def prepare(scratch):
    truth = simulate(scratch / "exports", orders=300, months=3)
    months = truth.first_month.through(truth.last_month)
    due, old = with_last_month_due(scratch / "exports", scratch / "due", months), format_1_project(scratch)
    phases = {name: Phase(due if task else old, task, analyse=bool(task)) for name, task in TASKS.items()}
    for name, phase in phases.items():
        phase.measure(scratch / name)
    return phases


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=200)
    parser.add_argument("--seed", nargs="+", type=int, help="only these kills")
    given = parser.parse_args()
    gc.set_threshold(100_000)
    passed, failed = {name: [] for name in TASKS}, {name: [] for name in TASKS}
    with TemporaryDirectory() as scratch:
        phases = prepare(Path(scratch))
        for seed in given.seed or range(given.count):
            name, share = list(TASKS)[seed % len(TASKS)], random.Random(seed).random()
            folder, started = Path(scratch) / str(seed), time.process_time()
            try:
                seconds, is_midway = phases[name].kill_and_recover(folder, share)
                seconds += time.process_time() - started
                passed[name].append((seconds, is_midway))
                verdict = f"passed in {seconds:.1f} CPU s"
            except Exception as error:  # One failed kill, not the end of the count.
                failed[name].append(seed)
                verdict = f"FAILED with {error!r}"
            print(f"Seed {seed}, {share:.0%} into {name}: {verdict}", file=sys.stderr)
            shutil.rmtree(folder)

    header = ["Phase", "Passed", "Of those, killed midway", "CPU s each", "Failing seeds"]
    rows = [
        [
            name,
            len(kills),
            sum(is_midway for _, is_midway in kills),
            f"{sum(seconds for seconds, _ in kills) / max(len(kills), 1):.1f}",
            " ".join(map(str, failed[name])),
        ]
        for name, kills in passed.items()
    ]
    print(table(header, rows), hardware(), sep="\n\n")
    return any(failed.values())


if __name__ == "__main__":
    sys.exit(main())
