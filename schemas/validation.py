"""pandera schemas, made from table declarations."""

from collections.abc import Iterator
from functools import cache
from threading import Lock

import pandera.polars as pa
import polars as pl
from pandera.errors import SchemaError

from .errors import TableError
from .table import Column, Table, Type

# pandera registers its backends on first use and alters its configuration while it validates.
_PANDERA = Lock()


@cache
def pandera_schema(table: Table) -> pa.DataFrameSchema:
    """All rules run as one check: pandera makes a separate query of each check, and that adds up."""
    rules = _rules(table)
    holds = pa.Check(lambda data: data.lazyframe.select(pl.all_horizontal(True, *rules.values()).all()))
    unique = pa.Check(lambda data: _is_unique(data.lazyframe.select(table.key).collect()))
    return pa.DataFrameSchema(checks=[holds, unique] if table.key else holds, name=table.name)


def validated(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """`frame` conformed to `table`, or a TableError that shows the first fault."""
    try:
        rows = table.conform(frame)
    except pl.exceptions.PolarsError as error:
        raise TableError(f"Rows for {table.name} do not fit its columns: {error}") from error
    try:
        with _PANDERA:
            return rows if rows.is_empty() else pandera_schema(table).validate(rows)
    except SchemaError as error:
        raise TableError(f"Rows for {table.name} break its declaration: {_fault(table, rows)}") from error


def _is_unique(keys: pl.DataFrame) -> bool:
    """Distinct hashes prove it at a fraction of the cost of comparing the keys."""
    return keys.hash_rows().n_unique() == keys.height or not keys.is_duplicated().any()


def _rules(table: Table) -> dict[str, pl.Expr]:
    return {
        f"{column.name} must be {demand}": holds.fill_null(True)
        for column in table.columns
        for demand, holds in _demands(column)
    }


def _demands(column: Column) -> Iterator[tuple[str, pl.Expr]]:
    value = pl.col(column.name)
    if not column.nullable:
        yield "given", value.is_not_null()
    if column.type is Type.FLOAT:
        yield "finite", value.is_finite()
    if column.values:
        yield f"one of {', '.join(column.values)}", value.is_in(column.values)
    if column.minimum is not None:
        yield f"at least {column.minimum}", value >= column.minimum
    if column.maximum is not None:
        yield f"at most {column.maximum}", value <= column.maximum


def _fault(table: Table, rows: pl.DataFrame) -> str:
    rules = _rules(table)
    if table.key:
        rules[f"({', '.join(table.key)}) must be unique"] = pl.struct(table.key).is_unique()
    broken = ((rule, rows.filter(~holds)) for rule, holds in rules.items())
    return next(f"{rule}, and is not in {bad.row(0, named=True)}" for rule, bad in broken if bad.height)
