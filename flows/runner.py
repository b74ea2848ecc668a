"""The one operation behind the schedule, a backfill and a repair: work through stale months, oldest first."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from itertools import dropwhile

from ..mining.catalogue import ANALYSES, steps_of
from ..mining.features.internal import unmatched
from ..report.drawing import load_drawing
from ..schemas.analysis import Analysis
from ..schemas.errors import ExportError, JournalError, MonthError, SettingsError
from ..schemas.month import Month
from ..schemas.project import Project
from ..schemas.step import Step
from ..schemas.table import Table
from ..schemas.tables.core import SUPPLIERS
from ..schemas.tables.findings import FINDING_ORDERS, FINDINGS
from ..schemas.tables.shared import SHARED_TABLES
from ..schemas.wording import listed
from ..warehouse.ddl import declare_finding_orders, declare_latest
from ..warehouse.journal.entries import Run
from ..warehouse.ledger import fingerprint
from ..warehouse.loading.ingest import ingest
from ..warehouse.loading.reviews import held_back_message
from ..warehouse.migrations import finish_upgrade
from ..warehouse.month_cache import open_cache
from ..warehouse.publish import publish
from ..warehouse.spend_view import declare_spend
from ..warehouse.store import Store, open_store
from .own_steps import analyses_of
from .plan import Plan, make_plan
from .reports import update_reports
from .request import Request
from .scheduler import Scheduler
from .tracker import Summary, Tracker
from .workers import open_workers

_FAILED_CHECKS = "FROM meta.checks WHERE outcome <> 'passed' ORDER BY ALL"


def run(project: Project, request: Request, tracker: Tracker) -> Summary:
    analyses = analyses_of(project)
    steps = steps_of(analyses)
    with open_store(project, _tables(steps)) as store:
        summary = _update(project, store, analyses, steps, request, tracker)
    tracker.finished(summary)
    return summary


def amend(project: Project, change: Callable[[Store], None], tracker: Tracker) -> Summary:
    """Writes an unload or an answer in the journal, and brings `core` in line with it if nothing else is broken.

    It takes in no new file and needs none of the user's steps, since it is how users get out of trouble.
    """
    try:
        analyses, keep_unknown = analyses_of(project), False
    except SettingsError:
        analyses, keep_unknown = ANALYSES, True
    steps = steps_of(analyses)
    with open_store(project, _tables(steps), keep_unknown=keep_unknown) as store:
        change(store)
        store.journal.save()
        request = Request(analyse=False, admit=False)
        try:
            summary = _update(project, store, analyses, steps, request, tracker, keep_unknown)
        except (ExportError, JournalError, SettingsError) as error:
            return Summary(problem=f"The warehouse does not show it yet. {error}")
    tracker.finished(summary)
    return summary


def _update(
    project: Project,
    store: Store,
    analyses: Sequence[Analysis],
    steps: Sequence[Step],
    request: Request,
    tracker: Tracker,
    keep_unknown: bool = False,
) -> Summary:
    started = datetime.now(UTC)
    ingested = tracker.task("ingest", lambda: ingest(project, store, tracker.progress, admit=request.admit))
    summary = Summary(ingested, project.settings.currency, problem=held_back_message(ingested.reviews))
    summary.earlier_checks = store.sql(_FAILED_CHECKS)
    if ingested.is_current:
        judge = request.analyse or request.judge
        check = partial(make_plan, project, store, steps, judge=judge, keep_unknown=keep_unknown)
        plan = tracker.task("check months", check)
        if judge:
            summary.problem = summary.problem or plan.obstacle(request.through)
        if request.analyse:
            summary.computed = _analyse(plan, request, tracker)
            summary.notices += plan.without_orders(request.months)
            if plan.block and not summary.problem:
                summary.notices.append(plan.block.message)
        with store.transaction():
            plan.record_months()
        summary.notices += plan.notices() + _unknown_internal(store, project.settings.internal_suppliers)
    with store.transaction():
        summary.newest = max(store.ledger.analysed_months(), default=None)
        _declare_views(project, store, analyses, steps, summary.newest, keep_unknown)
        summary.checks = store.sql(_FAILED_CHECKS)
        store.journal.add(_run_entry(started, summary))
        store.save_journal()
    with ThreadPoolExecutor(1) as meanwhile:
        if request.report and summary.computed:
            meanwhile.submit(load_drawing)
        tracker.task("publish", lambda: publish(project, store))
    finish_upgrade(project)
    update_reports(project, summary, tracker, analyses, write=request.analyse and request.report)
    return summary


def _unknown_internal(store: Store, names: Sequence[str]) -> list[str]:
    if names and (unknown := unmatched(store.sql(f"FROM {SUPPLIERS.name}"), names)):
        return [
            f"These `internal_suppliers` match no supplier's name, id or group: {listed(unknown, most=10)}."
        ]
    return []


def _declare_views(
    project: Project,
    store: Store,
    analyses: Sequence[Analysis],
    steps: Sequence[Step],
    newest: Month | None,
    keep_unknown: bool,
) -> None:
    tables = [*_tables(steps), *SHARED_TABLES]
    if FINDINGS in tables:
        declare_finding_orders(store.connection, [f for analysis in analyses for f in analysis.finders])
        tables.append(FINDING_ORDERS)
    declare_spend(store.connection, project.settings)
    # They take a fifth of a small load's time, and change only with the tables or the month.
    if store.ledger.get("inputs", "latest") != (wanted := fingerprint(tables, newest, keep_unknown)):
        declare_latest(store.connection, tables, newest, keep_unknown=keep_unknown)
        store.ledger.set("inputs", "latest", None, wanted)


def _tables(steps: Sequence[Step]) -> list[Table]:
    return [table for step in steps for table in step.writes if not table.is_shared]


def run_or_raise(project: Project, request: Request, tracker: Tracker) -> None:
    """Run, and raise a MonthError if the run stops before its last month."""
    if problem := run(project, request, tracker).problem:
        raise MonthError(problem)


def _analyse(plan: Plan, request: Request, tracker: Tracker) -> dict[Month, list[str]]:
    open_months = plan.months_through(request.through)
    months = list(dropwhile(lambda month: not request.forces(month) and plan.is_done(month), open_months))
    if not months:
        return {}
    show_progress = partial(_show_progress, plan, request, months, tracker)
    with open_workers(plan.settings) as workers, open_cache(plan.store, plan.steps, plan.window) as cache:
        show_progress(0)
        return Scheduler(plan, workers, cache, tracker, request.forces).analyse(months, show_progress)


def _show_progress(plan: Plan, request: Request, months: list[Month], tracker: Tracker, done: int) -> None:
    """A backfill counts its own months apart from the stale ones around them."""
    own = set(request.months).intersection(plan.open_months) if request.start else set(months)
    waiting, around = set(months[done:]), set(months) - own
    bars = [("Analysing months", own), *[("Analysing months outside the range", around)] * bool(around)]
    # A terminal shows the last bar only, so that is the one at work.
    for activity, its_months in sorted(bars, key=lambda bar: not bar[1].isdisjoint(months[done : done + 1])):
        tracker.progress(activity, len(its_months - waiting), len(its_months))


def _run_entry(started: datetime, summary: Summary) -> Run:
    return Run(
        started_at=started.replace(tzinfo=None),
        seconds=(datetime.now(UTC) - started).total_seconds(),
        month=summary.newest and summary.newest.first_day,
        files_loaded=summary.loads.height,
        steps_computed=sum(map(len, summary.computed.values())),
        problem=summary.problem,
    )
