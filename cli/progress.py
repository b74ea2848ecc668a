"""Progress bars and the closing summary of a run."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from ..flows.tracker import Summary, Tracker
from .terminal import say


class TerminalTracker(Tracker):
    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._bar: TaskID = bars.add_task("Starting", total=None)

    def progress(self, activity: str, done: int, total: int) -> None:
        self._bars.update(self._bar, description=activity, completed=done, total=total)

    def finished(self, summary: Summary) -> None:
        self._bars.stop()
        for sentence in summary.sentences():
            say(sentence)


@contextmanager
def watching() -> Iterator[TerminalTracker]:
    columns = (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    errors = Console(stderr=True)
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bars:
        yield TerminalTracker(bars)
