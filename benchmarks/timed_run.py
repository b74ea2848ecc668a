"""`python timed_run.py PROJECT [features]` is `spendtide run --no-prefect`, and ends with each task's seconds."""

import atexit
import json
import sys
import time

from spendtide.cli.main import main
from spendtide.flows import runner
from spendtide.flows.tracker import Tracker
from spendtide.mining.catalogue import STEPS

FEATURES = ("descriptions", "lines", "trade", "buyer_features", "company_features", "supplier_features")
seconds = {}


def timed_task(tracker, name, work):
    started = time.perf_counter()
    result = work()
    if not name.startswith("analyse "):  # Its steps are timed one by one.
        seconds[name] = time.perf_counter() - started
    return result


if __name__ == "__main__":
    folder, *only = sys.argv[1:]
    if only == ["features"]:
        runner.steps_of = lambda analyses: [step for step in STEPS if step.name in FEATURES]
        runner.update_reports = lambda *arguments, **options: None
    Tracker.task = Tracker.step = timed_task
    sys.argv[1:] = ["run", "--no-prefect", "--project", folder]
    atexit.register(lambda: print(json.dumps(seconds)))
    main()
