"""One month of the published warehouse, as the report and the exports see it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, NamedTuple

import polars as pl

from ..schemas.errors import MonthError, StorageError
from ..schemas.month import Month
from ..schemas.project import Project
from ..schemas.settings.project import Settings
from ..schemas.table import Column, Table, Type
from ..schemas.tables.columns import BUYER_ID, COMPANY_ID, ITEM_ID, SUPPLIER_ID
from ..schemas.tables.core import ENTITY_TABLES, ITEMS
from ..schemas.wording import Wording
from ..warehouse.database import FORMAT_VERSION, quoted
from ..warehouse.ddl import with_names
from ..warehouse.published import Published, open_published

_QUERIES_KEPT = 32
_TYPES = {type.sql: type for type in Type}
# By how a column's name ends, so that `target_supplier_id` and the ids in users' own tables are named too.
_REFERS_TO = {column.name: column.refers_to for column in (BUYER_ID, COMPANY_ID, SUPPLIER_ID, ITEM_ID)} | {
    "successor_id": SUPPLIER_ID.refers_to
}


class Company(NamedTuple):
    id: str
    name: str


class MonthResults:
    """In its queries `findings` is the month's rows of results.findings, with names, and so for each table.

    `this_month()` is the month's first day. With a `company`, the warehouse holds that company alone.
    """

    def __init__(
        self, warehouse: Published, month: Month, settings: Settings, company: Company | None = None
    ) -> None:
        self.warehouse, self.company = warehouse, company
        self.settings = settings
        self.wording = Wording(settings.currency, self._name)
        self._names = cache(lambda table, key: warehouse.sql(f"SELECT {key}, name FROM {table}"))
        self.tables = _result_tables(warehouse)
        self.turn_to(month)
        warehouse.sql(
            ";".join(
                f"CREATE TEMP VIEW {quoted(name)} AS {with_names(table)} WHERE t.month = this_month()"
                for name, table in self.tables.items()
            )
        )

    @property
    def is_pack(self) -> bool:
        return self.company is not None

    def turn_to(self, month: Month) -> None:
        self.month = month
        # A view often reads the rows of a block to choose its words, before they are read to be shown.
        self._remembered = lru_cache(_QUERIES_KEPT)(self.warehouse.sql)
        self.warehouse.sql(f"CREATE OR REPLACE TEMP MACRO this_month() AS DATE '{month.first_day}'")
        self.notes = self.sql("FROM results.notes WHERE month = this_month() ORDER BY step, topic")

    def sql(self, query: str, *params: Any) -> pl.DataFrame:
        return self.warehouse.sql(query, *params) if params else self._remembered(query)

    def why_stale(self, month: Month | None = None) -> str | None:
        """Why the last run left the month out of date, if it did."""
        query = "FROM meta.months WHERE month = ? AND state <> 'analysed'"
        return self.row(query, (month or self.month).first_day).get("reason")

    def row(self, query: str, *params: Any) -> dict[str, Any]:
        """The first row, or an empty dict."""
        return next(self.sql(query, *params).iter_rows(named=True), {})

    @property
    def has_finding_orders(self) -> bool:
        """A warehouse of format 1 has no orders behind its findings."""
        query = (
            "FROM information_schema.tables WHERE table_schema = 'results' AND table_name = 'finding_orders'"
        )
        return bool(self.row(query))

    def require_present_format(self) -> None:
        if self.row("FROM meta.format")["version"] < FORMAT_VERSION:
            raise StorageError("The warehouse is of an earlier format. `spendtide run` upgrades it.")

    def notes_on(self, topic: str) -> list[dict[str, Any]]:
        return self.notes.filter(topic=topic).to_dicts()

    def _name(self, entity: str, own_id: str) -> str:
        ids, names = self._names(ENTITY_TABLES.get(entity, ITEMS).name, f"{entity}_id")
        return own_id if (place := ids.index_of(own_id)) is None else names[place]


@contextmanager
def open_results(project: Project, month: Month | None) -> Iterator[MonthResults]:
    """By default, of the newest analysed month."""
    with open_published(project) as warehouse:
        yield MonthResults(warehouse, chosen_months(warehouse, month, month)[-1], project.settings)


def chosen_months(warehouse: Published, first: Month | None, last: Month | None) -> list[Month]:
    """From `first`, by default `last`, to `last`, by default the newest. Each must have been analysed."""
    analysed = analysed_months(warehouse)
    if not analysed:
        raise MonthError("No month has been analysed yet. `spendtide status` says why.")
    last = last or analysed[-1]
    first = first or last
    for month in (first, last, *first.through(last)):
        if month not in analysed:
            raise MonthError(f"{month} has not been analysed. Choose from {analysed[0]} to {analysed[-1]}.")
    if first > last:
        raise MonthError(f"The first month, {first}, is after the last, {last}.")
    return list(first.through(last))


def analysed_months(warehouse: Published) -> list[Month]:
    days = warehouse.sql("SELECT DISTINCT month FROM meta.ledger WHERE kind = 'step' ORDER BY month")
    return [Month.of(day) for day in days["month"]]


def out_of_date(month: Month, reason: str) -> str:
    return f"The results of {month} are out of date. {reason}. `spendtide run` brings them up to date."


def _result_tables(warehouse: Published) -> dict[str, Table]:
    """As the warehouse describes them, which takes in users' tables without running their code.

    `finding_orders` is a view, and is left out even where an excerpt has it as a table.
    """
    described = warehouse.sql("""
        SELECT table_name, t.comment, list((column_name, data_type, c.comment)
            ::STRUCT(name TEXT, type TEXT, meaning TEXT) ORDER BY column_index)
        FROM duckdb_tables() t JOIN duckdb_columns() c USING (database_name, schema_name, table_name)
        WHERE schema_name = 'results' AND table_name <> 'finding_orders' GROUP BY ALL ORDER BY table_name
    """)
    return {
        name: Table(f"results.{quoted(name)}", grain, (), tuple(_column(**column) for column in columns))
        for name, grain, columns in described.iter_rows()
    }


def _column(name: str, type: str, meaning: str) -> Column:
    is_id = _TYPES[type] is Type.TEXT and name.isidentifier()
    refers_to = next((table for ending, table in _REFERS_TO.items() if is_id and name.endswith(ending)), "")
    return Column(name, _TYPES[type], meaning, refers_to=refers_to)
