"""Which purchases can be compared, and at what prices."""

import polars as pl

from ....schemas.tables.columns import UNCLASSIFIED

GOODS = ("article", "unit", "currency")
"""Prices are compared only where all of these agree."""
FIRST_DESCRIPTION = pl.col("description").min()


def described(purchases: pl.DataFrame, descriptions: pl.DataFrame) -> pl.DataFrame:
    """Adds `article`, `is_charge` and `is_inferred`, and fills in missing categories."""
    meanings = descriptions.select(
        "description",
        inferred="category",
        article=pl.when(pl.col("kind") == "article").then("wording"),
        is_charge=pl.col("kind") == "charge",
    )
    is_inferred = (pl.col("category") == UNCLASSIFIED) & pl.col("inferred").is_not_null()
    return (
        purchases.join(meanings, on="description", how="left")
        .with_columns(
            pl.col("is_charge").fill_null(False),
            category=pl.when(is_inferred).then("inferred").otherwise("category"),
            is_inferred=is_inferred,
        )
        .drop("inferred")
    )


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
