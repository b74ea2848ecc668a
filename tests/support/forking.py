"""Runs in child processes that have their imports behind them, so that a kill lands in the work."""

import multiprocessing

from support.projects import run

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
