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


def connect_unlogged(path: Path) -> Connection:
    """Without a write-ahead log, which writes every row twice. A crash goes back to the last checkpoint."""
    with ExitStack() as stack:
        connection = stack.enter_context(closing(connect()))
        connection.execute(f"""
            SET temp_directory = {literal(f"{path}.tmp")};
            ATTACH {literal(str(path))} AS build (RECOVERY_MODE 'no_wal_writes');
            USE build;
            DETACH memory""")
        stack.pop_all()
    return connection


def connect_whole(path: Path, *, read_only: bool = False) -> Connection | None:
    """None if the file is not a warehouse, or is cut short, which DuckDB notices only on reaching the end."""
    with ExitStack() as stack:
        try:
            connection = connect(path, read_only=True) if read_only else connect_unlogged(path)
            stack.enter_context(closing(connection))
            format_of(connection)
            is_whole = _has_its_blocks(connection, path.stat().st_size)
        except (duckdb.Error, ValueError) as error:
            if "lock" in str(error).partition('"')[0].lower():
                raise
            return None
        if not is_whole:
            return None
        stack.pop_all()
    return connection


def _has_its_blocks(connection: Connection, size: int) -> bool:
    """A sound file may lack free blocks at its end, so a short one is checked for those that are in use."""
    [(blocks, block_size)] = connection.sql(
        "SELECT total_blocks, block_size FROM pragma_database_size()"
    ).fetchall()
    if size > blocks * block_size:
        return True
    tables = connection.sql("SELECT schema_name || '.' || table_name FROM duckdb_tables()").fetchall()
    used = " UNION ALL ".join(
        f"SELECT unnest([block_id] || additional_block_ids) FROM pragma_storage_info({literal(name)})"
        for (name,) in tables
    )
    [(last,)] = connection.sql(
        f"SELECT max(#1) FROM (SELECT block_id FROM pragma_metadata_info() UNION ALL {used})"
    ).fetchall()
    return size > (last + 1) * block_size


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
