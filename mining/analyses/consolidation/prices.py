"""Which purchases can be compared, and at what prices."""

from collections.abc import Sequence

import polars as pl

from ...features.internal import internal_ids

GOODS = ("article", "unit", "currency")
"""Prices are compared only where all of these agree."""
_WHAT = ("company_id", "supplier_id", *GOODS, "description", "is_activity")
PRICE_COLUMNS = ("month", *_WHAT, "price", "quantity", "spend", "first_day", "last_day")
"""What is read of purchases to compare a company's prices."""
FIRST_DESCRIPTION = pl.col("description").min()
NAME = pl.coalesce("description", "article")
TOTALS = (pl.col("quantity").sum(), (pl.col("quantity") * pl.col("price")).sum().alias("value"))
IS_REPEATED = pl.min("first_day") < pl.max("last_day")


def is_external(suppliers: pl.DataFrame, internal_suppliers: Sequence[str]) -> pl.Expr:
    """What an organisation charges itself is no market price."""
    return ~pl.col("supplier_id").is_in(internal_ids(suppliers, internal_suppliers))


def numbered(rows: pl.DataFrame, name: str, key: Sequence[str]) -> pl.DataFrame:
    """Adds a number for each value of `key`, which is quicker to join and group on than its columns."""
    return rows.with_row_index(name).with_columns(pl.col(name).first().over(key))


def comparable(purchases: pl.DataFrame, max_ratio: float) -> pl.DataFrame:
    """Priced purchases of articles, less token prices and slips: those far from the median price seen."""
    priced = purchases.filter(pl.col("is_activity"), pl.col("article").is_not_null(), pl.col("price") > 0)
    usual = pl.col("price").cast(pl.Float64).unique().median().over(GOODS)
    return priced.with_columns(usual=usual).filter(within(max_ratio, "price", "usual")).drop("usual")


def within(ratio: float, one: str, other: str) -> pl.Expr:
    first, second = pl.col(one).cast(pl.Float64), pl.col(other).cast(pl.Float64)
    return (first <= ratio * second) & (second <= ratio * first)


def backed(evidence: str, share: float) -> pl.Expr:
    """A price paid for a handful says little about the price of thousands."""
    return pl.col(evidence).cast(pl.Float64) >= share * pl.col("quantity").cast(pl.Float64)
