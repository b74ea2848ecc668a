"""Runs in child processes that have their imports behind them, so that a kill lands in the work."""

import multiprocessing
import os
import signal
import sys

from support.projects import ingest, run

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["support.projects", "spendtide.warehouse.gate.expectations", "spendtide.mining.algorithms.clustering"]
)


def _announce_and_run(folder, started):
    started.set()
    run(folder)


def run_and_kill(folder, seconds):
    """Whether the run was still going when it got SIGKILL."""
    started = _CONTEXT.Event()
    process = _CONTEXT.Process(target=_announce_and_run, args=(folder, started))
    process.start()
    assert started.wait(120)
    process.join(seconds)
    process.kill()
    process.join()
    assert process.exitcode in (0, -9)
    return process.exitcode == -9


def _count_changes_and_ingest(folder, fatal, changes):
    def count(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in ("os.rename", "os.remove", "os.link")) and str(folder) in str(arguments[0]):
            changes.value += 1
            if changes.value == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    ingest(folder)


def ingest_until(folder, fatal):
    """Sends SIGKILL just before the change to a file that has the number `fatal`, and returns the count.

    Unlike a delay, this finds the gaps between two renames, and the same ones on any machine.
    """
    changes = _CONTEXT.RawValue("i", 0)
    process = _CONTEXT.Process(target=_count_changes_and_ingest, args=(folder, fatal, changes))
    process.start()
    process.join()
    assert process.exitcode in (0, -9)
    return changes.value
