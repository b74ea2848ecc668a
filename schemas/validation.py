"""pandera schemas, made from table declarations."""

import sys
from functools import cache

import pandera.polars as pa
import polars as pl
from pandera.errors import SchemaErrors

from .errors import TableError
from .table import Column, Table, Type


@cache
def pandera_schema(table: Table) -> pa.DataFrameSchema:
    columns = {
        column.name: pa.Column(column.type.polars, _checks(column), nullable=column.nullable)
        for column in table.columns
    }
    return pa.DataFrameSchema(columns, unique=list(table.key) or None, strict=True, name=table.name)


def validated(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    """`frame` conformed to `table`, or a TableError that shows the first faults."""
    if frame.is_empty():
        return table.empty()
    try:
        return pandera_schema(table).validate(table.conform(frame), lazy=True)
    except SchemaErrors as errors:
        faults = errors.failure_cases.select("column", "check", "failure_case").head(3).iter_rows()
        listed = "; ".join(f"{column} fails {check} with {value}" for column, check, value in faults)
        raise TableError(f"Rows for {table.name} break its declaration: {listed}") from errors
    except pl.exceptions.PolarsError as error:
        raise TableError(f"Rows for {table.name} do not fit its columns: {error}") from error


def _checks(column: Column) -> list[pa.Check]:
    low, high = column.minimum, column.maximum
    if column.type is Type.FLOAT:
        # The widest finite bounds keep out infinity and NaN.
        low = -sys.float_info.max if low is None else low
        high = sys.float_info.max if high is None else high
    checks = [pa.Check.isin(column.values)] if column.values else []
    if low is not None:
        checks.append(pa.Check.ge(low))
    if high is not None:
        checks.append(pa.Check.le(high))
    return checks
