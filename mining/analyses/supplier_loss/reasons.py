"""What the orders suggest about a loss: the customers left, or another supplier took the trade over."""

import polars as pl

from ....schemas.month import Month
from ....schemas.tables.columns import UNKNOWN
from ...features.ages import months_since
from .successors import MONTHS_BEFORE, successors_of
from .tables import CUSTOMERS_LEFT, LOST, POSSIBLY_RENAMED, SHORT_LIVED, TAKEN_OVER

EVIDENCE_MONTHS = 12
CUSTOMER_SILENCE_MONTHS = 3
SHORT_LIFE_DAYS = 90

_FINDINGS = ("loss_reason", "successor_id", "successor_share")


def with_reasons(
    month: Month, suppliers: pl.DataFrame, trade: pl.DataFrame, customers: pl.DataFrame, names: pl.DataFrame
) -> pl.DataFrame:
    """Evidence is weighed anew while the months before the last order are in view, and then kept."""
    suppliers = suppliers.with_columns(last_age=months_since("last_order_date", month))
    is_lost, in_view = pl.col("status") == LOST, pl.col("last_age") + MONTHS_BEFORE <= EVIDENCE_MONTHS
    is_weighed = in_view | (pl.col("status_since") == month.first_day)
    lost = suppliers.filter(is_lost, is_weighed).select(
        pl.col("supplier_id").cast(pl.Categorical), "last_age", "order_days"
    )
    anywhere = (
        trade.lazy()
        .filter(pl.col("lines") > 0)
        .select(pl.exclude("month"), age=months_since("month", month))
        .collect()
    )
    trade = anywhere.filter(channel="marketplace").drop("channel")
    own = trade.join(lost, on="supplier_id")
    starts = suppliers.select(successor_id="supplier_id", successor_start="first_order_date")
    lifetime = (pl.col("last_order_date") - pl.col("first_order_date")).dt.total_days()
    is_new = pl.col("successor_start") >= pl.col("last_order_date")
    reason = pl.coalesce(
        pl.when("customers_left").then(pl.lit(CUSTOMERS_LEFT)),
        pl.when(pl.col("is_namesake") | is_new).then(pl.lit(POSSIBLY_RENAMED)),
        pl.when(pl.col("successor_id").is_not_null()).then(pl.lit(TAKEN_OVER)),
        pl.when(lifetime < SHORT_LIFE_DAYS).then(pl.lit(SHORT_LIVED)),
    )
    departures = _departures(month, customers.join(lost, on="supplier_id"), anywhere)
    own = own.join(departures.filter("customers_left"), "supplier_id", how="anti")
    successors = successors_of(own, trade, names)
    departures, successors = (rows.cast({pl.Categorical: pl.String}) for rows in (departures, successors))
    return (
        suppliers.join(departures, on="supplier_id", how="left")
        .join(successors.join(starts, on="successor_id", how="left"), on="supplier_id", how="left")
        .with_columns(loss_reason=reason)
        .with_columns(
            pl.when(is_lost & is_weighed).then(name).when(is_lost).then(f"{name}_before").alias(name)
            for name in _FINDINGS
        )
    )


def _departures(month: Month, customers: pl.DataFrame, trade: pl.DataFrame) -> pl.DataFrame:
    """Whether every company that bought from the supplier in its last year has itself stopped ordering."""
    in_last_year = months_since("month", month) < pl.col("last_age") + EVIDENCE_MONTHS
    is_in_view = pl.col("last_age") <= EVIDENCE_MONTHS
    customers = customers.filter(is_in_view, in_last_year, pl.col("lines") > 0, channel="marketplace")
    silences = trade.group_by("company_id").agg(silence=pl.min("age"))
    is_silent = pl.col("silence").fill_null(EVIDENCE_MONTHS) >= CUSTOMER_SILENCE_MONTHS
    has_left = is_silent & (pl.col("company_id") != UNKNOWN)
    customers = customers.join(silences, on="company_id", how="left")
    return customers.group_by("supplier_id").agg(customers_left=has_left.all())
