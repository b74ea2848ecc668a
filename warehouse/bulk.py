"""Moving many rows in and out of DuckDB, quickly and in bounded memory."""

from collections.abc import Callable
from itertools import chain

import polars as pl
import pyarrow as pa

from .database import Connection

# DuckDB writes batches of its own row-group size in parallel. Ragged ones, it later rewrites to merge them.
ROW_GROUP = 122_880
_READ_ROWS = 250_000


def tune(connection: Connection) -> None:
    connection.execute("""
        -- Each checkpoint compresses the last rows of every table again.
        SET checkpoint_threshold = '256MB';
        -- Each table that a transaction writes holds this many row groups uncompressed.
        SET write_buffer_row_group_count = 1;
        -- Trying these on each column slows every write by a quarter, and leaves the file hardly smaller.
        SET disabled_compression_methods = 'rle,fsst';
    """)


def insert(connection: Connection, table: str, rows: pl.DataFrame) -> None:
    """Without registering `rows` as a view, which DuckDB would keep in memory until the transaction ends."""
    if not rows.is_empty():
        whole = rows.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
        connection.from_arrow(pa.Table.from_batches(whole.to_batches(ROW_GROUP))).insert_into(table)


def read_shrunk(
    connection: Connection, query: str, shrink: Callable[[pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    """Batch by batch, so that the rows are never all in memory at their full size."""
    batches = connection.sql(query).to_arrow_reader(_READ_ROWS)
    parts = (shrink(pl.DataFrame(batch)) for batch in chain([batches.schema.empty_table()], batches))
    # Until it is copied, any one column keeps its whole batch alive.
    return pl.concat((part[pl.int_range(part.height, eager=True)] for part in parts), rechunk=True)
