"""Serves the explorer on this machine."""

import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Lock, Thread

import uvicorn

from ..report.explorer.app import explorer
from ..report.explorer.snapshot import Follower
from ..schemas.errors import SettingsError
from ..schemas.project import Project
from .answers import answer
from .own_steps import analyses_of
from .server import HOST, listening, password
from .tracker import Tracker

USUAL_PORT = 4300


@contextmanager
def exploring(project: Project, port: int | None = None) -> Iterator[str]:
    """Gives the explorer's address. Without a port it takes the usual one or, if that is busy, any."""
    one_at_a_time = Lock()

    def answered(own_id: str, choice: str, always: bool) -> str:
        with one_at_a_time:
            return answer(Project.open(project.root), own_id, choice, always, Tracker())

    with _listener(port) as listener, closing(Follower(project, analyses_of)) as follower:
        app = explorer(follower, password(project), answered)
        server = uvicorn.Server(
            uvicorn.Config(
                app, log_config=None, access_log=False, proxy_headers=False, timeout_graceful_shutdown=3
            )
        )
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://{HOST}:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def _listener(port: int | None) -> socket.socket:
    if port is not None:
        return listening(port)
    try:
        return listening(USUAL_PORT)
    except SettingsError:
        return listening(0)
