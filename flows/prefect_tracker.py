"""Shows a run in Prefect: a task for each unit of work, progress bars, a summary and artifacts."""

from collections.abc import Callable
from typing import cast
from uuid import UUID

from prefect import get_run_logger, task
from prefect.artifacts import create_markdown_artifact, create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE

from ..schemas.project import Project
from .artifacts import artifacts_of
from .tracker import Result, Summary, Tracker


class PrefectTracker(Tracker):
    def __init__(self, project: Project, terminal_tracker: Tracker) -> None:
        self._project = project
        self._terminal_tracker = terminal_tracker
        self._log = get_run_logger()
        self._bars: dict[str, UUID] = {}

    def task(self, name: str, work: Callable[[], Result]) -> Result:
        # The ledger is the cache, and the work's frames and connection stay out of Prefect's hands.
        outcome: list[Result] = []

        @task(name=name.split()[0], task_run_name=name, cache_policy=NO_CACHE, persist_result=False)
        def tracked() -> None:
            outcome.append(work())

        tracked()
        return outcome[-1]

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
        for artifact in artifacts_of(self._project, summary):
            create_markdown_artifact(artifact.markdown, key=artifact.key, description=artifact.title)
        self._terminal_tracker.finished(summary)
