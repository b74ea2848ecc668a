"""When the monthly flow runs, and which month a run is for."""

import asyncio
from datetime import datetime, timedelta

from prefect.client.schemas.objects import FlowRun
from prefect.schedules import Cron, Schedule

from ..schemas.errors import SettingsError
from ..schemas.month import Month
from ..schemas.project import Project

_AT_ONCE = timedelta(minutes=1)
# Prefect lists at most 1,000 times in one call, and a cron expression can name one a minute.
_WINDOW = timedelta(hours=12)


def schedule_of(project: Project) -> Schedule:
    cron = project.settings.schedule
    try:
        return Cron(cron, timezone=project.settings.timezone, slug="monthly")
    except ValueError as error:
        raise SettingsError(
            f"spendtide.toml: schedule: {cron!r} is not a cron expression. "
            "Give the minute, hour, day, month and weekday, like '0 6 5 * *'."
        ) from error


def last_time(project: Project, since: datetime, now: datetime) -> datetime | None:
    """The schedule's latest time in that period, reckoned as the server does."""
    from prefect.server.schemas.schedules import CronSchedule

    cron = CronSchedule(cron=project.settings.schedule, timezone=project.settings.timezone)
    end = now
    while end > since:
        start = max(since, end - _WINDOW)
        if times := asyncio.run(cron.get_dates(start=start, end=end)):
            return times[-1]
        end = start
    return None


def set_time(run: FlowRun) -> datetime | None:
    """The time that a schedule or a person set the run for. None if it was to start at once."""
    if not (run.created and run.expected_start_time):
        return None
    is_set = run.auto_scheduled or abs(run.expected_start_time - run.created) > _AT_ONCE
    return run.expected_start_time if is_set else None


def month_due(project: Project, moment: datetime) -> Month:
    return project.month_at(moment) - 1


def month_of(project: Project, run: FlowRun, named: str) -> Month | None:
    """The month that a monthly run must reach. None stands for the last complete one."""
    if named:
        return Month.parse(named)
    moment = set_time(run)
    return month_due(project, moment) if moment else None
