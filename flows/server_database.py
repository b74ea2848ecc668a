"""The SQLite file in which the project's Prefect server keeps its history."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ..schemas.errors import SpendtideError


def refuse_damaged_database(home: Path) -> None:
    """Prefect may start on a damaged database, and fail only in the middle of a run."""
    file = home / "prefect.db"
    if not file.exists():
        return
    try:
        with closing(sqlite3.connect(file)) as database:
            is_whole = database.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    except sqlite3.OperationalError:
        return  # Busy or unreadable, which is not damage; the server will say if it matters.
    except sqlite3.DatabaseError:
        is_whole = False
    if not is_whole:
        raise SpendtideError(
            f"Prefect's database is damaged. Restore {home} from a backup, or delete that folder: you lose "
            "Prefect's list of runs and what you set up in its UI, but no orders or results. "
            "`--no-prefect` runs without it."
        )
