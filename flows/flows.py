"""The Prefect flows. All the work is the runner's; these only say which months."""

from contextvars import ContextVar
from datetime import timedelta
from typing import Annotated

from prefect import flow, runtime
from prefect.context import FlowRunContext
from pydantic import Field

from ..schemas.month import MONTH_PATTERN, Month
from ..schemas.project import Project
from .prefect_tracker import PrefectTracker
from .runner import Request, run_to_the_end
from .tracker import Tracker

MonthText = Annotated[str, Field(pattern=MONTH_PATTERN)]
MonthTextOrBlank = Annotated[str, Field(pattern=f"^$|{MONTH_PATTERN}")]

onlooker: ContextVar[Tracker | None] = ContextVar("onlooker", default=None)
"""Who else watches a flow that is called in this process. Flow parameters can only be data."""


def _monthly_name() -> str:
    parameters = runtime.flow_run.parameters
    if parameters.get("month"):
        return f"monthly {parameters['month']}"
    if not _is_scheduled():
        return "monthly, to the last complete month"
    return f"monthly {_month_before_start(Project.open(parameters['project']))}"


@flow(flow_run_name=_monthly_name, persist_result=False)
def monthly(project: str, month: MonthTextOrBlank = "") -> None:
    """Loads new exports and brings every month up to date.

    Args:
        project: The absolute path of the folder that holds spendtide.toml.
        month: The last month to analyse, as YYYY-MM. Left blank, a scheduled run takes the month before
            its time, and a run started now takes the last complete one.
    """
    opened = Project.open(project)
    due = _month_before_start(opened) if _is_scheduled() else None
    _run(opened, Request(Month.parse(month) if month else due))


@flow(flow_run_name="backfill {from_month} to {to_month}", persist_result=False)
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
    run_to_the_end(project, request, PrefectTracker(project, onlooker.get() or Tracker()))


def _is_scheduled() -> bool:
    """Whether this run was set for a time, by a schedule or by hand, rather than started now."""
    context = FlowRunContext.get()
    if not (context and (run := context.flow_run) and run.created and run.expected_start_time):
        return False
    return run.auto_scheduled or abs(run.expected_start_time - run.created) > timedelta(minutes=1)


def _month_before_start(project: Project) -> Month:
    return project.month_at(runtime.flow_run.scheduled_start_time) - 1
