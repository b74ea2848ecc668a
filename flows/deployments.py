"""Deploys the flows for one project, and runs what is scheduled or triggered."""

import re
from collections.abc import Callable
from typing import cast

from prefect import serve
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from ..schemas.errors import SettingsError
from ..schemas.project import Project
from .flows import backfill, monthly
from .mine.flow import mine


def serve_deployments(project: Project, on_ready: Callable[[], None]) -> None:
    """Until interrupted. Runs go one at a time, and future ones survive a restart."""
    deployments = [
        flow.to_deployment(
            name=deployment_name(project),
            parameters={"project": str(project.root)},
            schedule=schedule,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow, schedule in ((monthly, _schedule(project)), (backfill, None), (mine, None))
    ]
    on_ready()
    serve(
        *cast(list[RunnerDeployment], deployments),
        limit=1,
        pause_on_shutdown=False,
        print_starting_message=False,
    )


def deployment_name(project: Project) -> str:
    """The folder's, so that projects can share a server."""
    return re.sub(r"[^\w-]+", "-", project.root.name)


def _schedule(project: Project) -> Schedule:
    try:
        return Cron(project.settings.schedule, timezone=project.settings.timezone, slug="monthly")
    except ValueError as error:
        raise SettingsError(f"spendtide.toml: schedule: {error}") from error
