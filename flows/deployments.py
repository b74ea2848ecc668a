"""Deploys the flows for one project, and runs what is scheduled or triggered."""

import asyncio
import logging
import re
import signal
from collections.abc import Callable
from typing import cast
from uuid import UUID

from prefect import get_client
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.types.entrypoint import EntrypointType

from ..schemas.project import Project
from .flows import backfill, monthly
from .launch import require_answer
from .mine.flow import mine
from .recovery import Recovery
from .timetable import schedule_of

_POLL_SECONDS = 3


def serve_deployments(project: Project, on_ready: Callable[[list[str]], None]) -> None:
    """Serve runs one at a time until interrupted. `on_ready` is given the recovery messages."""
    schedules = {monthly: schedule_of(project), backfill: None, mine: None}
    require_answer()
    # Pausing would delete the future runs.
    runner = Runner(limit=1, pause_on_shutdown=False, query_seconds=_POLL_SECONDS)
    logging.getLogger("prefect.runner").setLevel(logging.WARNING)  # It reports each poll while a run waits.
    deployments: dict[str, UUID] = {}
    for flow, schedule in schedules.items():
        deployment = flow.to_deployment(
            name=deployment_name(project),
            description=(flow.description or "").partition("\n")[0],
            parameters={"project": str(project.root)},
            schedule=schedule,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        deployments[flow.name] = cast(UUID, runner.add_deployment(cast(RunnerDeployment, deployment)))
    with get_client(sync_client=True) as client:
        recovered = Recovery(project, client, deployments).recover()
    # Left to Python, Ctrl-C would end the run's process and leave its state at Running.
    signal.signal(signal.SIGINT, runner.handle_sigterm)
    on_ready(recovered)
    asyncio.run(runner.start())


def deployment_name(project: Project) -> str:
    """Name deployments after the project's folder, so that projects can share a server."""
    return re.sub(r"[^\w-]+", "-", project.root.name)
