"""Purchases as baskets: orders of items, and buyer-months of categories or suppliers."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from ....schemas.tables.columns import UNCLASSIFIED, UNKNOWN


@dataclass(frozen=True)
class Baskets:
    """Columns are in the order of `ids`. The order of rows is arbitrary, and nothing may depend on it."""

    matrix: sparse.csr_array
    ids: pl.Series
    buyers: np.ndarray | None
    """A number for each basket's buyer, or None if the data names no buyers."""
    reach: np.ndarray
    """For each column, how many baskets could have held it: an item is only in its supplier's orders."""

    def __len__(self) -> int:
        return len(self.matrix.indptr) - 1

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

    def backers(self, itemsets: pl.Series) -> pl.DataFrame:
        """For each list of columns, how many `buyers` hold them all, and the top one's share."""
        if self.buyers is None or itemsets.is_empty():
            unknown = pl.DataFrame(schema={"buyers": pl.Int64, "top_buyer_share": pl.Float64})
            return unknown.clear(len(itemsets))
        # A shorter set repeats its last column, which changes nothing.
        lengths = itemsets.list.len().to_numpy().astype(np.int64)[:, None]
        starts = lengths.cumsum(axis=0) - lengths
        padded = itemsets.explode().to_numpy()[starts + np.minimum(np.arange(lengths.max()), lengths - 1)]
        sets, which = np.unique(np.sort(padded), axis=0, return_inverse=True)
        itemset, basket = self._holders(sets)
        by_buyer = sparse.csr_array((np.ones(len(basket)), (itemset, self.buyers[basket])))
        backers = {
            "buyers": np.diff(by_buyer.indptr).astype(np.int64),
            "top_buyer_share": by_buyer.max(axis=1).toarray() / by_buyer.sum(axis=1),
        }
        return pl.DataFrame(backers)[which.ravel()]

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
    reach = np.zeros(len(ids), np.int64)
    reach[matrix.indices] = np.repeat(np.bincount(supplier)[supplier], np.diff(matrix.indptr))
    return Baskets(matrix, ids, None if named.is_empty() else buyers, reach)


def buyer_month_baskets(trade: pl.DataFrame, column: str) -> Baskets | None:
    bought = trade.filter(
        pl.col("lines") > 0, pl.col("buyer_id") != UNKNOWN, ~pl.col(column).is_in([UNKNOWN, UNCLASSIFIED])
    )
    if bought.is_empty():
        return None
    ids, held = _numbered(bought[column])
    months, matrix = _grouped(bought, ("buyer_id", "month"), held)
    _, buyers = _numbered(months["buyer_id"])
    return Baskets(matrix, ids, buyers, np.full(len(ids), len(months)))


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
