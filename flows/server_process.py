"""Prefect's server, as a child process that ends when its standard input closes, as it does with its parent."""

import importlib
import os
import signal
import sys
import threading

import uvicorn

from .server import HOST
from .server_app import server_app

# The UI has pictures and scripts from other hosts; with this, the browser fetches none of them.
_OWN_CONTENT_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


def _stop_when_input_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    app = server_app(temporary="--temporary" in sys.argv)
    # On Windows, importing numpy hangs while another thread reads standard input (numpy issue 24290).
    importlib.import_module("numpy")
    threading.Thread(target=_stop_when_input_closes, daemon=True).start()
    uvicorn.run(
        app,
        host=HOST,
        port=int(sys.argv[1]),
        log_level="warning",
        timeout_graceful_shutdown=3,
        headers=[("Content-Security-Policy", _OWN_CONTENT_ONLY)],
    )
