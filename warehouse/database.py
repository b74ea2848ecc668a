"""Opening DuckDB files, and spelling names and text in its SQL."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from ..schemas.errors import SpendtideError

FORMAT_VERSION = 2

# Nothing is downloaded, and BI tools that ship a 1.x client can read the file.
_CONFIG = {"autoinstall_known_extensions": False, "storage_compatibility_version": "v1.0.0"}

Connection = duckdb.DuckDBPyConnection


def connect(path: Path | str = ":memory:", *, read_only: bool = False) -> Connection:
    connection = duckdb.connect(path, read_only=read_only, config=dict(_CONFIG))
    connection.execute("SET enable_progress_bar = false")
    return connection


def connect_whole(path: Path, *, read_only: bool = False) -> Connection | None:
    """None if the file is not a warehouse, or is cut short, which DuckDB notices only on reaching the end."""
    with ExitStack() as stack:
        try:
            connection = stack.enter_context(closing(connect(path, read_only=read_only)))
            format_of(connection)
            blocks = "SELECT total_blocks * block_size FROM pragma_database_size()"
            [(size,)] = connection.sql(blocks).fetchall()
        except (duckdb.Error, ValueError) as error:
            if "lock" in str(error).partition('"')[0].lower():
                raise
            return None
        if path.stat().st_size < size:
            return None
        stack.pop_all()
    return connection


@contextmanager
def surviving(path: Path) -> Iterator[Connection | None]:
    """A warehouse to read from, or None if it is missing or damaged."""
    with ExitStack() as stack:
        try:
            connection = connect_whole(path, read_only=True) if path.exists() else None
        except duckdb.Error:
            # A client that has it open for writing must not hold up a run.
            copy = Path(stack.enter_context(TemporaryDirectory())) / path.name
            connection = connect_whole(shutil.copyfile(path, copy), read_only=True)
        yield connection and stack.enter_context(closing(connection))


def format_of(connection: Connection) -> int:
    [(version,)] = connection.sql("SELECT version FROM meta.format").fetchall()
    return version


def refuse_newer_format(connection: Connection) -> None:
    if (version := format_of(connection)) > FORMAT_VERSION:
        raise SpendtideError(
            f"The warehouse has format {version}; this Spendtide reads up to {FORMAT_VERSION}. Upgrade it."
        )


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """For the few statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"
