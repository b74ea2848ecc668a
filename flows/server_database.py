"""The SQLite file in which the project's Prefect server keeps its history."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ..schemas.errors import SpendtideError

SCHEMA = Path(__file__).with_name("prefect_schema.sql")


def prepare_database(home: Path) -> None:
    file = home / "prefect.db"
    if file.exists():
        _refuse_damaged(file)
    else:
        _create(file)


def _create(file: Path) -> None:
    """Prefect would replay every migration it ever had, which takes longer than the rest of its start-up."""
    # If this fails or is cut off, the file stays empty and Prefect migrates it, or says why it cannot.
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(file)) as database:
        database.executescript(SCHEMA.read_text(encoding="utf-8"))


def _refuse_damaged(file: Path) -> None:
    """Prefect may start on a damaged database, and fail only in the middle of a run."""
    try:
        with closing(sqlite3.connect(file)) as database:
            is_whole = database.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    except sqlite3.OperationalError:
        return  # Busy or unreadable, which is not damage; the server will say if it matters.
    except sqlite3.DatabaseError:
        is_whole = False
    if not is_whole:
        raise SpendtideError(
            f"Prefect's database is damaged. Restore {file.parent} from a backup, or delete that folder: you lose "
            "Prefect's list of runs and what you set up in its UI, but no orders or results. "
            "`--no-prefect` runs without it."
        )
