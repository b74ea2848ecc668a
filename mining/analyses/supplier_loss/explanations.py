"""Each status in words, with the supplier's own figures."""

import polars as pl

from ....schemas.month import Month
from .tables import (
    ACTIVE,
    AT_RISK,
    CUSTOMERS_LEFT,
    LOST,
    MOVED,
    ONE_OFF,
    POSSIBLY_RENAMED,
    RETURNED,
    SEASONAL,
    SHORT_LIVED,
    TAKEN_OVER,
    TOO_NEW,
)

_REASONS = {
    CUSTOMERS_LEFT: "; every company that bought from it in its last year has stopped ordering altogether",
    TAKEN_OVER: "; another supplier has taken the trade over",
    POSSIBLY_RENAMED: "; another supplier has taken its place, and may be the same one under another name",
    SHORT_LIVED: "; all its orders fell within three months, as for one project or one season",
}


def explanation(month: Month, has_outside: bool) -> pl.Expr:
    """With one channel there is no need to name it, and it may be no marketplace."""
    order = pl.lit("marketplace order" if has_outside else "order")
    rhythm = pl.format("usually {} between orders", _days(pl.col("usual_gap_days")))
    # `silent_days` leaves out the gaps, so it may be less than the days that have passed.
    passed = (month.last_day - pl.col("last_order_date")).dt.total_days()
    gaps = (
        pl.when(passed > pl.col("silent_days"))
        .then(pl.lit(" outside gaps in the data"))
        .otherwise(pl.lit(""))
    )
    silence = pl.format("no {} for {}{}, with {}", order, _days(pl.col("silent_days")), gaps, rhythm)
    few = pl.format("ordered on only {}", _days(pl.col("order_days")))
    last = pl.format("last order on {}", "last_order_date")
    words = {
        ACTIVE: pl.format("{}; {}", last, rhythm),
        AT_RISK: pl.format(
            "ordered in {} of the last 12 months, yet a {}% risk of falling silent",
            "active_months_12m",
            (pl.col("loss_risk") * 100).round().cast(pl.Int64),
        ),
        LOST: silence + pl.col("loss_reason").replace_strict(_REASONS, default=""),
        MOVED: silence + "; still invoicing outside it when last seen",
        SEASONAL: pl.format(
            "ordered at the same time of year only, and has missed no season since its {}", last
        ),
        ONE_OFF: pl.format("{}; {}", few, last),
        RETURNED: pl.format("ordered again after being lost; {}", last),
        TOO_NEW: few + ", too few to judge",
    }
    return pl.coalesce(pl.when(pl.col("status") == status).then(text) for status, text in words.items())


def _days(number: pl.Expr) -> pl.Expr:
    whole = number.round().cast(pl.Int64)
    return pl.when(whole == 1).then(pl.lit("1 day")).otherwise(pl.format("{} days", whole))
