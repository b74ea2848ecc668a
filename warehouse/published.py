"""Reading the published warehouse, as any client would."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import polars as pl

from ..schemas.errors import StorageError
from ..schemas.project import Project
from ..schemas.table import Table
from .database import Connection, connect, refuse_newer_format


class Published:
    """One snapshot: a run that publishes meanwhile changes none of its answers."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def sql(self, query: str, *params: Any) -> pl.DataFrame:
        relation = self._connection.sql(query, params=params or None)
        return pl.DataFrame() if relation is None else relation.pl()

    def rows(self, query: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        """Column names and Python values, which every DuckDB type has."""
        relation = self._connection.sql(query)
        return ([], []) if relation is None else (relation.columns, relation.fetchall())

    def table(self, table: Table) -> pl.DataFrame:
        """Its rows, or none if the warehouse is of a format from before that table."""
        exists = self.sql(
            "FROM duckdb_tables() WHERE schema_name || '.' || table_name = ?", table.name
        ).height
        return self.sql(f"FROM {table.name}") if exists else table.empty()

    def show(self, query: str, rows: int, width: int) -> None:
        if (relation := self._connection.sql(query)) is not None:
            relation.show(max_rows=rows, max_width=width)


@contextmanager
def open_published(project: Project, *, other_files: bool = True) -> Iterator[Published]:
    """Without `other_files`, a query can neither read nor write anything but the warehouse."""
    _require_warehouse(project)
    try:
        with closing(connect(project.warehouse, read_only=True)) as connection:
            refuse_newer_format(connection)
            if not other_files:
                connection.execute("SET enable_external_access = false")
            yield Published(connection)
    except duckdb.Error as error:
        raise StorageError(str(error)) from error


@contextmanager
def open_copy(project: Project) -> Iterator[Published]:
    """For a reader that stays. While one has the file itself open, its process sees no newer one, and Windows
    lets no run replace it. The copy may be written to, and is then thrown away.
    """
    _require_warehouse(project)
    with TemporaryDirectory(prefix="spendtide-") as folder:
        try:
            connection = connect(shutil.copyfile(project.warehouse, Path(folder) / "copy.duckdb"))
        except (OSError, duckdb.Error) as error:
            raise StorageError(f"Cannot open a copy of {project.warehouse}: {error}") from error
        with closing(connection):
            refuse_newer_format(connection)
            yield Published(connection)


def _require_warehouse(project: Project) -> None:
    if not project.warehouse.exists():
        raise StorageError(f"There is no warehouse in {project.root} yet. Make it with `spendtide run`.")
