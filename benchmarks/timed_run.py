"""`python timed_run.py PROJECT [features]` runs a project without Prefect, and prints each task's seconds."""

import json
import sys
import time

from spendtide.flows import runner
from spendtide.flows.tracker import Tracker
from spendtide.schemas.project import Project

FEATURES = ("trade", "buyer_features", "company_features", "supplier_features")


class Stopwatch(Tracker):
    def __init__(self):
        self.seconds = {}

    def task(self, name, work):
        started = time.perf_counter()
        result = work()
        self.seconds[name] = time.perf_counter() - started
        return result


if __name__ == "__main__":
    only_features = "features" in sys.argv[2:]
    if only_features:
        runner.STEPS = [step for step in runner.STEPS if step.name in FEATURES]
    stopwatch = Stopwatch()
    runner.run_to_the_end(Project.open(sys.argv[1]), runner.Request(report=not only_features), stopwatch)
    print(json.dumps(stopwatch.seconds))
