"""Purchases that are split into several orders, each of which stays under the approval limit."""

from bisect import bisect_right
from datetime import timedelta
from decimal import Decimal

import polars as pl

from ....schemas.month import Month
from ....schemas.tables.columns import UNKNOWN
from .credits import unrefunded
from .likeness import IN_TIME, ORDER

_SPLITTER = ("source", "company_id", "buyer_id", "supplier_id")


def split_orders(
    month: Month, orders: pl.DataFrame, earlier: pl.DataFrame, limit: Decimal, days: int
) -> pl.DataFrame:
    """Those that end in the month. An order belongs to one at most, among these and the `earlier` ones."""
    day, total = pl.col("order_date"), pl.col("total")
    taken = earlier.explode("order_ids").rename({"order_ids": "order_id"})
    small = (
        unrefunded(orders)
        .filter(pl.col("buyer_id") != UNKNOWN, total <= limit, day >= month.first_day - timedelta(days))
        .join(taken, on=ORDER, how="anti")
        .filter(total.sum().over(_SPLITTER) > limit)
        .sort(*_SPLITTER, *IN_TIME)
    )
    # Splitters lie further apart on this one line of days than any split reaches.
    splitter = pl.struct(_SPLITTER).rle_id().cast(pl.Int64)
    places = small.select(splitter * 2**32 + day.to_physical()).to_series().to_list()
    return (
        small.with_columns(
            split=pl.Series(_runs(places, small["total"].to_list(), limit, days), dtype=pl.Int64)
        )
        .drop_nulls("split")
        .group_by("split", *_SPLITTER, maintain_order=True)
        .agg(total.sum(), first_order_date=day.min(), last_order_date=day.max(), order_ids="order_id")
        .filter(pl.col("last_order_date") >= month.first_day)
    )


def _runs(places: list[int], totals: list[Decimal], limit: Decimal, days: int) -> list[int | None]:
    """For each order, the first of its split: one that, with all of the next `days`, is over the limit."""
    firsts: list[int | None] = []
    while (first := len(firsts)) < len(places):
        end = bisect_right(places, places[first] + days, first)
        if sum(totals[first:end]) > limit:
            firsts += [first] * (end - first)
        else:
            firsts += [None] * (bisect_right(places, places[first], first) - first)
    return firsts
