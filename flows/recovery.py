"""At start-up, picks up what a crash or downtime left undone."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

from filelock import FileLock, Timeout
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.states import Cancelled, Crashed, Scheduled

from ..schemas.errors import SettingsError
from ..schemas.project import Project
from .timetable import is_switched_off, last_time, month_due, month_of, run_name, set_time

_UNDER_WAY = (StateType.PENDING, StateType.RUNNING, StateType.CANCELLING)
SHUTDOWN_MESSAGE = "Runner is shutting down."
"""All that tells a run that Prefect cancelled as `serve` stopped from one that a person cancelled."""


@dataclass(frozen=True)
class Recovery:
    project: Project
    client: SyncPrefectClient
    deployments: dict[str, UUID]
    """By the name of their flow."""

    def recover(self) -> list[str]:
        """Restart crashed runs and queue missed ones. Return a message for each action."""
        now = datetime.now(UTC)
        return [*self._restart_orphans(), *self._queue_missed_run(now), *self._merge_late_runs(now)]

    def _restart_orphans(self) -> Iterator[str]:
        """The system frees the writer lock when its holder dies; while it is held, a run is alive."""
        try:
            with FileLock(self.project.writer_lock, timeout=0):
                orphans = [(flow, run) for flow in self.deployments for run in self._runs(flow, _UNDER_WAY)]
        except Timeout:
            return
        for flow, run in orphans:
            if run.state_type == StateType.CANCELLING:
                cancelled = Cancelled(message=run.state and run.state.message)
                self.client.set_flow_run_state(run.id, cancelled, force=True)
                continue
            # Queued first, and under a key, so that a second crash neither loses nor doubles it.
            self.client.create_flow_run_from_deployment(
                self.deployments[flow],
                parameters=run.parameters,
                state=Scheduled(scheduled_time=set_time(run)),
                idempotency_key=f"after {run.id}",
            )
            yield f"'{run.name}' was cut off, and runs again."
            crashed = Crashed(message="Its process was gone when `spendtide serve` started.")
            self.client.set_flow_run_state(run.id, crashed, force=True)

    def _queue_missed_run(self, now: datetime) -> Iterator[str]:
        """Prefect creates only a few runs ahead, so long downtime leaves none for the latest month."""
        deployment = self.client.read_deployment(self.deployments["monthly"])
        if deployment.paused or is_switched_off(deployment):
            return
        moment = last_time(self.project, deployment.created or now, now)
        if moment and all(
            map(_was_cut_off, self._runs("monthly", tuple(StateType), after_=moment, before_=moment))
        ):
            month = month_due(self.project, moment)
            self.client.create_flow_run_from_deployment(
                deployment.id,
                name=run_name(month),
                parameters={"month": str(month)},
                state=Scheduled(scheduled_time=moment),
            )
            yield f"The run for {month} was missed, and starts now."

    def _merge_late_runs(self, now: datetime) -> Iterator[str]:
        """The run for the latest month does every earlier one too, in order."""
        late = []
        for run in self._runs("monthly", (StateType.SCHEDULED,), before_=now):
            with suppress(SettingsError):  # A run with a bad month is left to fail, and say so.
                if month := month_of(self.project, run, run.parameters.get("month", "")):
                    late.append((month, run.id))
        for month, run_id in sorted(late)[:-1]:
            message = f"The late run for {month} is left to the run for {max(late)[0]}."
            self.client.set_flow_run_state(run_id, Cancelled(name="Merged", message=message), force=True)
            yield message

    def _runs(self, flow: str, states: tuple[StateType, ...], **start: datetime) -> list[FlowRun]:
        """The runs started by `serve` or by a command here, but not by a Prefect worker."""
        wanted = {"state": {"type": {"any_": states}}, "expected_start_time": start}
        runs: list[FlowRun] = []
        while page := self.client.read_flow_runs(
            flow_filter=FlowFilter.model_validate({"name": {"any_": [flow]}}),
            flow_run_filter=FlowRunFilter.model_validate(wanted),
            sort=FlowRunSort.ID_DESC,
            offset=len(runs),
        ):
            runs += page
        return [
            run
            for run in runs
            if run.deployment_id in (self.deployments[flow], None)
            and run.parameters.get("project") == str(self.project.root)
        ]


def _was_cut_off(run: FlowRun) -> bool:
    if run.state and run.state.is_cancelled():
        return run.state.message == SHUTDOWN_MESSAGE
    return run.state_type == StateType.CRASHED
