"""Each supplier's whole marketplace history, kept as a summary that every month adds to."""

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.columns import UNKNOWN
from ...schemas.tables.core import ORDERS
from ...schemas.tables.features import SOURCE_MONTHS, TRADE, WITHOUT_GAP
from ...schemas.tables.suppliers import SUPPLIER_HISTORY

ON_MARKETPLACE = pl.col("channel") == "marketplace"
KNOWN_SUPPLIER = pl.col("supplier_id") != UNKNOWN


@step(
    reads={
        "orders": Read(ORDERS, ("source", "channel", "supplier_id", "order_date"), where="is_activity"),
        "trade": Read(TRADE, ("month", "channel", "supplier_id", "spend"), months=12, coded=True),
        "coverage": Read(SOURCE_MONTHS, ("source",), where=WITHOUT_GAP),
        "earlier": Read(SUPPLIER_HISTORY, before=True),
    },
    writes=[SUPPLIER_HISTORY],
)
def supplier_history(
    month: Month, orders: pl.DataFrame, trade: pl.DataFrame, coverage: pl.DataFrame, earlier: pl.DataFrame
) -> Outputs:
    days = (
        orders.filter(ON_MARKETPLACE, KNOWN_SUPPLIER)
        .group_by("supplier_id", "order_date")
        .agg(pl.col("source").min())
        .sort("supplier_id", "order_date")
    )
    this_month = days.group_by("supplier_id").agg(
        new_source=pl.col("source").last(),
        first=pl.col("order_date").first(),
        last=pl.col("order_date").last(),
        new_days=pl.len(),
    )
    ordered = pl.col("last").is_not_null()
    # A month that the supplier's source does not cover is unknown, so its silence does not grow.
    covered = pl.col("source").is_in(coverage["source"].to_list())
    return {
        SUPPLIER_HISTORY: earlier.join(this_month, on="supplier_id", how="full", coalesce=True)
        .join(_spend(month, trade), on="supplier_id", how="left")
        .select(
            "supplier_id",
            source=pl.coalesce("new_source", "source"),
            is_observed=ordered | covered,
            first_order_date=pl.coalesce("first_order_date", "first"),
            last_order_date=pl.coalesce("last", "last_order_date"),
            order_days=pl.sum_horizontal("order_days", "new_days"),
            silent_days=pl.when(ordered)
            .then((month.last_day - pl.col("last")).dt.total_days())
            .otherwise(pl.col("silent_days") + covered.cast(pl.Int64) * month.last_day.day),
            calendar_months=pl.col("calendar_months").fill_null(0)
            | ordered.cast(pl.Int64) * (1 << (month.number - 1)),
            spend_at_stake=pl.when(ordered)
            .then(pl.col("year_spend").fill_null(0))
            .otherwise(pl.col("spend_at_stake") + pl.col("month_spend").fill_null(0)),
        )
        .join(_gaps(days, earlier), on="supplier_id", how="left")
    }


def _spend(month: Month, trade: pl.DataFrame) -> pl.DataFrame:
    return (
        trade.filter(ON_MARKETPLACE)
        .group_by("supplier_id")
        .agg(
            year_spend=pl.col("spend").sum(),
            month_spend=pl.col("spend").filter(pl.col("month") == month.first_day).sum(),
        )
        .cast({"supplier_id": pl.String})
    )


def _gaps(days: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """A tally of gap lengths gives the exact median of all history, and hardly grows with it."""
    day = pl.col("order_date").dt.day().cast(pl.Int64)
    new = days.join(earlier.select("supplier_id", "silent_days"), on="supplier_id", how="left").select(
        "supplier_id",
        gap_lengths=pl.coalesce(
            day.diff().over("supplier_id", order_by="order_date"), pl.col("silent_days") + day
        ).cast(pl.Float64),
        gap_counts=1.0,
    )
    old = earlier.select(new.columns).drop_nulls().explode("gap_lengths", "gap_counts")
    length, times = pl.col("gap_lengths"), pl.col("gap_counts")
    reached, half = times.cum_sum(), times.sum() / 2
    median = (length.filter(reached >= half).min() + length.filter(reached > half).min()) / 2
    return (
        pl.concat([old, new.drop_nulls()])
        .group_by("supplier_id", "gap_lengths")
        .agg(times.sum())
        .sort("gap_lengths")
        .group_by("supplier_id")
        .agg(length, times, usual_gap_days=median)
    )
