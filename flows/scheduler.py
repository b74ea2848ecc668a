"""Computes steps that do not depend on each other side by side, on threads or on a Dask cluster.

Only the calling thread touches the warehouse: it reads each step's inputs and stores its outputs.
"""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import partial
from math import prod
from typing import Protocol
from weakref import WeakKeyDictionary

import polars as pl

from ..schemas.month import Month
from ..schemas.settings.project import Settings
from ..schemas.step import Inputs, Outputs, Read, Step
from ..warehouse.memory import machine
from ..warehouse.month_cache import MonthCache
from .dask_cluster import open_cluster
from .plan import Plan
from .tracker import Tracker

# Each running step holds its own memory, and polars spreads a large one over all cores anyway.
MOST_THREADS = 4
# No further step starts beside those whose inputs have this many cells.
MOST_CELLS = 10_000_000
_SWITCH_SECONDS = 0.0005

Job = tuple[Month, int]
"""A month, and a step's place in the plan."""


class Workers(Protocol):
    months_together: int
    """These share a transaction, so a crash loses at most their work and never leaves half of one."""

    def has_room(self, running: Collection[Future[Outputs]]) -> bool:
        """Whether to hand over another step. If not, its inputs would only queue in memory."""
        ...

    def submit(self, step: Step, month: Month, settings: Settings, inputs: Inputs) -> Future[Outputs]: ...

    def finished(self, futures: Collection[Future[Outputs]]) -> list[Future[Outputs]]:
        """Waits until at least one of them is done."""
        ...


class Threads:
    months_together = 1

    def __init__(self, count: int) -> None:
        self.pool = ThreadPoolExecutor(count, "step")
        self._count = count
        self._cells: WeakKeyDictionary[Future[Outputs], int] = WeakKeyDictionary()

    def has_room(self, running: Collection[Future[Outputs]]) -> bool:
        return len(running) <= self._count and sum(self._cells[future] for future in running) < MOST_CELLS

    def submit(self, step: Step, month: Month, settings: Settings, inputs: Inputs) -> Future[Outputs]:
        # In the caller's context, so that an own step can use Prefect's logger.
        future = self.pool.submit(copy_context().run, step.compute, month, settings, inputs)
        self._cells[future] = sum(prod(rows.shape) for rows in inputs.values())
        return future

    def finished(self, futures: Collection[Future[Outputs]]) -> list[Future[Outputs]]:
        done = wait(futures, return_when=FIRST_COMPLETED).done
        return [future for future in futures if future in done]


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


def prerequisites(
    steps: Sequence[Step], months: list[Month], window: Callable[[Read, Month], tuple[Month, Month]]
) -> dict[Job, set[Job]]:
    """For each job, oldest first, the jobs that write what it reads."""
    writers = {table.name: place for place, step in enumerate(steps) for table in step.writes}
    return {
        (month, place): {
            (earlier, writers[read.table.name])
            for read in step.reads.values()
            if read.table.name in writers
            for first, last in [window(read, month)]
            for earlier in months
            if first <= earlier <= last
        }
        for month in months
        for place, step in enumerate(steps)
    }


class Scheduler:
    def __init__(self, plan: Plan, workers: Workers, tracker: Tracker) -> None:
        self._plan, self._workers, self._tracker = plan, workers, tracker
        self._cache = MonthCache(plan.store, [read for step in plan.steps for read in step.reads.values()])

    def analyse(self, months: list[Month], is_forced: Callable[[Month], bool]) -> dict[Month, list[str]]:
        """Brings the months up to date in one transaction, and returns the steps that this took."""
        self._cache.keep_only(partial(self._plan.window, month=months[0]))
        with self._plan.store.transaction():
            done = sorted(self._work_through(months, is_forced))
        computed: dict[Month, list[str]] = {}
        for month, place in done:
            computed.setdefault(month, []).append(self._plan.steps[place].name)
        return computed

    def _work_through(self, months: list[Month], is_forced: Callable[[Month], bool]) -> Iterator[Job]:
        """A job is judged only when all that it reads is final, so a correction spreads no further than it must."""
        plan = self._plan
        waiting = prerequisites(plan.steps, months, plan.window)
        unfinished, running = set(waiting), {}
        while unfinished:
            for job in list(waiting):
                if waiting[job] & unfinished or not self._workers.has_room(running):
                    continue
                del waiting[job]
                month, step = job[0], plan.steps[job[1]]
                if is_forced(month) or not plan.is_fresh(step, month):
                    running[self._workers.submit(step, month, plan.settings, self._inputs(step, month))] = job
                else:
                    unfinished.remove(job)
            for future in self._workers.finished(running) if running else ():
                job = running.pop(future)
                month, step = job[0], plan.steps[job[1]]
                self._tracker.step(f"{step.name} {month}", partial(self._save, step, month, future))
                unfinished.remove(job)
                yield job

    def _inputs(self, step: Step, month: Month) -> Inputs:
        return {
            name: self._cache.read(read, *self._plan.window(read, month)) for name, read in step.reads.items()
        }

    def _save(self, step: Step, month: Month, future: Future[Outputs]) -> None:
        outputs = future.result()
        self._plan.save(step, month, outputs)
        for table, rows in outputs.items():
            self._cache.write(table, month, rows)
