"""The Prefect flows. All the work is the runner's; these only say which months."""

from contextvars import ContextVar
from typing import Annotated

from prefect import flow, runtime
from prefect.context import FlowRunContext
from pydantic import Field

from ..schemas.errors import SpendtideError
from ..schemas.month import MONTH_PATTERN, Month
from ..schemas.project import Project
from .failures import with_error_as_state, with_retries
from .prefect_tracker import PrefectTracker
from .request import Request
from .runner import run_or_raise
from .timetable import month_of, run_name
from .tracker import Tracker

MonthText = Annotated[str, Field(pattern=MONTH_PATTERN)]
MonthTextOrBlank = Annotated[str, Field(pattern=f"^$|{MONTH_PATTERN}")]

terminal_tracker: ContextVar[Tracker | None] = ContextVar("terminal_tracker", default=None)
"""Who else watches a flow that is called in this process. Flow parameters can only be data."""


def _monthly_name() -> str:
    parameters = runtime.flow_run.parameters
    try:
        month = _month(Project.open(parameters["project"]), parameters.get("month", ""))
    except SpendtideError:
        return "monthly"  # The run itself meets the same fault, and reports it.
    return run_name(month)


@flow(flow_run_name=_monthly_name, persist_result=False)
@with_error_as_state
def monthly(project: str, month: MonthTextOrBlank = "") -> None:
    """Loads new exports and brings every month up to date.

    Args:
        project: The absolute path of the folder that holds spendtide.toml.
        month: The last month to analyse, as YYYY-MM. Left blank, a scheduled run takes the month before
            its time, and a run started now takes the last complete one.
    """
    opened = Project.open(project)
    _run(opened, Request(_month(opened, month)))


@flow(flow_run_name="backfill {from_month} to {to_month}", persist_result=False)
@with_error_as_state
def backfill(project: str, from_month: MonthText, to_month: MonthText, force: bool = False) -> None:
    """Loads new exports and brings a range of months up to date, with the stale months around it.

    Args:
        project: The absolute path of the folder that holds spendtide.toml.
        from_month: The first month of the range, as YYYY-MM.
        to_month: The last month of the range, as YYYY-MM.
        force: Compute the range again even where nothing has changed.
    """
    _run(Project.open(project), Request(Month.parse(to_month), Month.parse(from_month), force))


def _run(project: Project, request: Request) -> None:
    """Fail at once when run from a terminal, and retry when unattended."""
    terminal = terminal_tracker.get()
    tracker = PrefectTracker(project, request, terminal)
    if terminal:
        run_or_raise(project, request, tracker)
    else:
        with_retries(lambda: run_or_raise(project, request, tracker))


def _month(project: Project, named: str) -> Month | None:
    context = FlowRunContext.get()
    assert context and context.flow_run
    return month_of(project, context.flow_run, named)
