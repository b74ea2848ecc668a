"""Prefect's server, as a child process that ends with its parent, however that ends."""

import os
import signal
import sys
import threading

import uvicorn
from prefect.server.api.collections import KNOWN_VIEWS
from prefect.server.api.server import create_app

from .server import HOST

# The UI has pictures and scripts from other hosts; with this, the browser fetches none of them.
_OWN_CONTENT_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


def _stop_when_parent_is_gone() -> None:
    """The parent holds the other end of standard input."""
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_when_parent_is_gone, daemon=True).start()
    # With no address for its catalogues on GitHub, the server uses the copies that it ships.
    KNOWN_VIEWS.update(dict.fromkeys(KNOWN_VIEWS, ""))
    app = create_app(ephemeral="--temporary" in sys.argv, final=True)
    uvicorn.run(
        app,
        host=HOST,
        port=int(sys.argv[1]),
        log_level="warning",
        timeout_graceful_shutdown=3,
        headers=[("Content-Security-Policy", _OWN_CONTENT_ONLY)],
    )
