"""Chosen rows of the warehouse, as a database of their own."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

import duckdb
import polars as pl

from .database import connect, literal, quoted
from .published import Published

NOT_IN_EXCERPT = (duckdb.CatalogException, duckdb.BinderException)
"""What a query raises that asks for a table or column which was left out."""

_COMMENTS = """
    SELECT schema_name || '.' || table_name, NULL, comment FROM duckdb_tables() WHERE comment IS NOT NULL
    UNION ALL
    SELECT schema_name || '.' || table_name, column_name, comment FROM duckdb_columns() WHERE comment IS NOT NULL"""


@contextmanager
def open_excerpt(source: Published, tables: Mapping[str, pl.DataFrame]) -> Iterator[Published]:
    """`tables`, with the comments that they have in `source`. No query can reach `source`, or any file."""
    with closing(connect()) as connection:
        for name, rows in tables.items():
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS {name.partition('.')[0]}")
            connection.register("chosen_rows", rows)
            connection.execute(f"CREATE TABLE {name} AS FROM chosen_rows")
            connection.unregister("chosen_rows")
        for name, column, comment in source.rows(_COMMENTS)[1]:
            if name in tables and (column is None or column in tables[name].columns):
                subject = f"COLUMN {name}.{quoted(column)}" if column else f"TABLE {name}"
                connection.execute(f"COMMENT ON {subject} IS {literal(comment)}")
        connection.execute("SET enable_external_access = false")
        yield Published(connection)
