"""Where steps are computed: on threads, or on a Dask cluster."""

import sys
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from typing import Protocol

import polars as pl

from ..schemas.month import Month
from ..schemas.settings.project import Settings
from ..schemas.step import Inputs, Outputs, Step
from ..warehouse.memory import machine
from .dask_cluster import open_cluster

# Each running step holds its own memory, and polars spreads a large one over all cores anyway.
MOST_THREADS = 4
# No further step starts beside those whose inputs have this many cells.
MOST_RUNNING_CELLS = 25_000_000
_SWITCH_SECONDS = 0.0005


class Workers(Protocol):
    months_ahead: int
    """How many months beside the oldest it takes to keep them busy."""

    def has_room(self, running: Collection[int]) -> bool:
        """Whether to hand over another step, given the cells in the inputs of each that is running."""
        ...

    def submit(self, step: Step, month: Month, settings: Settings, inputs: Inputs) -> Future[Outputs]: ...

    def check(self) -> None:
        """Raises if the running steps will never end, or if their results cannot be trusted."""


class Threads:
    months_ahead = 1

    def __init__(self, count: int) -> None:
        self.pool = ThreadPoolExecutor(count, "step")
        self._count = count

    def has_room(self, running: Collection[int]) -> bool:
        return len(running) <= self._count and sum(running) < MOST_RUNNING_CELLS

    def submit(self, step: Step, month: Month, settings: Settings, inputs: Inputs) -> Future[Outputs]:
        # In the caller's context, so that an own step can use Prefect's logger.
        return self.pool.submit(copy_context().run, step.compute, month, settings, inputs)

    def check(self) -> None:
        pass


def open_workers(settings: Settings) -> AbstractContextManager[Workers]:
    return open_cluster(settings.dask) if settings.dask else _open_threads()


@contextmanager
def _open_threads() -> Iterator[Threads]:
    threads, interval = Threads(min(machine()[0], MOST_THREADS)), sys.getswitchinterval()
    # Steps make many short calls into polars, and wait for Python's lock after each.
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        # The streaming engine takes longer to set up than most of their queries take to run.
        with pl.Config(engine_affinity="in-memory"):
            yield threads
    finally:
        sys.setswitchinterval(interval)
        # A run that has failed frees the project without waiting for its other steps.
        threads.pool.shutdown(wait=False, cancel_futures=True)
