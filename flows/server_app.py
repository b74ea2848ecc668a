"""Prefect's web app, as the project's own server runs it.

This reaches into Prefect's internals, so pyproject.toml allows only the minor version that the tests have run.
"""

import asyncio
import logging
import random
import time
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from prefect.server.api import server
from prefect.server.api.collections import KNOWN_VIEWS
from prefect.server.services.db_vacuum import schedule_vacuum_tasks
from prefect.server.services.perpetual_services import get_perpetual_services
from prefect.utilities.schema_tools.validation import _VALIDATOR
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..schemas.month import MONTH_PATTERN

_BUSY_SECONDS = 45
_ROUTES_OF_A_RUN = ("/flows", "/flow_runs", "/logs", "/artifacts", "/events", "/admin", "/csrf-token")

_log = logging.getLogger("uvicorn.error")


def server_app(*, temporary: bool) -> ASGIApp:
    # With no address for its catalogues on GitHub, the server uses the copies that it ships.
    KNOWN_VIEWS.update(dict.fromkeys(KNOWN_VIEWS, ""))
    _vacuum_when_temporary()
    _explain_bad_months()
    _route_runs_first()
    app = server.create_app(ephemeral=temporary, final=True)
    # The services that run automations call this again to reach the API, and each would build another app.
    server.create_app = lambda: app
    return WaitsWhileBusy(app)


def _route_runs_first() -> None:
    """FastAPI builds every router that a request passes on the way to its own, which takes a second for all."""
    routers = sorted(server.API_ROUTERS, key=lambda router: router.prefix not in _ROUTES_OF_A_RUN)
    server.API_ROUTERS = tuple(routers)


def _vacuum_when_temporary() -> None:
    """A project that is only run from the command line has no other server to delete its old runs."""
    [vacuum] = [service for service in get_perpetual_services() if service.function is schedule_vacuum_tasks]
    vacuum.run_in_ephemeral = True


def _explain_bad_months() -> None:
    """The form shows the validator's own message, which quotes the regular expression."""
    keywords: Any = _VALIDATOR.VALIDATORS
    check = keywords["pattern"]

    def explained(validator: Any, pattern: str, text: Any, schema: Any) -> Iterator[Any]:
        for error in check(validator, pattern, text, schema):
            if MONTH_PATTERN in pattern:
                error.message = "Give a month as YYYY-MM, like 2024-03."
            yield error

    keywords["pattern"] = explained


class WaitsWhileBusy:
    """Repeats a request that got 503, as Prefect's Python client does and its UI does not.

    Prefect reads and then writes in one deferred transaction. If a run has written in between, SQLite refuses
    at once, whatever its busy timeout. Prefect then rolls back, answers 503 and filters the error from its log.
    """

    def __init__(self, app: ASGIApp, seconds: float = _BUSY_SECONDS) -> None:
        self._app, self._seconds = app, seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received: list[Message] = []
        deadline = time.monotonic() + self._seconds
        while time.monotonic() < deadline:
            if await self._is_answered(dict(scope), _replaying(received, receive), send):
                return None
            await asyncio.sleep(random.uniform(0.05, 0.5))
        _log.warning("%s %s got only 503 for %s seconds.", scope["method"], scope["path"], self._seconds)
        return await self._app(scope, _replaying(received, receive), send)

    async def _is_answered(self, scope: Scope, receive: Receive, send: Send) -> bool:
        is_busy = False

        async def send_unless_busy(message: Message) -> None:
            nonlocal is_busy
            is_busy = is_busy or message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE
            if not is_busy:
                await send(message)

        try:
            await self._app(scope, receive, send_unless_busy)
        except Exception as error:
            if not is_busy:
                raise
            # Starlette raises an error again once it has answered for it.
            _log.warning("Repeating %s %s: %s", scope["method"], scope["path"], str(error).partition("\n")[0])
        return not is_busy


def _replaying(received: list[Message], receive: Receive) -> Receive:
    """Gives what earlier tries `received`, and then what is still to come."""
    earlier = iter(received.copy())

    async def replay() -> Message:
        if (message := next(earlier, None)) is None:
            received.append(message := await receive())
        return message

    return replay
