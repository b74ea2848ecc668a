"""Purchases as baskets: orders of items, and buyer-months of categories or suppliers."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from ....schemas.month import Month
from ....schemas.tables.columns import UNCLASSIFIED, UNKNOWN


@dataclass(frozen=True)
class Baskets:
    """Columns are in the order of `ids`. The order of rows is arbitrary, and nothing may depend on it."""

    matrix: sparse.csr_array
    ids: pl.Series
    buyers: np.ndarray | None
    """A number for each basket's buyer, or None if the data names no buyers."""
    months: np.ndarray
    """The first day of each basket's month."""
    sellers: np.ndarray
    """A number for each order's supplier. A buyer's month could hold anything, so those all have 0."""

    def __len__(self) -> int:
        return len(self.matrix.indptr) - 1

    def since(self, month: Month) -> "Baskets":
        kept = self.months >= np.datetime64(month.first_day)
        if kept.all():
            return self
        buyers = None if self.buyers is None else self.buyers[kept]
        return Baskets(self.matrix[kept], self.ids, buyers, self.months[kept], self.sellers[kept])

    def reach(self) -> np.ndarray:
        """For each column, how many baskets could have held it: an item is only in its supplier's orders."""
        reach = np.zeros(len(self.ids), np.int64)
        orders = np.bincount(self.sellers)[self.sellers]
        reach[self.matrix.indices] = np.repeat(orders, np.diff(self.matrix.indptr))
        return reach

    def widely_bought(self, min_buyers: int) -> sparse.csr_array:
        """A copy of the matrix with the columns emptied that fewer buyers hold."""
        if self.buyers is None:
            return self.matrix.copy()
        basket, column = self.matrix.nonzero()
        by_buyer = sparse.csr_array((self.matrix.data, (self.buyers[basket], column)))
        matrix = self.matrix.copy()
        matrix.data *= np.bincount(by_buyer.indices)[column] >= min_buyers
        matrix.eliminate_zeros()
        return matrix

    def counts(self, sets: pl.Series) -> np.ndarray:
        """How many baskets hold each list of ids, which need not be among theirs."""
        wanted = sets.to_list()
        columns = self.ids.is_in({member for members in wanted for member in members}).arg_true()
        column = dict(zip(self.ids.gather(columns), columns, strict=True))
        known = [row for row, members in enumerate(wanted) if column.keys() >= set(members)]
        itemsets = pl.Series([[column[member] for member in wanted[row]] for row in known])
        counts = np.zeros(len(wanted), np.int64)
        counts[known] = self.tallies(itemsets, np.zeros(len(self), np.int32))[0].sum(axis=1)
        return counts

    def tallies(self, itemsets: pl.Series, *groupings: np.ndarray) -> list[sparse.csr_array]:
        """How many baskets hold each list of columns (a row) in each group (a column), by each grouping.

        A grouping gives each basket a number, from 0.
        """
        if itemsets.is_empty():
            return [sparse.csr_array((0, groups.max() + 1)) for groups in groupings]
        # A shorter set repeats its last column, which changes nothing.
        lengths = itemsets.list.len().to_numpy().astype(np.int64)[:, None]
        starts = lengths.cumsum(axis=0) - lengths
        padded = itemsets.explode().to_numpy()[starts + np.minimum(np.arange(lengths.max()), lengths - 1)]
        sets, which = np.unique(np.sort(padded), axis=0, return_inverse=True)
        itemset, basket = self._holders(sets)
        ones = np.ones(len(basket), np.int64)
        return [
            sparse.csr_array((ones, (itemset, groups[basket])), (len(sets), groups.max() + 1))[which.ravel()]
            for groups in groupings
        ]

    def _holders(self, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a set and a basket that holds it, sifted from the baskets with its rarest column."""
        used, places = np.unique(sets, return_inverse=True)
        holders = self.matrix[:, used].T.tocsr()
        sizes = np.diff(holders.indptr)
        rarest, *others = np.take_along_axis(places, sizes[places].argsort(), axis=1).T
        bits = _bit_rows(holders, len(self))
        itemset, basket = np.repeat(np.arange(len(sets)), sizes[rarest]), holders[rarest].indices
        for columns in others:
            byte = bits.take((columns * bits.shape[1]).take(itemset) + (basket >> 3))
            held = np.flatnonzero((byte >> (basket & 7).astype(np.uint8) & 1).view(bool))
            itemset, basket = itemset.take(held), basket.take(held)
        return itemset, basket


def order_baskets(lines: pl.DataFrame) -> Baskets | None:
    """Orders without a buyer are left out, unless no order has one."""
    lines = lines.drop_nulls("item_id")
    if lines.is_empty():
        return None
    named = lines.filter(pl.col("buyer_id") != UNKNOWN)
    lines = lines if named.is_empty() else named
    ids, held = _numbered(lines["item_id"])
    orders, matrix = _grouped(lines, ("source", "order_id"), held)
    _, buyers = _numbered(orders["buyer_id"])
    _, supplier = _numbered(orders["supplier_id"])
    return Baskets(matrix, ids, None if named.is_empty() else buyers, orders["month"].to_numpy(), supplier)


def buyer_month_baskets(trade: pl.DataFrame, column: str) -> Baskets | None:
    bought = trade.filter(
        pl.col("lines") > 0, pl.col("buyer_id") != UNKNOWN, ~pl.col(column).is_in([UNKNOWN, UNCLASSIFIED])
    )
    if bought.is_empty():
        return None
    ids, held = _numbered(bought[column])
    months, matrix = _grouped(bought, ("buyer_id", "month"), held)
    _, buyers = _numbered(months["buyer_id"])
    return Baskets(matrix, ids, buyers, months["month"].to_numpy(), np.zeros(len(months), np.int32))


def _numbered(ids: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The distinct ids, sorted, and each id's place among them."""
    coded = ids.cast(pl.Categorical)
    distinct = coded.unique().sort()
    codes = distinct.to_physical().to_numpy()
    places = np.zeros(codes.max() + 1, np.int32)
    places[codes] = np.arange(len(codes))
    return distinct.cast(pl.String), places.take(coded.to_physical().to_numpy())


def _grouped(
    rows: pl.DataFrame, key: tuple[str, str], held: np.ndarray
) -> tuple[pl.DataFrame, sparse.csr_array]:
    """The first of each basket's `rows`, and the matrix of the columns that they hold."""
    first = rows.with_row_index().select(pl.first("index").over(key)).to_series().to_numpy()
    is_first = first == np.arange(len(rows))
    basket = (np.cumsum(is_first, dtype=np.int32) - 1).take(first)
    once = sparse.csr_array((np.ones(len(rows), bool), (basket, held)))
    return rows.filter(is_first), sparse.csr_array(once, dtype=np.int32)


def _bit_rows(matrix: sparse.csr_array, width: int) -> np.ndarray:
    """A bit for each cell, lowest first, which is far quicker to look up than a sparse cell."""
    cells = matrix.tocoo()
    bits = np.zeros((len(matrix.indptr) - 1, width // 8 + 1), np.uint8)
    np.bitwise_or.at(bits, (cells.row, cells.col >> 3), (1 << (cells.col & 7)).astype(np.uint8))
    return bits
