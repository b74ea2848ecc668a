"""Commands that change a project."""

import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from cyclopts import Parameter

from ..flows.request import Request
from ..schemas.errors import SettingsError
from ..schemas.month import Month
from .options import HERE, NoPrefect, ProjectFolder

_DEMO_MARK = "demo"


def demo(folder: Path = Path("demo"), /, *, no_prefect: NoPrefect = False) -> None:
    """Simulate a marketplace, run it through Prefect, and print what was found.

    Args:
        folder: A new or empty folder for the project.
    """
    from ..schemas.project import Project
    from ..simulator import simulate
    from .highlights import show_highlights
    from .terminal import say

    mark = folder / ".spendtide" / _DEMO_MARK
    if folder.is_file() or (any(folder.glob("*")) and not mark.exists()):
        raise SettingsError(f"{folder} is in use. Give the demo a new or empty folder.")
    with TemporaryDirectory() as scratch:
        truth = simulate(Path(scratch))
        if not mark.exists():
            shutil.copytree(scratch, folder, dirs_exist_ok=True)
            (Project.open(folder).private / _DEMO_MARK).touch()
    say(f"Simulated {truth.orders:,} orders from two systems in {folder / 'inbox'}.")
    _launch(folder, Request(), no_prefect)
    show_highlights(folder)


def ingest(*, project: ProjectFolder = HERE) -> None:
    """Load new files and publish `core` and `meta`, with no analysis and no Prefect."""
    _launch(project, Request(analyse=False), no_prefect=True)


def run(
    *,
    month: str | None = None,
    dry_run: bool = False,
    offline: bool = False,
    no_prefect: NoPrefect = False,
    project: ProjectFolder = HERE,
) -> None:
    """Load new files, then bring every month up to date.

    Args:
        month: The last month to analyse, as YYYY-MM. By default, the last complete one. Later months that were
            analysed before are kept up to date too.
        dry_run: Say what would be loaded and computed, and change nothing.
        offline: Work from the archive alone, with no new file, no database and no Prefect.
    """
    through = None if month is None else Month.parse(month)
    if dry_run:
        from .status import show_dry_run

        show_dry_run(project, through, admit=not offline)
    else:
        _launch(project, Request(through, admit=not offline), no_prefect or offline)


def backfill(
    *,
    start: Annotated[str, Parameter(name="--from")],
    to: str,
    force: bool = False,
    no_prefect: NoPrefect = False,
    project: ProjectFolder = HERE,
) -> None:
    """Load new files, then bring a range of months up to date, with the stale months around it.

    Args:
        start: The first month, as YYYY-MM.
        to: The last month, as YYYY-MM.
        force: Compute the range again even where nothing has changed.
    """
    _launch(project, Request(Month.parse(to), Month.parse(start), force), no_prefect)


def serve(*, port: int = 4200, project: ProjectFolder = HERE) -> None:
    """Run the monthly schedule, Prefect's UI with the backfill form, and the explorer, until Ctrl-C.

    Args:
        port: Prefect's port on 127.0.0.1.
    """
    from ..flows.exploring import exploring
    from ..flows.server import lasting_server, own_server_url, password
    from ..schemas.project import Project
    from .terminal import say

    opened = Project.open(project)
    own = own_server_url()

    def announce(recovered: list[str]) -> None:
        for sentence in recovered:
            say(sentence)
        say(f"Using {server}" if own else f"Prefect UI: {server}")
        say(f"Password:   {password(opened)}\nExplorer:   {explorer}")
        say(f"Monthly runs: {opened.settings.schedule} ({opened.settings.timezone}). Ctrl-C stops.")

    with lasting_server(opened, port) as server, exploring(opened) as explorer:
        from ..flows.deployments import serve_deployments

        serve_deployments(opened, on_ready=announce)


def explore(*, port: int | None = None, project: ProjectFolder = HERE) -> None:
    """Browse the spend, the findings and their orders in a local web app, until Ctrl-C.

    Args:
        port: The port on 127.0.0.1. By default 4300 or, if that is busy, any.
    """
    from ..flows.exploring import exploring
    from ..flows.server import password
    from ..schemas.project import Project
    from .terminal import say

    opened = Project.open(project)
    # Ended by a signal, Python would leave the explorer's copy of the warehouse behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), exploring(opened, port) as address:
        say(f"Explorer: {address}\nPassword: {password(opened)}\nCtrl-C stops.")
        while True:
            time.sleep(3600)


def _launch(folder: Path, request: Request, no_prefect: bool) -> None:
    from ..flows.launch import launcher
    from ..schemas.project import Project

    with launcher(Project.open(folder), prefect=not no_prefect) as launch:
        from .progress import watching

        with watching() as tracker:
            launch(request, tracker)
