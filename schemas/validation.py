"""pandera schemas, made from table declarations."""

from collections.abc import Callable, Iterator
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

import polars as pl

from .errors import TableError
from .table import Column, Table, Type

# pandera brings pandas and takes half a second to import, so it waits until a frame fails the screen.
if TYPE_CHECKING:
    import pandera.polars as pa

_FAULTS_SHOWN = 5
# pandera registers its backends on first use and alters its configuration while it validates.
_PANDERA = Lock()


@cache
def pandera_schema(table: Table) -> "pa.DataFrameSchema":
    """The table's typed columns, their checks and its unique key."""
    import pandera.polars as pa

    columns = {
        column.name: pa.Column(
            column.type.polars,
            [make(pa.Check) for make, _ in _checks(column)],
            nullable=column.nullable,
            description=column.comment,
        )
        for column in table.columns
    }
    return pa.DataFrameSchema(
        columns, unique=list(table.key) or None, name=table.name, description=table.grain
    )


def validated(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """Conform `frame` to `table`, or raise a TableError with pandera's failure cases."""
    try:
        rows = table.conform(frame)
    except pl.exceptions.PolarsError as error:
        raise TableError(f"Rows for {table.name} do not fit its columns: {error}") from error
    if rows.is_empty() or _passes_screen(table, rows):
        return rows
    with _PANDERA:
        from pandera.errors import SchemaErrors

        try:
            return pandera_schema(table).validate(rows, lazy=True)
        except SchemaErrors as errors:
            faults = _describe(table, rows, errors.failure_cases)
            raise TableError(f"Rows for {table.name} break its declaration: {faults}") from errors


def _checks(column: Column) -> Iterator[tuple["Callable[[type[pa.Check]], pa.Check]", pl.Expr]]:
    """How to make each pandera check, with the same condition as an expression for the screen."""
    value = pl.col(column.name)
    if column.type is Type.FLOAT:
        yield lambda check: check(_is_finite, name="finite", error="finite"), value.is_finite()
    if column.values:
        yield lambda check: check.isin(list(column.values)), value.is_in(column.values)
    if column.minimum is not None:
        yield lambda check: check.ge(column.minimum), value >= column.minimum
    if column.maximum is not None:
        yield lambda check: check.le(column.maximum), value <= column.maximum


def _is_finite(data: "pa.PolarsData") -> pl.LazyFrame:
    return data.lazyframe.select(pl.col(data.key).is_finite())


@cache
def _screen(table: Table) -> list[pl.Expr]:
    """One flag for each check. Joined into one expression, they take polars four times as long to plan."""
    checked = (holds for column in table.columns for _, holds in _checks(column))
    return [holds.all().alias(str(place)) for place, holds in enumerate(checked)]


def _passes_screen(table: Table, rows: pl.DataFrame) -> bool:
    """Test the whole schema in one query. pandera runs several for each column, too slow for every frame."""
    nulls = zip(table.columns, rows.null_count().row(0), strict=True)
    if any(count and not column.nullable for column, count in nulls):
        return False
    if (screen := _screen(table)) and not all(rows.select(screen).row(0)):
        return False
    # Distinct hashes prove that the keys are distinct, at a fraction of the cost of comparing them.
    return not table.key or rows[list(table.key)].hash_rows().n_unique() == rows.height


def _describe(table: Table, rows: pl.DataFrame, cases: pl.DataFrame) -> str:
    """For each failed check, the number of pandera's failure cases and the first of them."""
    faults = []
    for (column, check), failed in cases.group_by("column", "check", maintain_order=True):
        first = failed.row(0, named=True)
        subject = column if column in table.column_names else f"({', '.join(table.key)})"
        fault = f"{subject} fails {check} in {failed.height:,} of {rows.height:,} rows"
        if first["index"] is None:
            faults.append(f"{fault}, such as {first['failure_case']}")
        else:
            row = rows.row(first["index"], named=True)
            faults.append(f"{fault}, such as {row}")
    more = f"; and {len(faults) - _FAULTS_SHOWN} more" if len(faults) > _FAULTS_SHOWN else ""
    return "; ".join(faults[:_FAULTS_SHOWN]) + more
