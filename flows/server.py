"""Finds or starts the Prefect server that a project uses.

Prefect reads its settings when it is imported, so nothing here imports it before they are in place.
"""

import os
import re
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from filelock import FileLock, Timeout

from ..schemas.errors import SettingsError, SpendtideError
from ..schemas.project import Project
from .server_database import refuse_damaged_database

HOST = "127.0.0.1"
START_SECONDS = 300
STOP_SECONDS = 15

# A password that was cut short is easy to guess, and a port that was cut short belongs to someone else.
_WHOLE_PASSWORD = r"spendtide:[\w-]{24}"
_WHOLE_PORT = r"\d+\n"

_PRIVATE = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}


# Long enough to show the same month of last year. The user's environment overrules these.
_RETENTION = {
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(400 * 24 * 3600),
}

# Blocks are made in the UI, so registering their types can wait for `serve`.
_ONE_RUN = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
}


def keep_private() -> None:
    os.environ.update(_PRIVATE)


def own_server_url() -> str | None:
    return os.environ.get("PREFECT_API_URL")


def is_first_start(project: Project) -> bool:
    return not own_server_url() and not _home(project).exists()


def password(project: Project) -> str:
    """The server's credentials in Prefect's form, `user:secret`."""
    file = _password_file(project)
    with FileLock(project.private / "password.lock"):
        if not _whole(file, _WHOLE_PASSWORD):
            file.touch(mode=0o600)
            file.write_text(f"spendtide:{secrets.token_urlsafe(18)}")
        return file.read_text()


@contextmanager
def any_server(project: Project) -> Iterator[Callable[[], None]]:
    """Use the user's Prefect server, or the one that `serve` has running, or start one for this run.

    Yields at once, with a function that waits until the server is up.
    """
    keep_private()
    if own_server_url():
        yield lambda: None
    elif port := _served_port(project):
        if not _whole(_password_file(project), _WHOLE_PASSWORD):
            raise SpendtideError(
                f"{_password_file(project)} is missing or damaged, so the running `spendtide serve` will not "
                "let us in. Restart `serve`, which makes a new password. `--no-prefect` runs without it."
            )
        _point_at(project, port)
        yield lambda: None
    else:
        with _running(project, _free_port(0), temporary=True) as wait:
            yield wait


@contextmanager
def lasting_server(project: Project, port: int) -> Iterator[str]:
    """Use the user's Prefect server, or start one with the UI and the scheduler. Yields its address."""
    keep_private()
    # A line for each finished task would bury the run's summary.
    os.environ.setdefault("PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL", "WARNING")
    try:
        serving = _serve_lock(project).acquire(timeout=1)
    except Timeout as error:
        raise SpendtideError(f"`spendtide serve` is already running for {project.root}.") from error
    with serving:
        _port_file(project).unlink(missing_ok=True)
        if own := own_server_url():
            yield own
            return
        port = _free_port(port)
        with _running(project, port, temporary=False) as wait:
            wait()
            _port_file(project).write_text(f"{port}\n")
            yield f"http://{HOST}:{port}"


def _home(project: Project) -> Path:
    return project.private / "prefect"


def _serve_lock(project: Project) -> FileLock:
    return FileLock(project.private / "serve.lock")


def _port_file(project: Project) -> Path:
    return project.private / "serve.port"


def _password_file(project: Project) -> Path:
    return project.private / "password"


def _whole(file: Path, pattern: str) -> str | None:
    """The file's text, unless it is missing or damaged."""
    try:
        text = file.read_text(encoding="ascii")
    except (FileNotFoundError, UnicodeDecodeError):
        return None
    return text if re.fullmatch(pattern, text) else None


def _served_port(project: Project) -> int | None:
    try:
        with _serve_lock(project).acquire(timeout=0):
            return None
    except Timeout:
        port = _whole(_port_file(project), _WHOLE_PORT)
        return int(port) if port else None


def _free_port(port: int) -> int:
    with listening(port) as probe:
        return probe.getsockname()[1]


def listening(port: int) -> socket.socket:
    """On loopback. Port 0 is any free one."""
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise SettingsError(f"Port {port} cannot be used ({error}). Choose another with --port.") from error


def _point_at(project: Project, port: int) -> None:
    home = _home(project)
    origin = f"http://{HOST}:{port}"
    home.mkdir(exist_ok=True)
    os.environ.update(
        PREFECT_HOME=str(home),
        PREFECT_API_URL=f"{origin}/api",
        PREFECT_API_AUTH_STRING=password(project),
        PREFECT_SERVER_API_AUTH_STRING=password(project),
        PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS=origin,
        PREFECT_SERVER_API_PORT=str(port),
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home / "ui"),
        PREFECT_UI_URL=origin,
        # An office's proxy cannot reach this machine's loopback, and must not see the password.
        no_proxy=",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), HOST))),
    )


@contextmanager
def _running(project: Project, port: int, temporary: bool) -> Iterator[Callable[[], None]]:
    _point_at(project, port)
    log = _home(project) / "server.log"
    command = [
        sys.executable,
        "-m",
        f"{__package__}.server_process",
        HOST,
        str(port),
        *["--temporary"] * temporary,
    ]
    with _starting_alone(project) as started, log.open("w") as output:
        refuse_damaged_database(log.parent)
        # In its own session, the server outlasts a Ctrl-C long enough to hear that the run was stopped.
        server = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            cwd=log.parent,
            env=_RETENTION | dict(os.environ) | (_ONE_RUN if temporary else {}),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # The same, on Windows.
        )

        def wait() -> None:
            _wait_until_healthy(server, port, log)
            started.release()

        try:
            yield wait
        finally:
            _send_pending_records()
            assert server.stdin
            server.stdin.close()  # On Windows, terminate() would kill it in the middle of a write.
            try:
                server.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                server.kill()
                server.wait()


def _starting_alone(project: Project) -> FileLock:
    """Two servers that start at once would both try to lay out Prefect's database."""
    return FileLock(project.private / "server-start.lock")


def _wait_until_healthy(server: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        connection = HTTPConnection(HOST, port, timeout=5)
        try:
            connection.request("GET", "/api/health")
            if connection.getresponse().status == 200:
                return
        except (OSError, HTTPException):
            pass  # Not listening yet.
        finally:
            connection.close()
        time.sleep(0.02)
    raise SpendtideError(f"The Prefect server did not start; see {log}. `--no-prefect` runs without it.")


def _send_pending_records() -> None:
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=STOP_SECONDS)
    EventsWorker.drain_all(timeout=STOP_SECONDS)
