"""How a run is watched."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


class Tracker:
    """Watches nothing. The terminal's and Prefect's trackers override what they need."""

    def task(self, name: str, work: Callable[[], Result]) -> Result:
        """Does one unit of work, such as `ingest` or `segments 2024-03`."""
        return work()

    def progress(self, activity: str, done: int, total: int) -> None:
        """Hears how far a long activity has come."""
