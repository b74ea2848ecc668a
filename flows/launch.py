"""Starts a flow run from this process."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..schemas.errors import SpendtideError
from ..schemas.project import Project
from .request import Request
from .server import any_server, is_first_start, own_server_url

if TYPE_CHECKING:
    from prefect import State

    from .tracker import Tracker


@contextmanager
def launcher(project: Project, *, prefect: bool) -> Iterator[Callable[[Request, "Tracker"], None]]:
    """Yields the function that runs a request. Enter it before any slow import, so that the server starts meanwhile."""
    if not prefect:
        from .runner import run_or_raise

        yield partial(run_or_raise, project)
        return
    # The tracker speaks for the run here; Prefect's log is in its UI.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    is_first = is_first_start(project)
    with any_server(project) as wait_for_server:
        if is_first:
            # Prefect takes seconds to lay out its database, and so does this import, which a first run needs.
            import_module("..warehouse.gate.judging", __package__)
        yield partial(_run_as_flow, project, wait_for_server)


def _run_as_flow(
    project: Project, wait_for_server: Callable[[], None], request: Request, tracker: "Tracker"
) -> None:
    from .flows import backfill, monthly, terminal_tracker

    wait_for_server()
    require_answer()
    terminal_tracker.set(tracker)
    root, through = str(project.root), str(request.through or "")
    if request.start:
        _conclude(backfill(root, str(request.start), through, request.force, return_state=True))
    else:
        _conclude(monthly(root, through, return_state=True))


def _conclude(state: "State[Any]") -> None:
    """Raise what stopped the run, if anything did."""
    from prefect import get_client
    from prefect.exceptions import FailedRun
    from prefect.states import Cancelled

    from .prefect_tracker import CANCELLED

    # Prefect lets a run leave Cancelling only for Cancelled, and leaves that to a runner, which this one lacks.
    if (state.is_cancelling() or state.is_cancelled()) and (run_id := state.state_details.flow_run_id):
        with get_client(sync_client=True) as client:
            client.set_flow_run_state(run_id, Cancelled(message=CANCELLED), force=True)
        raise SpendtideError(CANCELLED)
    if not state.is_completed():
        try:
            state.result()
        except FailedRun as error:
            raise SpendtideError(str(error)) from error


def require_answer() -> None:
    import httpx
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            client.read_flow_runs(limit=1)
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError, ValueError) as error:
        reason = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        raise SpendtideError(
            f"The Prefect server at {own_server_url()} does not let us in: {reason}. "
            "Check PREFECT_API_URL, which ends in /api, and PREFECT_API_AUTH_STRING, "
            "or unset them to use the project's own."
        ) from error
