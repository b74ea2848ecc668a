"""Purchases as baskets: orders of items, and buyer-months of categories or suppliers."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from ...schemas.tables.columns import UNCLASSIFIED, UNKNOWN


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

    def backers(self, itemsets: pl.Series) -> pl.DataFrame:
        """For each list of columns, how many `buyers` hold them all, and the top one's share."""
        if self.buyers is None or itemsets.is_empty():
            return pl.DataFrame({"items": itemsets}).with_columns(
                buyers=pl.lit(None, pl.Int64), top_buyer_share=pl.lit(None, pl.Float64)
            )
        holders = self.matrix.T.tocsr()
        together = holders[itemsets.list.first().to_numpy()]
        for place in range(1, int(itemsets.list.len().to_numpy().max())):
            # A shorter set repeats its last column, which changes nothing.
            column = itemsets.list.get(place, null_on_oob=True).fill_null(itemsets.list.last())
            together = together.multiply(holders[column.to_numpy()])
        by_buyer = together @ _ones(np.arange(len(self)), self.buyers)
        return pl.DataFrame(
            {
                "items": itemsets,
                "buyers": np.diff(by_buyer.indptr).astype(np.int64),
                "top_buyer_share": by_buyer.max(axis=1).toarray() / by_buyer.sum(axis=1),
            }
        )


def order_baskets(lines: pl.DataFrame) -> Baskets | None:
    """Orders without a buyer are left out, unless no order has one."""
    lines = lines.drop_nulls("item_id")
    named = lines.filter(pl.col("buyer_id") != UNKNOWN)
    if lines.is_empty():
        return None
    lines = lines if named.is_empty() else named
    orders = lines.group_by("source", "order_id").agg(pl.first("buyer_id", "supplier_id"), held="item_id")
    matrix, ids = _incidence(orders["held"])
    supplier = _numbered(orders["supplier_id"])
    reach = np.zeros(len(ids), np.int64)
    reach[matrix.indices] = np.repeat(np.bincount(supplier)[supplier], np.diff(matrix.indptr))
    return Baskets(matrix, ids, None if named.is_empty() else _numbered(orders["buyer_id"]), reach)


def buyer_month_baskets(trade: pl.DataFrame, column: str) -> Baskets | None:
    bought = trade.filter(
        pl.col("lines") > 0, pl.col("buyer_id") != UNKNOWN, ~pl.col(column).is_in([UNKNOWN, UNCLASSIFIED])
    )
    if bought.is_empty():
        return None
    months = bought.group_by("buyer_id", "month").agg(held=column)
    matrix, ids = _incidence(months["held"])
    return Baskets(matrix, ids, _numbered(months["buyer_id"]), np.full(len(ids), len(months)))


def _incidence(held: pl.Series) -> tuple[sparse.csr_array, pl.Series]:
    flat = held.explode()
    rows = np.repeat(np.arange(len(held)), held.list.len().to_numpy())
    return _ones(rows, _numbered(flat)), flat.unique().sort()


def _numbered(ids: pl.Series) -> np.ndarray:
    """Each id's place among the distinct ones, sorted."""
    return ids.cast(pl.Enum(ids.unique().sort())).to_physical().to_numpy().astype(np.int32)


def _ones(rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), bool), (rows.astype(np.int32), columns))).astype(np.int32)
