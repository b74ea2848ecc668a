"""The explorer's routes. Pages are drawn on the server, and have no script."""

import json
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from ...schemas.errors import SpendtideError
from ..drawing import svg
from ..files import csv_bytes
from ..templates import TEMPLATES
from .address import Address, NotFoundError, address
from .analyses import analysis_page
from .findings import finding_page, findings_page
from .grid import grid, sorted_rows
from .guard import Guard, form_of
from .page import Page
from .records import order_page, reviews_page, search_page
from .snapshot import Follower, Snapshot
from .spend import spend_page

Answer = Callable[[str, str, bool], str]
"""Takes a review's or a finding's id, a choice and whether it is for always. Says what came of it."""

_PAGES = {
    "/": spend_page,
    "/findings": findings_page,
    "/finding": finding_page,
    "/analyses": analysis_page,
    "/order": order_page,
    "/search": search_page,
    "/reviews": reviews_page,
}


def explorer(follower: Follower, password: str, answer: Answer) -> Starlette:
    async def answered(request: Request) -> Response:
        form = await form_of(request)
        said = await run_in_threadpool(answer, form.get("id", ""), form.get("choice", ""), "always" in form)
        return _html("message.html", title="Saved", message=said)

    def sign_in_page(was_wrong: bool) -> Response:
        return _html("sign_in.html", 401, title="Sign in", was_wrong=was_wrong)

    return Starlette(
        routes=[
            *(Route(path, partial(_respond, follower, page)) for path, page in _PAGES.items()),
            Route("/answer", answered, methods=["POST"]),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"], www_redirect=False),
            Middleware(Guard, password, sign_in_page),
        ],
        exception_handlers={SpendtideError: _explain, 404: _explain, 405: _explain},
    )


def _respond(follower: Follower, page_at: Callable[[Address, Snapshot], Page], request: Request) -> Response:
    at = Address(request.url.path, dict(request.query_params))
    if any("\0" in value for value in at.parameters.values()):
        raise NotFoundError("There is no such page.")
    with follower.newest() as snapshot:
        page, results = page_at(at, snapshot), snapshot.results
        if table := page.tables.get(key := at.get("download")):
            rows = sorted_rows(key, table.listing, results, at)
            headers = {"Content-Disposition": f'attachment; filename="{key}.csv"'}
            return Response(csv_bytes(rows.unnest(separator=" ")), media_type="text/csv", headers=headers)
        return _html(
            page.template,
            title=page.title,
            at=at,
            snapshot=snapshot,
            tables=page.tables,
            grids={key: grid(key, table, results, at) for key, table in page.tables.items()},
            currency=snapshot.project.settings.currency,
            say=results.wording.format_field,
            **page.values,
        )


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, SpendtideError):
        status = 404 if isinstance(error, NotFoundError) else 409
        return _html("message.html", status, title="That did not work", message=str(error))
    return _html("message.html", 404, title="That did not work", message="There is no such page.")


def _html(template: str, status: int = 200, /, **values: Any) -> Response:
    shared = {"address": address, "chart": lambda figure: _chart(json.dumps(figure.spec), figure.width)}
    return HTMLResponse(TEMPLATES.get_template(template).render(shared | values), status)


@lru_cache(maxsize=200)
def _chart(spec: str, width: int) -> str:
    return svg(json.loads(spec), width)
