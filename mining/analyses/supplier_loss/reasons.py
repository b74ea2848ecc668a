"""What the orders suggest about a loss: the customers left, or another supplier took the trade over."""

import polars as pl

from ....schemas.month import Month
from ....schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from ...features.ages import months_since
from .tables import CUSTOMERS_LEFT, LOST, POSSIBLY_RENAMED, SHORT_LIVED, TAKEN_OVER

EVIDENCE_MONTHS = 12
MONTHS_BEFORE = 6
"""Trade since a supplier's last order is compared with this many months up to it."""
CUSTOMER_SILENCE_MONTHS = 3
SHORT_LIFE_DAYS = 90

# Trade is counted in order lines, which one huge order cannot swamp. It swings by chance all the same,
# so a successor has to pass all of these: the lost supplier's order days, the months traded before and after, and
# the rival's gain against the lost trade, its own earlier trade and any other rival's gain.
MIN_ORDER_DAYS = 10
MIN_MONTHS_BEFORE, MIN_MONTHS_AFTER = 4, 3
MIN_SHARE, MAX_SHARE = 0.5, 2.0
MIN_GROWTH = 1.5
MIN_LEAD = 2.0

_FINDINGS = ("loss_reason", "successor_id", "successor_share")
_AGE, _LAST_AGE, _LINES = pl.col("age"), pl.col("last_age"), pl.col("lines")
_BEFORE = _AGE.is_between(_LAST_AGE, _LAST_AGE + MONTHS_BEFORE - 1)
_AFTER = _AGE < _LAST_AGE


def with_reasons(month: Month, suppliers: pl.DataFrame, trade: pl.DataFrame) -> pl.DataFrame:
    """Evidence is weighed anew while the months before the last order are in view, and then kept."""
    suppliers = suppliers.with_columns(last_age=months_since("last_order_date", month))
    is_lost, in_view = pl.col("status") == LOST, _LAST_AGE + MONTHS_BEFORE <= EVIDENCE_MONTHS
    is_weighed = in_view | (pl.col("status_since") == month.first_day)
    lost = suppliers.filter(is_lost, is_weighed).select(
        pl.col("supplier_id").cast(pl.Categorical), "last_age", "order_days"
    )
    anywhere = (
        trade.lazy()
        .filter(_LINES > 0)
        .select("channel", "company_id", "supplier_id", "category", "lines", age=months_since("month", month))
        .collect()
    )
    trade = anywhere.filter(channel="marketplace").drop("channel")
    own = trade.join(lost, on="supplier_id")
    starts = suppliers.select(successor_id="supplier_id", successor_start="first_order_date")
    lifetime = (pl.col("last_order_date") - pl.col("first_order_date")).dt.total_days()
    reason = pl.coalesce(
        pl.when("customers_left").then(pl.lit(CUSTOMERS_LEFT)),
        pl.when(pl.col("successor_start") >= pl.col("last_order_date")).then(pl.lit(POSSIBLY_RENAMED)),
        pl.when(pl.col("successor_id").is_not_null()).then(pl.lit(TAKEN_OVER)),
        pl.when(lifetime < SHORT_LIFE_DAYS).then(pl.lit(SHORT_LIVED)),
    )
    departures = _departures(own, anywhere)
    successors = _successors(own.join(departures.filter("customers_left"), "supplier_id", how="anti"), trade)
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


def _departures(own: pl.DataFrame, trade: pl.DataFrame) -> pl.DataFrame:
    """Whether every company that bought from the supplier has itself stopped ordering."""
    silences = trade.group_by("company_id").agg(silence=_AGE.min())
    has_left = (pl.col("silence") >= CUSTOMER_SILENCE_MONTHS) & (pl.col("company_id") != UNKNOWN)
    return own.join(silences, on="company_id").group_by("supplier_id").agg(customers_left=has_left.all())


def _successors(own: pl.DataFrame, trade: pl.DataFrame) -> pl.DataFrame:
    """The one rival, if any, whose growth with the same companies and categories matches the lost trade."""
    gain, lost_rate = pl.col("gain"), pl.col("lost_rate")
    own = own.filter(_BEFORE, pl.col("order_days") >= MIN_ORDER_DAYS)
    lost = own.select("supplier_id", "last_age").unique()
    months = lost.join(trade.select("age").unique(), how="cross").group_by("supplier_id")
    lengths = months.agg(months_before=_BEFORE.sum(), months_after=_AFTER.sum())
    regulars = (
        own.group_by("supplier_id")
        .agg(lost_lines=_LINES.sum(), trading_months=_AGE.n_unique())
        .filter(pl.col("trading_months") >= MIN_MONTHS_BEFORE)
    )
    return (
        _rivals(own, trade)
        .join(regulars, on="supplier_id")
        .join(lengths, on="supplier_id")
        .with_columns(
            lost_rate=pl.col("lost_lines") / pl.col("months_before"),
            old_rate=pl.col("lines_before") / pl.col("months_before"),
            new_rate=pl.col("lines_after") / pl.col("months_after"),
        )
        .with_columns(gain=pl.col("new_rate") - pl.col("old_rate"))
        .sort("supplier_id", "gain", "successor_id", descending=True)
        .with_columns(runner_up=gain.shift(-1, fill_value=0).over("supplier_id"))
        .filter(
            pl.col("supplier_id").is_first_distinct(),
            (gain / lost_rate).is_between(MIN_SHARE, MAX_SHARE),
            pl.col("lost_lines_there") >= MIN_SHARE * pl.col("lost_lines"),
            gain >= MIN_LEAD * pl.col("runner_up"),
            pl.col("new_rate") >= MIN_GROWTH * pl.col("old_rate"),
            pl.col("trading_months_after") >= MIN_MONTHS_AFTER,
            pl.col("successor_id") != UNKNOWN,
        )
        .select("supplier_id", "successor_id", successor_share=(gain / lost_rate).clip(0, 1))
    )


def _rivals(own: pl.DataFrame, trade: pl.DataFrame) -> pl.DataFrame:
    """Others' lines before and after, where a lost supplier sold: with the same company in the same category."""
    markets = own.filter(pl.col("category") != UNCLASSIFIED, pl.col("company_id") != UNKNOWN)
    return (
        markets.group_by("supplier_id", "last_age", "company_id", "category")
        .agg(lost_there=_LINES.sum())
        .with_row_index("market")
        .join(trade.rename({"supplier_id": "successor_id"}), on=["company_id", "category"])
        .filter(pl.col("successor_id") != pl.col("supplier_id"))
        .group_by("supplier_id", "successor_id")
        .agg(
            lines_before=_LINES.filter(_BEFORE).sum(),
            lines_after=_LINES.filter(_AFTER).sum(),
            trading_months_after=_AGE.filter(_AFTER).n_unique(),
            lost_lines_there=pl.col("lost_there")
            .filter(pl.when(_AFTER).then("market").is_first_distinct() & _AFTER)
            .sum(),
        )
    )
