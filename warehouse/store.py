"""The private database that runs build on. No client ever opens it."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import duckdb
import polars as pl
from filelock import FileLock

from ..schemas.errors import StorageError
from ..schemas.month import Month
from ..schemas.project import Project
from ..schemas.step import Outputs, Read
from ..schemas.table import Table
from ..schemas.tables import core, meta
from ..schemas.tables.shared import SHARED_TABLES
from ..schemas.validation import validated
from . import bulk
from .database import FORMAT_VERSION, Connection, connect, quoted, refuse_newer_format
from .ddl import declare
from .ledger import Ledger, fingerprint

BASE_TABLES = (*core.TABLES, *meta.TABLES, *SHARED_TABLES)


class Store:
    """Every write happens inside `transaction`, so rows and their fingerprints never disagree."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.ledger = Ledger(self.sql(f"FROM {meta.LEDGER.name}"))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Any exception ends the run, and closing the database then undoes the transaction."""
        self.connection.begin()
        yield
        self.overwrite(meta.LEDGER, self.ledger.frame())
        self.connection.commit()

    def sql(self, query: str, *params: Any) -> pl.DataFrame:
        return self.connection.sql(query, params=params or None).pl()

    def read(self, read: Read, first: Month, last: Month) -> pl.DataFrame:
        columns = ", ".join(map(quoted, read.columns)) or "*"
        months = f"{read.table.partition} BETWEEN '{first.first_day}' AND '{last.first_day}'"
        query = f"SELECT {columns} FROM {read.table.name} WHERE {months} AND {read.where or 'true'}"
        return bulk.read_shrunk(self.connection, query, read.as_handed) if read.coded else self.sql(query)

    def append(self, table: Table, rows: pl.DataFrame) -> None:
        bulk.insert(self.connection, table.name, validated(table, rows))

    def overwrite(self, table: Table, rows: pl.DataFrame) -> None:
        """Replaces all rows of a table that no step reads."""
        self.connection.execute(f"DELETE FROM {table.name}")
        self.append(table, rows)

    def replace(self, table: Table, rows: pl.DataFrame, months: Sequence[Month] | None = None) -> None:
        """Makes `rows` the whole of those months; by default, of the table."""
        every = list(self.ledger.months("rows", table.name))
        self.clear(table, every if months is None else months)
        self.extend(table, rows)

    def clear(self, table: Table, months: Sequence[Month]) -> None:
        stored = [f"'{month.first_day}'" for month in months if self.ledger.get("rows", table.name, month)]
        if stored:
            self.connection.execute(
                f"DELETE FROM {table.name} WHERE {table.partition} IN ({','.join(stored)})"
            )
        for month in months:
            self.ledger.set("rows", table.name, month, None)

    def extend(self, table: Table, rows: pl.DataFrame) -> None:
        """Adds `rows` to their months. Their key is checked only among themselves."""
        self._extend(table, validated(table, rows))

    def save(self, step: str, month: Month, outputs: Outputs, step_fingerprint: str | None) -> None:
        """Stores what a step computed, which `Step.compute` has validated."""
        for table, rows in outputs.items():
            if table.is_shared:
                own = "month = ? AND step = ?"
                self.connection.execute(f"DELETE FROM {table.name} WHERE {own}", [month.first_day, step])
                bulk.insert(self.connection, table.name, rows)
            else:
                self.clear(table, [month])
                self._extend(table, rows)
        self.ledger.set("step", step, month, step_fingerprint)

    def declare(self, tables: Sequence[Table]) -> None:
        """Makes the database hold these tables and no others."""
        wanted = {table.name: table for table in tables}
        for name in set(self.ledger.names("declaration")) - set(wanted):
            self.connection.execute(f"DROP TABLE {name}")
            self.ledger.forget("declaration", name)
            self.ledger.forget("rows", name)
        changed = [t for t in wanted.values() if self.ledger.get("declaration", t.name) != fingerprint(t)]
        declare(self.connection, *changed)
        for table in changed:
            self.ledger.set("declaration", table.name, None, fingerprint(table))

    def _extend(self, table: Table, rows: pl.DataFrame) -> None:
        bulk.insert(self.connection, table.name, rows)
        self.ledger.add_rows(table, rows)


@contextmanager
def open_store(project: Project, step_tables: Sequence[Table]) -> Iterator[Store]:
    """The project's database, for one writer at a time: a second one waits here."""
    try:
        with FileLock(project.writer_lock):
            if not project.build.exists():
                _create(project)
            with closing(connect(project.build)) as connection:
                refuse_newer_format(connection)
                bulk.tune(connection)
                store = Store(connection)
                with store.transaction():
                    store.declare((*BASE_TABLES, *step_tables))
                yield store
    except (OSError, duckdb.OperationalError, duckdb.FatalException) as error:
        raise StorageError(
            f"Cannot write to {project.root}: {error}. "
            "The published warehouse is whole. Mend this and run again."
        ) from error


def _create(project: Project) -> None:
    """Under another name first, so that a crash cannot leave half a database."""
    unfinished = project.private / "new.duckdb"
    for leftover in (*project.private.glob("new.duckdb*"), *project.private.glob("*.wal")):
        leftover.unlink(missing_ok=True)
    with closing(connect(unfinished)) as connection:
        declare(connection, meta.LEDGER, meta.FORMAT)
        connection.execute(f"INSERT INTO {meta.FORMAT.name} VALUES ({FORMAT_VERSION}); CHECKPOINT")
    unfinished.replace(project.build)
