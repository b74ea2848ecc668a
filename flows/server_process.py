"""Prefect's server, as a child process that ends with its parent, however that ends."""

import os
import signal
import sys
import threading

import uvicorn
from prefect.server.api.server import create_app

from .server import HOST


def _stop_when_parent_is_gone() -> None:
    """The parent holds the other end of standard input."""
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_when_parent_is_gone, daemon=True).start()
    app = create_app(ephemeral="--temporary" in sys.argv, final=True)
    uvicorn.run(app, host=HOST, port=int(sys.argv[1]), log_level="warning", timeout_graceful_shutdown=3)
