"""The tests that rules are made of, and the rows that pass them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import polars as pl

from .binning import mdl_cuts

_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Range:
    """From `low` up to, but not including, `high`."""

    column: str
    low: float = -math.inf
    high: float = math.inf
    is_time: bool = False

    def holds(self, column: pl.Series) -> np.ndarray:
        return self.includes(numbers(column))

    def includes(self, values: np.ndarray) -> np.ndarray:
        return (values >= self.low) & (values < self.high)

    def __str__(self) -> str:
        if self.low == -math.inf:
            return f"{self.column} < {self._shown(self.high)}"
        if self.high == math.inf:
            return f"{self.column} >= {self._shown(self.low)}"
        return f"{self._shown(self.low)} <= {self.column} < {self._shown(self.high)}"

    def _shown(self, bound: float) -> str:
        return str(_EPOCH + timedelta(seconds=bound)) if self.is_time else repr(bound).removesuffix(".0")


@dataclass(frozen=True)
class Equals:
    column: str
    value: str

    def holds(self, column: pl.Series) -> np.ndarray:
        return _texts(column).eq_missing(self.value).to_numpy()

    def __str__(self) -> str:
        return f"{self.column} = {self.value}"


@dataclass(frozen=True)
class Missing:
    column: str

    def holds(self, column: pl.Series) -> np.ndarray:
        return np.isnan(numbers(column)) if _is_quantity(column) else column.is_null().to_numpy()

    def __str__(self) -> str:
        return f"{self.column} is missing"


Condition = Range | Equals | Missing


def conditions_of(column: pl.Series, classes: np.ndarray, min_rows: int) -> list[Condition]:
    """One for each bin or value that at least `min_rows` rows have; a gap counts as a value."""
    gap = Missing(column.name)
    gaps = [gap] if min_rows <= gap.holds(column).sum() < len(column) else []
    if not _is_quantity(column):
        counts = _texts(column).drop_nulls().alias("value").value_counts().sort("value")
        return [*(Equals(column.name, value) for value, rows in counts.rows() if rows >= min_rows), *gaps]
    cuts = mdl_cuts(numbers(column), classes, min_rows)
    bins = pairwise([-math.inf, *cuts, math.inf]) if cuts else []
    return [*(Range(column.name, low, high, _is_time(column)) for low, high in bins), *gaps]


def passing(conditions: Sequence[Condition], table: pl.DataFrame) -> np.ndarray:
    """Whether each row meets all the conditions."""
    return np.logical_and.reduce([condition.holds(table[condition.column]) for condition in conditions])


def numbers(column: pl.Series) -> np.ndarray:
    """Floats, with NaN for a gap or an infinity."""
    if _is_time(column):
        column = column.dt.epoch("s")
    elif column.dtype.is_temporal():
        column = (column if column.dtype == pl.Duration else column.cast(pl.Duration)).dt.total_seconds()
    elif not column.dtype.is_numeric() and column.count():
        raise ValueError(f"The column {column.name!r} held numbers in fit, and now holds {column.dtype}.")
    values = column.cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(values), values, np.nan)


def _is_quantity(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or column.dtype.is_temporal()


def _is_time(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.Date | pl.Datetime)


def _texts(column: pl.Series) -> pl.Series:
    if column.dtype == pl.List:
        return column.cast(pl.List(pl.String)).list.sort().list.join(", ")
    return column.cast(pl.String)
