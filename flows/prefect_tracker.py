"""Shows a run in Prefect: a task for each unit of work, progress bars, a summary and artifacts."""

import time
from collections.abc import Callable
from typing import cast
from uuid import UUID

from prefect import get_client, get_run_logger, task
from prefect.artifacts import create_markdown_artifact, create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.transactions import CommitMode, transaction

from ..schemas.errors import SpendtideError
from ..schemas.project import Project
from .artifacts import artifacts_of
from .request import Request
from .tracker import Result, Summary, Tracker

CANCELLED = "The run was cancelled in Prefect. The next one takes over its finished months."
_ASK_SECONDS = 2


class PrefectTracker(Tracker):
    def __init__(self, project: Project, request: Request, terminal_tracker: Tracker | None) -> None:
        self._project, self._request = project, request
        self._terminal_tracker = terminal_tracker or Tracker()
        # A runner or worker stops the runs that it started. One from the command line must ask.
        self._unsupervised = FlowRunContext.get() if terminal_tracker else None
        self._next_asking = 0.0
        self._log = get_run_logger()
        self._bars: dict[str, UUID] = {}

    def task(self, name: str, work: Callable[[], Result]) -> Result:
        self._stop_if_cancelled()
        # The ledger is the cache, and the work's frames and connection stay out of Prefect's hands.
        outcome: list[Result] = []

        # Whatever the user's default: work that failed inside a transaction cannot be taken up again.
        @task(
            name=name.split()[0], task_run_name=name, retries=0, cache_policy=NO_CACHE, persist_result=False
        )
        def tracked() -> None:
            outcome.append(work())

        # Finished work stays, so Prefect must not show it as rolled back when the run fails.
        with transaction(commit_mode=CommitMode.EAGER):
            tracked()
        return outcome[-1]

    def step(self, name: str, work: Callable[[], None]) -> None:
        self._stop_if_cancelled()
        super().step(name, work)

    def _stop_if_cancelled(self) -> None:
        context = self._unsupervised
        if context and context.flow_run and time.monotonic() >= self._next_asking:
            with get_client(sync_client=True) as client:
                state = client.read_flow_run(context.flow_run.id).state
            if state and (state.is_cancelling() or state.is_cancelled()):
                raise SpendtideError(CANCELLED)
            self._next_asking = time.monotonic() + _ASK_SECONDS

    def progress(self, activity: str, done: int, total: int) -> None:
        self._terminal_tracker.progress(activity, done, total)
        if not total:
            return
        percent, description = 100 * done / total, f"{activity}: {done:,} of {total:,}"
        if activity in self._bars:
            update_progress_artifact(self._bars[activity], percent, description)
        else:
            self._bars[activity] = cast(UUID, create_progress_artifact(percent, description=description))

    def finished(self, summary: Summary) -> None:
        for sentence in summary.sentences():
            self._log.info("%s", sentence)
        for artifact in artifacts_of(self._project, summary, self._request):
            create_markdown_artifact(artifact.markdown, key=artifact.key, description=artifact.title)
        self._terminal_tracker.finished(summary)
