"""Steps and months that do not depend on each other, computed side by side on a Dask cluster.

This process stays the only one that opens the warehouse. Workers get Arrow and return Arrow.
"""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from functools import partial

import polars as pl

from ..schemas.month import Month
from ..schemas.settings.project import Settings
from ..schemas.step import Step
from ..schemas.tables.shared import NOTES
from .dask_cluster import Cluster, open_cluster
from .plan import Plan
from .tracker import Tracker

# These months share a transaction, so a crash loses at most their work and never leaves half of one.
MONTHS_TOGETHER = 6
# Beyond this, inputs would only queue in memory.
JOBS_PER_THREAD = 2

Job = tuple[Month, int]
"""A month, and a step's place in the plan."""


def analyse_on_dask(
    plan: Plan,
    months: list[Month],
    is_forced: Callable[[Month], bool],
    tracker: Tracker,
    advance: Callable[[int], None],
) -> dict[Month, list[str]]:
    """`advance` is told how many of the months are done."""
    done: list[Job] = []
    with open_cluster(plan.settings.dask) as cluster:
        for start in range(0, len(months), MONTHS_TOGETHER):
            advance(start)
            together = months[start : start + MONTHS_TOGETHER]
            jobs = _work_through(cluster, plan, together, is_forced, tracker)
            with plan.store.transaction():
                done += tracker.task(f"analyse {together[0]} to {together[-1]}", partial(list, jobs))
    advance(len(months))
    computed: dict[Month, list[str]] = {}
    for month, place in sorted(done):
        computed.setdefault(month, []).append(plan.steps[place].name)
    return computed


def _work_through(
    cluster: Cluster, plan: Plan, months: list[Month], is_forced: Callable[[Month], bool], tracker: Tracker
) -> Iterator[Job]:
    """A job is judged stale or fresh only when all that it reads is final, just as in a run on one machine."""
    waiting = _prerequisites(plan, months)
    unfinished, running = set(waiting), {}
    while unfinished:
        room = JOBS_PER_THREAD * max(1, cluster.threads)
        for job in list(waiting):
            if len(running) >= room or waiting[job] & unfinished:
                continue
            del waiting[job]
            month, step = job[0], plan.steps[job[1]]
            if is_forced(month) or not plan.is_fresh(step, month):
                inputs = _packed(plan.inputs(step, month))
                work = partial(_compute, step, month, plan.settings)
                running[cluster.submit(f"{step.name}-{month}", work, inputs)] = job
            else:
                unfinished.remove(job)
        for future in cluster.finished(running) if running else ():
            job = running.pop(future)
            month, step = job[0], plan.steps[job[1]]
            tracker.step(f"{step.name} {month}", partial(_save, plan, step, month, future))
            unfinished.remove(job)
            yield job


def _prerequisites(plan: Plan, months: list[Month]) -> dict[Job, set[Job]]:
    """For each job, oldest first, the jobs that write what it reads."""
    writers = {table.name: place for place, step in enumerate(plan.steps) for table in step.writes}
    return {
        (month, place): {
            (earlier, writers[read.table.name])
            for read in step.reads.values()
            if read.table.name in writers
            for first, last in [plan.window(read, month)]
            for earlier in months
            if first <= earlier <= last
        }
        for month in months
        for place, step in enumerate(plan.steps)
    }


def _compute(step: Step, month: Month, settings: Settings, inputs: Mapping[str, bytes]) -> dict[str, bytes]:
    """What a worker runs. If the worker dies, Dask runs it again on another."""
    outputs = step.compute(month, settings, {name: pl.read_ipc(arrow) for name, arrow in inputs.items()})
    return _packed({table.name: rows for table, rows in outputs.items()})


def _save(plan: Plan, step: Step, month: Month, future: Future[dict[str, bytes]]) -> None:
    outputs = future.result()
    plan.save(step, month, {table: pl.read_ipc(outputs[table.name]) for table in (*step.writes, NOTES)})


def _packed(frames: Mapping[str, pl.DataFrame]) -> dict[str, bytes]:
    return {name: rows.write_ipc(None, compression="lz4").getvalue() for name, rows in frames.items()}
