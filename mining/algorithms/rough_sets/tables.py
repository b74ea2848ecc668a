"""Tables as whole-number codes, and the classes of rows that their columns cannot tell apart."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import ArrayLike, NDArray

Table = pl.DataFrame | pd.DataFrame | ArrayLike
Name = Any
"""A frame's column name, or an array's column number."""
Codes = NDArray[np.int64]
Mask = NDArray[np.bool_]


def coded(table: Table, decision: Name | None = None) -> tuple[list[Name], Codes, Codes | None]:
    """The condition columns' names, their (d, N) codes, and the (N,) codes of the decision."""
    columns = _columns(table)
    if decision is not None and decision not in columns:
        raise ValueError(f"The table has no column {decision!r}. Choose the decision from {list(columns)}.")
    outcomes = None if decision is None else columns.pop(decision)
    codes = np.array(list(columns.values()), dtype=np.int64)
    if not codes.size:
        raise ValueError("The table is empty. Give at least one row, and one column besides the decision.")
    return list(columns), codes, outcomes


def refined(classes: Codes, column: Codes) -> Codes:
    """Splits each class by the column's value. Classes are numbered from 0 as they first appear."""
    return pd.factorize(classes * (column.max() + 1) + column)[0]


def classes_of(codes: Codes, columns: Iterable[int] | None = None) -> Codes:
    """(N,) One number for rows that agree in all the given columns."""
    keys, span = np.zeros(codes.shape[1], dtype=np.int64), 1
    for column in range(len(codes)) if columns is None else columns:
        values = int(codes[column].max()) + 1
        # Hashing is the slow part, so columns are packed into one key until it would overflow.
        if span * values > np.iinfo(np.int64).max:
            keys, span = pd.factorize(keys)[0], len(keys)
        keys, span = keys * values + codes[column], span * values
    return pd.factorize(keys)[0]


def representatives(classes: Codes) -> Codes:
    """The position of one row of each class."""
    rows = np.zeros(classes.max() + 1, dtype=np.int64)
    rows[classes] = np.arange(len(classes))
    return rows


def certain(classes: Codes, outcomes: Codes | Mask) -> Mask:
    """(N,) Whether all of a row's class has the same outcome."""
    dissent = outcomes != outcomes[representatives(classes)][classes]
    return np.bincount(classes, weights=dissent)[classes] == 0


def _columns(table: Table) -> dict[Name, Codes]:
    if isinstance(table, pl.DataFrame):
        ranks = table.fill_nan(None).select(pl.all().rank("dense").fill_null(0).cast(pl.Int64))
        return {column.name: column.to_numpy() for column in ranks}
    if np.ndim(table) != 2:
        raise ValueError("A table has rows and columns. Give a data frame or a two-dimensional array.")
    frame = pd.DataFrame(table)
    if frame.columns.has_duplicates:
        raise ValueError("Two columns have the same name. Rename one.")
    # Missing values are coded -1, so adding one makes them a value like any other.
    return {name: column.factorize()[0] + 1 for name, column in frame.items()}
