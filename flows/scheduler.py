"""Starts each step as soon as all that it reads is final, so that steps and months overlap.

Only the calling thread touches the warehouse: it reads each step's inputs and stores its outputs.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from math import prod

from ..schemas.month import Month
from ..schemas.step import Inputs, Outputs, Step
from ..warehouse.memory import return_freed_memory
from ..warehouse.month_cache import MonthCache, Window
from .plan import Plan
from .tracker import Tracker
from .workers import Workers

_CHECK_SECONDS = 1
_LARGE_CELLS = 10_000_000

Job = tuple[Month, int]
"""A month, and a step's place in the plan."""


def prerequisites(steps: Sequence[Step], months: Sequence[Month], window: Window) -> dict[Job, set[Job]]:
    """For each job of the last of `months`, the jobs in those months that write what it reads."""
    writers = {table.name: place for place, step in enumerate(steps) for table in step.writes}
    return {
        (months[-1], place): {
            (month, writers[read.table.name])
            for read in step.reads.values()
            if read.table.name in writers
            for first, last in [window(read, months[-1])]
            for month in months
            if first <= month <= last
        }
        for place, step in enumerate(steps)
    }


class Scheduler:
    def __init__(
        self,
        plan: Plan,
        workers: Workers,
        cache: MonthCache,
        tracker: Tracker,
        is_forced: Callable[[Month], bool],
    ) -> None:
        self._plan, self._workers, self._tracker, self._is_forced = plan, workers, tracker, is_forced
        self._cache = cache
        self._analysed_before = set(plan.store.ledger.analysed_months())
        self._begun: deque[Month] = deque()
        self._waiting: dict[Job, set[Job]] = {}
        self._running: dict[Future[Outputs], tuple[Job, int]] = {}
        self._unfinished: set[Job] = set()
        self._computed: list[Job] = []

    def analyse(self, months: list[Month], finished: Callable[[int], None]) -> dict[Month, list[str]]:
        """Brings the months up to date, and returns the steps that this took. `finished` is told how many are."""
        due = deque(months)
        while due:
            is_new = due[0] not in self._analysed_before
            with self._plan.store.transaction(salvage=self._discard_begun if is_new else None):
                months_of_transaction = self._take_new(due) if is_new else self._take_analysed(due)
                for month in self._overlapped(months_of_transaction):
                    self._finish(month)
                    finished(months.index(month) + 1)
        computed: dict[Month, list[str]] = {}
        for month, place in sorted(self._computed):
            computed.setdefault(month, []).append(self._plan.steps[place].name)
        return computed

    def _take_new(self, due: deque[Month]) -> Iterator[Month]:
        """Months without results share a transaction, since each commit would copy their rows again."""
        yield due.popleft()
        while due and due[0] not in self._analysed_before and not self._plan.store.is_checkpoint_due:
            yield due.popleft()

    def _take_analysed(self, due: deque[Month]) -> Iterator[Month]:
        """Only undoing the whole transaction brings replaced rows back, so few of these share one."""
        for _ in range(min(self._workers.months_ahead, len(due))):
            yield due.popleft()

    def _discard_begun(self) -> None:
        for month in self._begun:
            for step in self._plan.steps:
                self._plan.store.discard(step.name, step.writes, month)

    def _overlapped(self, months: Iterator[Month]) -> Iterator[Month]:
        """Yields each month to be finished, with later ones begun to fill the gaps in its work."""
        while True:
            while len(self._begun) <= self._workers.months_ahead and (month := next(months, None)):
                self._begun.append(month)
                jobs = prerequisites(self._plan.steps, self._begun, self._plan.window)
                self._waiting |= jobs
                self._unfinished.update(jobs)
            if not self._begun:
                return
            yield self._begun[0]
            self._begun.popleft()

    def _finish(self, month: Month) -> None:
        def work() -> None:
            self._start_ready()
            while any(job[0] == month for job in self._unfinished):
                self._save_finished()
                self._start_ready()

        if self._is_forced(month) or not self._plan.is_done(month):
            self._tracker.task(f"analyse {month}", work)
        else:
            work()

    def _start_ready(self) -> None:
        """A job is judged only when all that it reads is final, so a correction spreads no further than it must."""
        plan = self._plan
        for job, needed in list(self._waiting.items()):
            if needed & self._unfinished:
                continue
            if not self._workers.has_room([cells for _, cells in self._running.values()]):
                return
            del self._waiting[job]
            month, step = job[0], plan.steps[job[1]]
            if self._is_forced(month) or not plan.is_fresh(step, month):
                inputs = self._inputs(step, month)
                cells = sum(prod(rows.shape) for rows in inputs.values())
                self._running[self._workers.submit(step, month, plan.settings, inputs)] = job, cells
            else:
                self._unfinished.remove(job)
            self._cache.release(step, month)

    def _save_finished(self) -> None:
        done = wait(self._running, _CHECK_SECONDS, FIRST_COMPLETED).done
        # After the wait, so that no result is taken from a worker that joined meanwhile unchecked.
        self._workers.check()
        for future in [future for future in self._running if future in done]:
            job, cells = self._running.pop(future)
            month, step = job[0], self._plan.steps[job[1]]
            self._tracker.step(f"{step.name} {month}", partial(self._save, step, month, future))
            self._unfinished.remove(job)
            self._computed.append(job)
            if cells > _LARGE_CELLS:
                return_freed_memory()

    def _inputs(self, step: Step, month: Month) -> Inputs:
        return {name: self._cache.read(read, month) for name, read in step.reads.items()}

    def _save(self, step: Step, month: Month, future: Future[Outputs]) -> None:
        outputs = future.result()
        self._plan.save(step, month, outputs)
        for table, rows in outputs.items():
            self._cache.write(table, month, rows)
