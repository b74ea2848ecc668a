"""Who may use the explorer: a browser that has signed in, on pages of the explorer's own."""

import secrets
from collections.abc import Callable
from urllib.parse import parse_qsl

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp

_LONGEST_FORM_BYTES = 10_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


async def form_of(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


class Guard(BaseHTTPMiddleware):
    def __init__(self, app: ASGIApp, password: str, sign_in_page: Callable[[bool], Response]) -> None:
        """`sign_in_page` is told whether a wrong password was given."""
        super().__init__(app)
        self._password, self._sign_in_page = password, sign_in_page
        self._session = secrets.token_urlsafe(32)

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = self._refusal(request) or await self._signed_in(request, call_next)
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: Request) -> Response | None:
        headers, own = request.headers, f"http://{request.headers['host']}"
        # Another port is another origin, though browsers send it the same cookies. A link from there is welcome.
        is_embedded = (
            headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
            and headers.get("sec-fetch-dest") != "document"
        )
        if is_embedded or headers.get("origin", own if request.method == "GET" else None) != own:
            return PlainTextResponse("The explorer answers only its own pages.", 403)
        length = headers.get("content-length", "")
        if request.method != "GET" and not (length.isdecimal() and int(length) <= _LONGEST_FORM_BYTES):
            return PlainTextResponse(f"A form may have {_LONGEST_FORM_BYTES:,} bytes at most.", 413)
        return None

    async def _signed_in(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        cookie = f"spendtide-{request.url.port}"
        given = (await form_of(request)).get("password") if request.method == "POST" else None
        if given is None and _same(request.cookies.get(cookie, ""), self._session):
            return await call_next(request)
        if given is None or not _same(given.strip(), self._password):
            return self._sign_in_page(given is not None)
        response = RedirectResponse(request.url, 303)
        response.set_cookie(cookie, self._session, httponly=True, samesite="lax")
        return response


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
