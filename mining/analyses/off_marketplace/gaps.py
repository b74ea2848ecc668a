"""Which invoices may be for orders that a marketplace has not delivered."""

from collections.abc import Mapping
from datetime import timedelta

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.matching import MatchingSettings
from ....schemas.tables.features import MISSING
from ...features.source_months import EDGE_SHARE, REGULAR_ORDERS, UNMATCHED_SHARE
from .keys import MATCH, ORDER, PAIR


def awaited_months(
    coverage: pl.DataFrame, month: Month, closed: Mapping[str, Month], quiet: list[tuple[str, Month]]
) -> pl.DataFrame:
    """This month as a gap, for each regular marketplace whose data stops before it though it has not closed."""
    ends = coverage.filter(channel="marketplace").group_by("source").agg(pl.max("month"), pl.median("orders"))
    gaps = [
        {"month": month.first_day, "source": source, "channel": "marketplace", "gap": MISSING}
        for source, last, orders in ends.iter_rows()
        if last < month.first_day
        and orders >= REGULAR_ORDERS
        and source not in closed
        and (source, month) not in quiet
    ]
    return pl.DataFrame(gaps, coverage.schema)


def absences_of(
    coverage: pl.DataFrame,
    orders: pl.DataFrame,
    ordered: pl.DataFrame,
    month: Month,
    matching: MatchingSettings,
) -> pl.DataFrame:
    """For each marketplace, until when an invoice may be for an order that it lacks: `doubted_until`."""
    marketplaces, first = coverage.filter(channel="marketplace"), (month - 1).first_day
    ends = marketplaces.filter(gap=MISSING).select(
        "source", doubted_until=pl.col("month").dt.month_end() + timedelta(days=matching.days_after)
    )
    if marketplaces["month"].min() == first:
        # In its second month, the slowest invoices are still for orders from before its data.
        pairs = orders.join(ordered, left_on=MATCH, right_on=ORDER, suffix="_of_order")
        delay = (pl.col("order_date") - pl.col("order_date_of_order")).quantile(1 - EDGE_SHARE)
        ends = ends.vstack(
            pairs.select(source="matched_source", doubted_until=first + delay - timedelta(days=1))
        )
    return ends.group_by("source").max().filter(pl.col("doubted_until") >= month.first_day)


def doubted_pairs(outside: pl.DataFrame, gaps: pl.DataFrame, trade: pl.DataFrame) -> pl.DataFrame:
    """Until when a supplier's invoices to a company may be for orders in a gap.

    They may not if they dwarf what it usually sells there, both in all and to that company.
    """
    sold = trade.filter(pl.col("source").is_in(gaps["source"].to_list()))
    sold = sold.with_columns(pl.col("source", *PAIR).cast(pl.String), pl.col("spend").cast(pl.Float64))
    invoiced = outside.group_by(PAIR).agg(pl.col("total").cast(pl.Float64).clip(0).sum())
    doubts = (
        invoiced.with_columns(pl.sum("total").over(key))
        .join(sold.group_by("source", *key).agg(usual=pl.sum("spend") / pl.n_unique("month")), on=key)
        .filter(pl.col("usual") > UNMATCHED_SHARE * pl.col("total"))
        for key in (("supplier_id",), PAIR)
    )
    return pl.concat(doubts).join(gaps, on="source").group_by(PAIR).agg(pl.max("doubted_until"))
