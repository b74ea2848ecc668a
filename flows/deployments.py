"""Deploys the flows for one project, and runs what is scheduled or triggered."""

import asyncio
import logging
import re
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast
from uuid import UUID

import httpx
from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.types.entrypoint import EntrypointType

from ..schemas.errors import SettingsError
from ..schemas.project import Project
from .flows import backfill, monthly
from .launch import require_answer
from .mine.flow import mine
from .recovery import Recovery
from .timetable import is_switched_off, month_of, run_name, schedule_of

_POLL_SECONDS = 3
_NAMING_SECONDS = 10


def serve_deployments(project: Project, on_ready: Callable[[list[str]], None]) -> None:
    """Serve runs one at a time until interrupted. `on_ready` is given the recovery messages."""
    schedule_of(project)  # A bad schedule is refused before anything is deployed.
    require_answer()
    # Pausing would delete the future runs.
    runner = Runner(limit=1, pause_on_shutdown=False, query_seconds=_POLL_SECONDS)
    logging.getLogger("prefect.runner").setLevel(logging.WARNING)  # It reports each poll while a run waits.
    with get_client(sync_client=True) as client:
        deployments = {
            flow.name: cast(UUID, runner.add_deployment(_deployment(project, client, flow)))
            for flow in (monthly, backfill, mine)
        }
        recovered = Recovery(project, client, deployments).recover()
    # Left to Python, Ctrl-C would end the run's process and leave its state at Running.
    signal.signal(signal.SIGINT, runner.handle_sigterm)
    on_ready(recovered)
    asyncio.run(_serve(runner, project, deployments[monthly.name]))


def _deployment(project: Project, client: SyncPrefectClient, flow: Flow[..., Any]) -> RunnerDeployment:
    """What was paused or switched off in the UI stays so."""
    name = deployment_name(project)
    try:
        earlier = client.read_deployment_by_name(f"{flow.name}/{name}")
        paused, active = earlier.paused, not is_switched_off(earlier)
    except ObjectNotFound:
        paused, active = False, True
    deployment = flow.to_deployment(
        name=name,
        description=(flow.description or "").partition("\n")[0],
        parameters={"project": str(project.root)},
        schedule=schedule_of(project, active=active) if flow is monthly else None,
        paused=paused,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    return cast(RunnerDeployment, deployment)


async def _serve(runner: Runner, project: Project, monthly_id: UUID) -> None:
    naming = asyncio.create_task(_name_upcoming_runs(project, monthly_id))
    try:
        await runner.start()
    finally:
        naming.cancel()


async def _name_upcoming_runs(project: Project, monthly_id: UUID) -> None:
    """Prefect's scheduler gives runs random names, which a flow can change only once it starts."""
    upcoming = FlowRunFilter.model_validate(
        {"deployment_id": {"any_": [monthly_id]}, "state": {"type": {"any_": ["SCHEDULED"]}}}
    )
    async with get_client() as client:
        while True:
            with suppress(httpx.HTTPError, ObjectNotFound, SettingsError):  # A name can wait.
                for run in await client.read_flow_runs(flow_run_filter=upcoming):
                    if run.auto_scheduled:
                        name = run_name(month_of(project, run, run.parameters.get("month", "")))
                        if run.name != name:
                            await client.set_flow_run_name(run.id, name)
            await asyncio.sleep(_NAMING_SECONDS)


def deployment_name(project: Project) -> str:
    """Name deployments after the project's folder, so that projects can share a server."""
    return re.sub(r"[^\w-]+", "-", project.root.name)
