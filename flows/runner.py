"""The one operation behind the schedule, a backfill and a repair: work through stale months, oldest first."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import dropwhile

import polars as pl

from ..mining.catalogue import STEPS
from ..schemas.errors import MonthError, SettingsError
from ..schemas.month import Month
from ..schemas.project import Project
from ..schemas.tables.meta import RUNS
from ..schemas.tables.shared import SHARED_TABLES
from ..warehouse.ddl import declare_latest
from ..warehouse.loading.archive import Archive
from ..warehouse.loading.ingest import ingest
from ..warehouse.publish import publish
from ..warehouse.store import Store, open_store
from .own_steps import with_own_steps
from .plan import Plan, make_plan
from .reports import update_reports
from .scale_out import analyse_on_dask
from .tracker import Summary, Tracker


@dataclass(frozen=True)
class Request:
    through: Month | None = None
    """By default, the last complete month."""
    start: Month | None = None
    force: bool = False
    """Compute the months from `start` through `through` even where they are fresh."""
    analyse: bool = True
    report: bool = True

    def __post_init__(self) -> None:
        if self.start and self.through and self.start > self.through:
            raise SettingsError(f"The range runs backwards, from {self.start} to {self.through}.")

    def forces(self, month: Month) -> bool:
        return self.force and (self.start or month) <= month <= (self.through or month)


def run(
    project: Project,
    request: Request,
    tracker: Tracker,
    amend_log: Callable[[Archive], None] = lambda archive: None,
) -> Summary:
    steps = with_own_steps(STEPS, project)
    tables = [table for step in steps for table in step.writes if not table.is_shared]
    with open_store(project, tables) as store:
        started = datetime.now(UTC)
        archive = Archive(project)
        amend_log(archive)
        summary = Summary(tracker.task("ingest", lambda: ingest(project, store, archive, tracker.progress)))
        plan = tracker.task("check months", lambda: make_plan(project, store, steps, judge=request.analyse))
        if request.analyse:
            summary.problem = plan.obstacle(request.through)
            summary.computed = _analyse(plan, request, tracker)
        with store.transaction():
            plan.record_months()
            summary.notices += plan.notices()
            summary.newest = max(store.ledger.analysed_months(), default=None)
            declare_latest(store.connection, [*tables, *SHARED_TABLES], summary.newest)
            summary.checks = store.sql("FROM meta.checks WHERE outcome <> 'passed' ORDER BY ALL")
            _record_run(store, started, summary)
        tracker.task("publish", lambda: publish(project, store))
        update_reports(project, summary, tracker, write=request.analyse and request.report)
    tracker.finished(summary)
    return summary


def run_to_the_end(project: Project, request: Request, tracker: Tracker) -> None:
    """A run that fails if it stops short."""
    if problem := run(project, request, tracker).problem:
        raise MonthError(problem)


def _analyse(plan: Plan, request: Request, tracker: Tracker) -> dict[Month, list[str]]:
    def is_done(month: Month) -> bool:
        return not request.forces(month) and all(plan.is_fresh(step, month) for step in plan.steps)

    months = list(dropwhile(is_done, plan.months_through(request.through)))
    if months and plan.settings.dask:
        return analyse_on_dask(plan, months, request.forces, tracker)
    computed = {}
    for done, month in enumerate(months):
        tracker.progress("Analysing months", done, len(months))
        if not is_done(month):
            computed[month] = _analyse_month(plan, month, request.forces(month), tracker)
    tracker.progress("Analysing months", len(months), len(months))
    return computed


def _analyse_month(plan: Plan, month: Month, force: bool, tracker: Tracker) -> list[str]:
    """A step whose inputs come out unchanged stays fresh, so a correction spreads no further than it must."""
    computed = []
    with plan.store.transaction():
        for step in plan.steps:
            if force or not plan.is_fresh(step, month):
                tracker.task(f"{step.name} {month}", partial(plan.compute, step, month))
                computed.append(step.name)
    return computed


def _record_run(store: Store, started: datetime, summary: Summary) -> None:
    row = {
        "started_at": started.replace(tzinfo=None),
        "seconds": (datetime.now(UTC) - started).total_seconds(),
        "month": summary.newest and summary.newest.first_day,
        "files_loaded": summary.loads.height,
        "steps_computed": sum(map(len, summary.computed.values())),
        "problem": summary.problem,
    }
    store.append(RUNS, pl.DataFrame([row]))
