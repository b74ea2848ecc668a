"""Prefect's server, as a child process that ends when its standard input closes, as it does with its parent."""

import gc
import importlib
import os
import signal
import sys
import threading

# The UI has pictures and scripts from other hosts; with this, the browser fetches none of them.
_OWN_CONTENT_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


def _stop_when_input_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)


def main(host: str, port: str, *options: str) -> None:
    # Prefect loads millions of lasting objects. Searching them for garbage only slows the start.
    gc.disable()
    import uvicorn

    from .server_app import server_app

    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    app = server_app(temporary="--temporary" in options)
    # On Windows, importing numpy hangs while another thread reads standard input (numpy issue 24290).
    importlib.import_module("numpy")
    threading.Thread(target=_stop_when_input_closes, daemon=True).start()
    uvicorn.run(
        app,
        host=host,
        port=int(port),
        log_level="warning",
        timeout_graceful_shutdown=3,
        headers=[("Content-Security-Policy", _OWN_CONTENT_ONLY)],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
