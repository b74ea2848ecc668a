"""A query as a monthly step. It runs on copies of its inputs, so it can see no later month and change nothing."""

import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial

import duckdb
import polars as pl

from ..schemas.errors import SettingsError
from ..schemas.month import Month
from ..schemas.step import Outputs, Read, Step
from ..schemas.table import Column, Table, Type
from ..schemas.tables.columns import BUYER_ID, COMPANY_ID, ITEM_ID, MONTH, SUPPLIER_ID
from .database import connect, quoted
from .sql_tables import tables_in

_IDS = {column.name: column for column in (BUYER_ID, COMPANY_ID, SUPPLIER_ID, ITEM_ID)}
_WINDOW = re.compile(r"(?im)^\s*--\s*months\s*:(.*)")
_TYPES = {
    pl.String: Type.TEXT,
    pl.Decimal: Type.DECIMAL,
    pl.Boolean: Type.BOOLEAN,
    pl.Date: Type.DATE,
    pl.Datetime: Type.TIMESTAMP,
}


def sql_step(name: str, query: str, readable: Sequence[Table]) -> Step:
    """Its table, `results.NAME`, has the columns that the query gives on empty inputs."""
    named, months = tables_in(query), _months(query)
    reads = {
        table.name: Read(table, months=months if table.partition == "month" else None)
        for table in readable
        if table.name in named
    }
    sample = _answer(query, Month(2000, 1), {name: read.table.empty() for name, read in reads.items()})
    if "month" in sample.columns and sample["month"].dtype not in (pl.Date, pl.Datetime):
        raise SettingsError("its column `month` is no date. Rename it, or use date_trunc('month', ...).")
    grain = None if _WINDOW.match(query) else re.match(r"\s*--\s*(.+)", query)
    columns = [_column(column) for column in sample if column.name != "month"]
    table = Table(f"results.{name}", grain[1] if grain else f"The rows of {name}.sql.", (), (MONTH, *columns))
    return Step(name, partial(_compute, query, table), version=1, reads=reads, writes=[table])


def _months(query: str) -> int | None:
    if not (window := _WINDOW.search(query)):
        return None
    if not (months := re.match(r"\s*([1-9]\d*)\b", window[1])):
        raise SettingsError("`-- months:` takes a number of months, such as 12.")
    return int(months[1])


def _compute(query: str, table: Table, month: Month, **inputs: pl.DataFrame) -> Outputs:
    rows = _answer(query, month, inputs)
    if "month" in rows.columns:
        rows = rows.filter(pl.col("month").cast(pl.Date).dt.month_start() == month.first_day)
    return {table: rows}


def _answer(query: str, month: Month, inputs: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    with closing(connect()) as connection:
        for name, rows in inputs.items():
            connection.register(f"input {name}", rows)
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS {name.split('.')[0]}")
            connection.execute(f"CREATE VIEW {name} AS FROM {quoted(f'input {name}')}")
        connection.execute("SET enable_external_access = false")
        try:
            statements = connection.extract_statements(query)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise SettingsError("it must hold one SELECT, in which a PIVOT lists its values with IN.")
            parameters = {"month": month.first_day} if "month" in statements[0].named_parameters else None
            rows = connection.sql(query, params=parameters).pl()
            return rows.rename(lambda name: "month" if name.lower() == "month" else name)
        except duckdb.CatalogException as error:
            hint = (
                "A step reads core, features, and the results of earlier steps; not latest or meta, "
                "nor core.spend or core.categories."
            )
            raise SettingsError(f"{str(error).splitlines()[0]} {hint}") from error
        except duckdb.Error as error:
            raise SettingsError(str(error)) from error


def _column(values: pl.Series) -> Column:
    dtype = values.dtype
    if values.name in _IDS and dtype == pl.String:
        return _IDS[values.name].optional()
    if dtype.is_integer() or dtype.is_float():
        kind = Type.INTEGER if dtype.is_integer() else Type.FLOAT
    elif not (
        kind := _TYPES.get(dtype.base_type()) or next((one for one in Type if one.polars == dtype), None)
    ):
        raise SettingsError(
            f"{values.name} is of type {dtype}. Cast it to text, a number, a date or a boolean."
        )
    return Column(values.name, kind, values.name.replace("_", " ").capitalize(), nullable=True)
