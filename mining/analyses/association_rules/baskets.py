"""Purchases as baskets: orders of items, and buyer-months of categories or suppliers."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ....schemas.month import Month
from ....schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from ...algorithms.imports import sparse
from ...algorithms.itemsets.holders import counts_of


@dataclass(frozen=True)
class Baskets:
    """Columns are in the order of `ids`. Rows come by range and buyer, on which only speed may depend."""

    matrix: sparse.csc_array
    ids: pl.Series
    buyers: np.ndarray | None
    """A number for each basket's buyer, or None if the data names no buyers."""
    months: np.ndarray
    """The first day of each basket's month, in days from 1970."""
    ranges: np.ndarray
    """A number for what each basket could have held: its order's supplier, or the sources that its buyer uses."""

    def __len__(self) -> int:
        return len(self.months)

    def since(self, month: Month) -> Baskets:
        kept = self.are_since(month)
        if kept.all():
            return self
        buyers = None if self.buyers is None else self.buyers[kept]
        return Baskets(self.matrix[kept], self.ids, buyers, self.months[kept], self.ranges[kept])

    def are_since(self, month: Month) -> np.ndarray:
        return self.months >= np.datetime64(month.first_day).astype(int)

    def widely_bought(self, min_buyers: int) -> np.ndarray:
        """For each column, whether at least that many buyers hold it."""
        if self.buyers is None:
            return np.ones(len(self.ids), bool)
        return np.diff(tallied(self.matrix.T, self.buyers).indptr) >= min_buyers

    def counts(self, sets: pl.Series) -> np.ndarray:
        """How many baskets hold each list of ids, which need not be among theirs."""
        ids = sets.explode()
        columns = self.ids.search_sorted(ids).clip(upper_bound=len(self.ids) - 1)
        places = padded_places(sets)
        is_known = (self.ids.gather(columns) == ids).to_numpy()[places].all(axis=1)
        return counts_of(self.matrix, columns.to_numpy()[places]) * is_known


def padded_places(sets: pl.Series) -> np.ndarray:
    """A row for each list, of its members' places end to end. A shorter one repeats its last, to no effect."""
    lengths = sets.list.len().to_numpy().astype(np.int64)[:, None]
    return lengths.cumsum(axis=0) - lengths + np.minimum(np.arange(lengths.max()), lengths - 1)


def tallied(holders: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
    """How many of each row's baskets are in each group, given a number from 0 for each basket."""
    tallies = _regrouped(holders, groups)
    tallies.sum_duplicates()
    return tallies


def tallied_densely(holders: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    """The same for a few groups, where it spares sorting."""
    return _regrouped(holders, groups).toarray()


def _regrouped(holders: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
    cells = np.ones(holders.nnz, np.int32), groups.take(holders.indices), holders.indptr.copy()
    return sparse.csr_array(cells, (len(holders.indptr) - 1, groups.max() + 1))


def renumbered(numbers: np.ndarray) -> np.ndarray:
    """Each number's place among the distinct ones, found without sorting."""
    numbers = np.subtract(numbers, numbers.min(), dtype=np.intp)
    is_used = np.zeros(numbers.max() + 1, bool)
    is_used[numbers] = True
    return numbers if is_used.all() else (is_used.cumsum() - 1).take(numbers)


def order_baskets(lines: pl.DataFrame) -> Baskets | None:
    """Orders without a buyer are left out, unless no order has one."""
    lines = lines.drop_nulls("item_id")
    if lines.is_empty():
        return None
    named = lines.filter(pl.col("buyer_id") != UNKNOWN)
    lines = lines if named.is_empty() else named
    orders = _paired(_months(lines), lines["order_place"].to_numpy())
    baskets = _grouped(lines, orders, "item_id", "supplier_id")
    return replace(baskets, buyers=None) if named.is_empty() else baskets


def buyer_month_baskets(trade: pl.DataFrame, column: str) -> Baskets | None:
    bought = trade.filter(
        pl.col("lines") > 0, pl.col("buyer_id") != UNKNOWN, ~pl.col(column).is_in([UNKNOWN, UNCLASSIFIED])
    )
    if bought.is_empty():
        return None
    baskets = _paired(_months(bought), _codes(bought["buyer_id"]))
    if bought["source"].n_unique() == 1:
        return _grouped(bought, baskets, column, None)
    used = bought.select("buyer_id", "source").unique().group_by("buyer_id")
    used = used.agg(sources=pl.col("source").cast(pl.String).sort().str.join(" ")).cast(
        {"sources": pl.Categorical}
    )
    return _grouped(bought.join(used, on="buyer_id", maintain_order="left"), baskets, column, "sources")


def _grouped(rows: pl.DataFrame, basket: np.ndarray, column: str, within: str | None) -> Baskets:
    """`basket` gives each of `rows` the number of its basket."""
    one_row = _one_of_each(basket)
    buyers = _codes(rows["buyer_id"].gather(one_row))
    ranges = _codes(rows[within].gather(one_row)) if within else np.zeros_like(buyers)
    # Sorting packed numbers beats argsort. A key that overflows only costs speed.
    order = np.sort((ranges * (buyers.max() + 1) + buyers) << 32 | np.arange(len(buyers))) & 0xFFFFFFFF
    ids, held = _numbered(rows[column])
    matrix = _incidence(_one_of_each(order).take(basket), held, (len(order), len(ids)))
    months = rows["month"].to_physical().to_numpy()[one_row[order]]
    return Baskets(matrix, ids, buyers[order], months, ranges[order])


def _incidence(basket: np.ndarray, held: np.ndarray, shape: tuple[int, int]) -> sparse.csc_array:
    """A one for each distinct cell. One sort of packed cells takes a fraction of the time of scipy's many."""
    cells = np.sort(held << 32 | basket)
    cells = cells[np.append(True, cells[1:] != cells[:-1])]
    starts = cells.searchsorted(np.arange(shape[1] + 1) << 32).astype(np.int32)
    return sparse.csc_array((np.ones(len(cells), np.int32), cells.astype(np.int32), starts), shape)


def _one_of_each(numbers: np.ndarray) -> np.ndarray:
    """For each number from 0 to the highest, a place at which it stands."""
    places = np.empty(numbers.max() + 1, np.intp)
    places[numbers] = np.arange(len(numbers))
    return places


def _codes(ids: pl.Series) -> np.ndarray:
    """A number from 0 for each distinct id, in no particular order."""
    return renumbered(ids.cast(pl.Categorical).to_physical().to_numpy())


def _months(rows: pl.DataFrame) -> np.ndarray:
    return renumbered(rows["month"].to_physical().to_numpy())


def _paired(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return renumbered(first * (int(second.max()) + 1) + second)


def _numbered(ids: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The distinct ids, sorted, and each id's place among them."""
    codes = _codes(ids)
    distinct = ids.gather(_one_of_each(codes)).cast(pl.String)
    order = distinct.arg_sort()
    return distinct.gather(order), _one_of_each(order.to_numpy()).take(codes)
