"""Which purchases can be compared, and at what prices."""

from collections.abc import Sequence

import polars as pl

from ....schemas.table import Type

GROUP = ("company_id", "category")
GOODS = ("article", "unit", "currency")
"""Prices are compared only where all of these agree."""
FIRST_DESCRIPTION = pl.col("description").min()
IS_PRICED = pl.col("is_activity") & (pl.col("price") > 0)
FEWEST_BILLS = 4
"""What has this many prices, each seldom paid for more than one unit, is billed by the job and has no unit price."""
TELLING_PART = 10
"""The last purchases tell of a new price if they are one in this many of the recent units."""
DAYS = (pl.min("first_day"), pl.max("last_day"))


def numbered(rows: pl.DataFrame, name: str, key: Sequence[str]) -> pl.DataFrame:
    """Adds the index of the first row with the same `key`, which is quicker to join and group on."""
    return rows.with_row_index(name).with_columns(pl.col(name).first().over(key))


def among(name: str, rows: pl.DataFrame) -> pl.Expr:
    return pl.col(name).is_in(rows[name].implode())


def median_prices(priced: pl.LazyFrame) -> pl.LazyFrame:
    """Token prices and slips lie far from the usual price. `goods` numbers GOODS.

    It is the middle one of three medians. That of the prices seen goes astray with a few odd ones, that of the
    purchases with many samples, and that of the money with one slip.
    """
    units, price = pl.col("quantity"), pl.col("price")
    prices = priced.group_by(*GOODS, price.cast(pl.Float64)).agg(units.sum().cast(pl.Float64), times=pl.len())
    by_purchase, by_money = (
        price.filter(2 * weight.cum_sum() >= weight.sum()).first()
        for weight in (pl.col("times"), price * units.clip(0))
    )
    median = price.median().clip(
        pl.min_horizontal(by_purchase, by_money), pl.max_horizontal(by_purchase, by_money)
    )
    are_bills = (pl.len() >= FEWEST_BILLS) & (units.min() == 1) & (units.mean() <= 1 + 1 / FEWEST_BILLS)
    medians = (
        prices.drop_nulls()
        .collect(engine="streaming")
        .lazy()
        .sort("price")
        .group_by(GOODS)
        .agg(median_price=median, are_bills=are_bills)
    )
    medians = medians.remove("are_bills").drop("are_bills")
    return medians.collect().with_row_index("goods").lazy()


def comparable(priced: pl.LazyFrame, medians: pl.LazyFrame, max_ratio: float) -> pl.LazyFrame:
    return priced.join(medians, on=GOODS).filter(within(max_ratio, "price", "median_price"))


def within(ratio: float, one: str, other: str) -> pl.Expr:
    first, second = pl.col(one).cast(pl.Float64), pl.col(other).cast(pl.Float64)
    return (first <= ratio * second) & (second <= ratio * first)


def backed(evidence: str, share: float) -> pl.Expr:
    """A price paid for a handful says little about the price of thousands."""
    return pl.col(evidence).cast(pl.Float64) >= share * pl.col("quantity").cast(pl.Float64)


def latest_rates(purchases: pl.DataFrame, currency: str) -> pl.DataFrame:
    """The `rate` of each foreign `currency`, over the last month in which something priced was bought in it."""
    foreign = purchases.filter(pl.col("currency") != currency, IS_PRICED)
    spend, quantity, price = (pl.col(name).cast(pl.Float64) for name in ("spend", "quantity", "price"))
    latest = foreign.filter(pl.col("month") == pl.max("month").over("currency"))
    return latest.group_by("currency").agg(rate=(spend.sum() / (quantity * price).sum()).round(12))


def worth_at(rate: pl.Expr) -> pl.Expr:
    """What purchases cost at one exchange rate, so that its moves are no difference in price."""
    converted = pl.col("quantity").cast(pl.Float64) * pl.col("price").cast(pl.Float64) * rate
    return pl.coalesce(converted.round(6).cast(Type.DECIMAL.polars), "spend")
