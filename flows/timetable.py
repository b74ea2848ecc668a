"""When the monthly flow runs, and which month a run is for."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from croniter import CroniterBadDateError, croniter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.schedules import Cron, Schedule

from ..schemas.errors import SettingsError
from ..schemas.month import Month
from ..schemas.project import Project

SLUG = "monthly"
_AT_ONCE = timedelta(minutes=1)


def schedule_of(project: Project, *, active: bool = True) -> Schedule:
    cron = project.settings.schedule
    try:
        return Cron(cron, timezone=project.settings.timezone, slug=SLUG, active=active)
    except ValueError as error:
        raise SettingsError(
            f"spendtide.toml: schedule: {cron!r} is not a cron expression. "
            "Give the minute, hour, day, month and weekday, like '0 6 5 * *'."
        ) from error


def last_time(project: Project, since: datetime, now: datetime) -> datetime | None:
    """The schedule's latest time from `since` through `now`, if it has one."""
    # get_prev leaves out its starting time, and a run that is due this very second counts.
    start = now.replace(microsecond=0) + timedelta(seconds=1)
    times = croniter(project.settings.schedule, start.astimezone(ZoneInfo(project.settings.timezone)))
    try:
        moment = times.get_prev(datetime).astimezone(UTC)
    except CroniterBadDateError:  # Such as the 30th of February.
        return None
    return moment if moment >= since else None


def set_time(run: FlowRun) -> datetime | None:
    """The time that a schedule or a person set the run for. None if it was to start at once."""
    if not (run.created and run.expected_start_time):
        return None
    is_set = run.auto_scheduled or abs(run.expected_start_time - run.created) > _AT_ONCE
    return run.expected_start_time if is_set else None


def month_due(project: Project, moment: datetime) -> Month:
    return project.month_at(moment) - 1


def run_name(month: Month | None) -> str:
    return f"monthly {month}" if month else "monthly, to the last complete month"


def is_switched_off(deployment: DeploymentResponse) -> bool:
    """Whether someone has turned the project's schedule off in the UI."""
    return any(schedule.slug == SLUG and not schedule.active for schedule in deployment.schedules)


def month_of(project: Project, run: FlowRun, named: str) -> Month | None:
    """The month that a monthly run must reach. None stands for the last complete one."""
    if named:
        return Month.parse(named)
    moment = set_time(run)
    return month_due(project, moment) if moment else None
