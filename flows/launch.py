"""Starts a flow run from this process."""

import os

from ..schemas.errors import SpendtideError
from ..schemas.project import Project
from .runner import Request
from .server import any_server, own_server_url
from .tracker import Tracker


def run_as_flow(project: Project, request: Request, tracker: Tracker) -> None:
    # The tracker speaks for the run here; Prefect's log is in its UI.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with any_server(project):
        from prefect.exceptions import FailedRun

        from .flows import backfill, monthly, terminal_tracker

        require_answer()
        terminal_tracker.set(tracker)
        try:
            if request.start:
                backfill(str(project.root), str(request.start), str(request.through), request.force)
            else:
                monthly(str(project.root), str(request.through or ""))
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
