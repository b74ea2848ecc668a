"""Shows a run in Prefect: a task for each unit of work, and its summary in the log."""

from collections.abc import Callable

from prefect import get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE

from ..report.markdown import markdown_table
from ..schemas.project import Project
from .tracker import Result, Summary, Tracker


class PrefectTracker(Tracker):
    def __init__(self, project: Project, onlooker: Tracker) -> None:
        self._project = project
        self._onlooker = onlooker

    def task(self, name: str, work: Callable[[], Result]) -> Result:
        # The ledger is the cache, and the work's frames and connection stay out of Prefect's hands.
        outcome: list[Result] = []

        @task(name=name.split()[0], task_run_name=name, cache_policy=NO_CACHE, persist_result=False)
        def tracked() -> None:
            outcome.append(work())

        tracked()
        return outcome[-1]

    def progress(self, activity: str, done: int, total: int) -> None:
        self._onlooker.progress(activity, done, total)

    def finished(self, summary: Summary) -> None:
        for sentence in summary.sentences():
            get_run_logger().info("%s", sentence)
        gate = markdown_table(summary.checks) if summary.checks.height else "Every check passed."
        create_markdown_artifact(
            f"# Month gate\n\n{gate}", key="month-gate", description="Checks that did not pass"
        )
        self._onlooker.finished(summary)
