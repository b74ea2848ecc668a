"""The commands. Each imports what it needs when it runs, so that `--help` and `sql` start at once."""

import atexit
import gc
import os
import sys

from cyclopts import App, Parameter

from ..schemas.errors import SpendtideError
from . import query, reporting, reviewing, running, setup
from .mine import mine
from .shell import write_utf8

app = App(
    name="spendtide",
    help="Who buys what from whom: order exports in, a DuckDB warehouse of answers out.",
    default_parameter=Parameter(negative=()),
)
for order, command in enumerate(
    (
        running.demo,
        setup.init,
        running.ingest,
        running.run,
        running.backfill,
        running.serve,
        running.explore,
        reviewing.review,
        reviewing.unload,
        query.status,
        query.sql,
        reporting.report,
        reporting.export,
    )
):
    app.command(command, sort_key=order)
app.command(mine)


def tune_process() -> None:
    """Call it before numpy is imported."""
    # The libraries load millions of lasting objects. Searching them for garbage, again at exit, takes seconds.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Steps already fill the cores, and BLAS's own threads would only spin beside them.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def main() -> None:
    tune_process()
    write_utf8()
    try:
        app()
    except SpendtideError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:
        sys.stderr.close()  # The reader, such as `head`, has all it wants.
