"""A table becomes baskets of readable items, such as `age = 60 to 69`."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

Labelled = tuple[sparse.csr_array, pl.Series]
"""Baskets by items, and the name of each item."""


def row_baskets(table: pl.DataFrame, granularity: int = 5, threshold: int = 10) -> Labelled:
    """A basket for each row, with an item for each value and for each member of a list.

    Missing numbers become their column's mean, and other gaps give no item. Numbers and dates with at least
    `threshold` distinct values fall into `granularity` bins of equal width.
    """
    if granularity < 2:
        raise ValueError(f"granularity is {granularity}. Give 2 bins or more.")
    if not table.width:
        raise ValueError("No column is left to find rules in.")
    matrices, names = zip(*(_items(column, granularity, threshold) for column in table), strict=True)
    return sparse.csr_array(sparse.hstack(matrices)), pl.concat(names)


def long_baskets(baskets: pl.Series, items: pl.Series) -> Labelled:
    """From a row for each basket and item. A row without a basket is left out."""
    known = baskets.is_not_null()
    rows = baskets.filter(known).rank("dense") - 1
    return _held(rows, items.filter(known), rows.n_unique())


def _items(column: pl.Series, granularity: int, threshold: int) -> Labelled:
    if column.dtype.is_numeric() or column.dtype in (pl.Date, pl.Datetime):
        values = _quantities(column, granularity, threshold)
    else:
        values = column
    matrix, names = _held(pl.Series(np.arange(len(column))), values, len(column))
    return matrix, f"{column.name} {'has' if column.dtype in (pl.List, pl.Array) else '='} " + names


def _held(rows: pl.Series, values: pl.Series, baskets: int) -> Labelled:
    cells = pl.DataFrame({"row": rows, "item": values})
    if values.dtype in (pl.List, pl.Array):
        cells = cells.explode("item")
    if cells["item"].dtype.is_nested() or cells["item"].dtype in (pl.Duration, pl.Binary):
        raise ValueError(f"The column {values.name!r} holds {values.dtype}. Ignore it, or make it text.")
    cells = cells.with_columns(pl.col("item").cast(pl.String)).filter(pl.col("item") != "")
    names = cells["item"].unique().sort()
    places = (cells["row"].to_numpy(), names.search_sorted(cells["item"]).to_numpy())
    return sparse.csr_array((np.ones(len(cells), bool), places), shape=(baskets, len(names))), names


def _quantities(column: pl.Series, granularity: int, threshold: int) -> pl.Series:
    """Each value as text: itself, or the lowest and highest value in its bin."""
    is_number = column.dtype.is_numeric()
    numbers = (column if is_number else column.to_physical()).cast(pl.Float64).to_numpy()
    known = np.isfinite(numbers)
    if not known.any():
        return pl.repeat(None, len(column), dtype=pl.String, eager=True)
    mean, low, high = numbers[known].mean(), numbers[known].min(), numbers[known].max()
    numbers = np.where(known, numbers, mean)
    if column.filter(known).n_unique() >= max(threshold, 2) and high > low:
        groups = np.minimum((numbers - low) * granularity // (high - low), granularity - 1)
    else:
        groups = column.set(pl.Series(~known), None).rank("dense").fill_null(0).to_numpy().copy()
        groups[~known] = groups[known & (numbers == mean)].max(initial=0)

    def written(row: int) -> str:
        return _text(column[row] if known[row] else float(f"{mean:.10g}"))

    rows = pl.DataFrame({"group": groups, "number": numbers}).with_row_index("row")
    counted = rows.filter(known | is_number).sort("number")
    ends = counted.group_by("group").agg(first=pl.first("row"), last=pl.last("row"))
    ranges = {group: " to ".join(dict.fromkeys(map(written, span))) for group, *span in ends.iter_rows()}
    named = rows["group"].replace_strict(ranges, default=None, return_dtype=pl.String)
    return named if is_number else named.set(pl.Series(~known), None)


def _text(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)
