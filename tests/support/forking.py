"""Runs in child processes that have their imports behind them, so that a kill lands in the work."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from types import SimpleNamespace

from spendtide.flows import runner
from spendtide.flows.tracker import Tracker
from spendtide.schemas.project import Project
from support.projects import ingest, run

_CONTEXT = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "support.projects",
        "spendtide.flows.runner",
        "spendtide.warehouse.gate.expectations",
        "spendtide.mining.algorithms.clustering",
    ]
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


class _Killer(Tracker):
    """Kills its own process `seconds` of CPU time into the tasks of one kind, or else after the last of them."""

    def __init__(self, task, seconds, spent):
        self._task, self._seconds, self._spent, self._started = task, seconds, spent, None

    def task(self, name, work):
        if name.split()[0] == self._task:
            self.begin()
        elif self._task:
            self.end()
        return work()

    def begin(self):
        if self._started is None:
            self._started = time.process_time()
            if self._seconds is not None:
                threading.Thread(target=self._wait_and_kill, daemon=True).start()

    def end(self):
        if self._started is not None:
            self._spent[:] = time.process_time() - self._started, time.process_time()
            if self._seconds is not None:
                os.kill(os.getpid(), signal.SIGKILL)
            self._started = None

    def _wait_and_kill(self):
        while time.process_time() - self._started < self._seconds:
            time.sleep(0.002)
        self.end()


def _run_watched(folder, task, seconds, analyse, spent):
    killer = _Killer(task, seconds, spent)
    if task is None:
        killer.begin()
    runner.run(Project.open(folder), runner.Request(analyse=analyse, report=False), killer)
    killer.end()


def run_until(folder, task, seconds, analyse):
    """Sends SIGKILL that far into the task, or into the run if `task` is None. Returns the CPU time spent.

    By CPU time, a moment falls at much the same work on a busy machine. Without `seconds`, the run ends in peace.
    """
    spent = _CONTEXT.RawArray("d", 2)
    process = _CONTEXT.Process(target=_run_watched, args=(folder, task, seconds, analyse, spent))
    process.start()
    process.join()
    assert process.exitcode == (0 if seconds is None else -9)
    return SimpleNamespace(in_task=spent[0], in_all=spent[1])
