"""Opening DuckDB files, and spelling names and text in its SQL."""

from pathlib import Path

import duckdb

from ..schemas.errors import SpendtideError

FORMAT_VERSION = 1

# Nothing is downloaded, and BI tools that ship a 1.x client can read the file.
_CONFIG = {"autoinstall_known_extensions": False, "storage_compatibility_version": "v1.0.0"}

Connection = duckdb.DuckDBPyConnection


def connect(path: Path | str = ":memory:", *, read_only: bool = False) -> Connection:
    connection = duckdb.connect(path, read_only=read_only, config=dict(_CONFIG))
    connection.execute("SET enable_progress_bar = false")
    return connection


def refuse_newer_format(connection: Connection) -> None:
    [(version,)] = connection.sql("SELECT version FROM meta.format").fetchall()
    if version > FORMAT_VERSION:
        raise SpendtideError(
            f"The warehouse has format {version}; this Spendtide reads up to {FORMAT_VERSION}. Upgrade it."
        )


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """For the few statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"
