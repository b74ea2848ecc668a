"""What the purchases of all companies say about suppliers. All else is worked out company by company."""

from typing import NamedTuple

import polars as pl

from ....schemas.tables.columns import UNKNOWN
from .prices import DAYS, GROUP, TELLING_PART, comparable, median_prices

OFFER = ("supplier_id", "goods")
AVERAGE = pl.sum("worth") / pl.sum("quantity")


class Market(NamedTuple):
    medians: pl.LazyFrame
    on_sale: pl.DataFrame
    """What suppliers who still trade have sold to anyone in the window."""
    recent: pl.DataFrame
    """Recent comparable purchases, summed by price."""
    pooled: pl.DataFrame
    """Each supplier's price list, over all companies."""
    cheapest: pl.DataFrame
    """Three suppliers for each kind of goods. A move has two, so the cheapest of the others is among them."""


def market_of(purchases: pl.LazyFrame, max_ratio: float) -> Market:
    sold = purchases.filter("is_activity").group_by("supplier_id", "article").agg(pl.col("is_recent").any())
    on_sale = sold.collect(engine="streaming").filter(pl.col("is_recent").any().over("supplier_id"))
    medians = median_prices(purchases.filter("is_priced"))
    recent = (
        comparable(purchases.filter("is_priced", "is_recent"), medians, max_ratio)
        .group_by(*GROUP, *OFFER, pl.col("price").cast(pl.Float64))
        .agg(pl.sum("worth", "quantity"), *DAYS)
        .with_columns(unit_worth=pl.col("worth") / pl.col("quantity"))
        .collect(engine="streaming")
    )
    pooled = price_list(recent.lazy().filter(pl.col("company_id") != UNKNOWN), OFFER, "pooled")
    averages = recent.group_by("goods", other="supplier_id").agg(other_price=AVERAGE)
    cheapest = averages.filter(pl.col("other") != UNKNOWN).filter(
        pl.col("other_price").rank("ordinal").over("goods") <= 3
    )
    return Market(medians, on_sale.drop_nulls().drop("is_recent"), recent, pooled.collect(), cheapest)


def price_list(recent: pl.LazyFrame, key: tuple[str, ...], name: str) -> pl.LazyFrame:
    """The average price, and the `repeated` one: without any low price that only a single day saw.

    The `lowest` and `highest` are of the last month with a purchase, unless that was one small order.
    """
    price, day = pl.col("price"), pl.col("cheapest_day")
    floor = pl.when((pl.col("first_day") != day) | (pl.col("last_day") != day)).then(price).min()
    worth, quantity, payer = (pl.when("is_repeated").then(c) for c in ("worth", "quantity", "company_id"))
    repeated = worth.sum() / pl.when(pl.col("is_repeated").any()).then(quantity.sum())
    is_latest = pl.col("last_day") >= pl.col("end").dt.month_start()
    latest, since, units = (pl.when("is_latest").then(c) for c in ("unit_worth", "first_day", "quantity"))
    is_telling = (since.min() < pl.max("last_day")) | (TELLING_PART * units.sum() >= pl.sum("quantity"))
    return (
        recent.with_columns(
            cheapest_day=pl.col("first_day").min_by(price).over(key), end=pl.max("last_day").over(key)
        )
        .with_columns(is_repeated=price >= floor.over(key), is_latest=is_latest)
        .group_by(key)
        .agg(
            AVERAGE.alias(f"{name}_price"),
            pl.sum("quantity").alias(f"{name}_quantity"),
            pl.when(is_telling).then(latest.min()).alias(f"{name}_lowest"),
            pl.when(is_telling).then(latest.max()).alias(f"{name}_highest"),
            repeated.alias(f"{name}_repeated"),
            pl.col("company_id").n_unique().alias(f"{name}_companies"),
            payer.drop_nulls().n_unique().alias(f"{name}_payers"),
        )
    )
