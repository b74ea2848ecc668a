"""The rules that give each supplier its status."""

from datetime import timedelta
from functools import cache

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.supplier_loss import SupplierLossSettings
from ...features.ages import months_since
from .tables import ACTIVE, AT_RISK, GONE, LOST, MOVED, ONE_OFF, RETURNED, SEASONAL, TOO_NEW

RETURNED_MONTHS = 3
"""How long a supplier that came back is shown as returned."""
MOVED_SILENCES = 2
"""A move lasts this many times `silence_days` without an invoice."""
LONGEST_SEASON = 9
"""In months. A shorter off-season hardly looks like a loss."""


def outside_trade(
    month: Month, history: pl.DataFrame, invoices: pl.DataFrame, settings: SupplierLossSettings
) -> pl.DataFrame:
    """Recent trade outside the marketplace that is too late to be the bill for an order on it."""
    lag = timedelta(days=settings.invoice_lag_days)
    return (
        invoices.filter(
            pl.col("channel") == "outside",
            pl.col("order_date") > month.last_day - timedelta(days=settings.silence_days),
        )
        .join(history.select("supplier_id", "last_order_date"), on="supplier_id")
        .filter(pl.col("order_date") > pl.col("last_order_date") + lag)
        .group_by("supplier_id")
        .agg(
            last_outside_date=pl.col("order_date").filter("is_activity").max(),
            outside_spend=pl.col("total").sum(),
        )
    )


def unseen_months(month: Month, coverage: pl.DataFrame) -> pl.DataFrame:
    """For each source, those of the last twelve months that it lacks, as bits like `calendar_months`."""
    year = (month - 11).through(month)
    unseen = [
        (
            source,
            sum(
                1 << (one.number - 1)
                for one in year
                if one.first_day > min(days) and one.first_day not in days
            ),
        )
        for source, days in coverage.group_by("source").agg("month").iter_rows()
    ]
    return pl.DataFrame(unseen, {"source": pl.String, "unseen_months": pl.Int64}, orient="row")


def with_status(
    month: Month, suppliers: pl.DataFrame, outside_is_covered: bool, settings: SupplierLossSettings
) -> pl.DataFrame:
    """Adds `status` and `status_since`. The first rule that fits decides."""
    silence, before = pl.col("silent_days"), pl.col("status_before")
    few_orders = pl.col("order_days") < settings.min_order_days
    quiet = silence > settings.silence_days
    gone = quiet & (silence > settings.gap_multiple * pl.col("usual_gap_days"))
    # Without this month's invoices, nothing says that a move has ended. Nor does a pause between quarterly ones.
    last_outside = pl.coalesce("last_outside_date", "last_outside_date_before")
    is_lately = last_outside > month.last_day - timedelta(days=MOVED_SILENCES * settings.silence_days)
    trades_outside = pl.col("last_outside_date").is_not_null() | (
        (before == MOVED) & (is_lately | (not outside_is_covered))
    )
    rules = {
        ONE_OFF: few_orders & quiet,
        TOO_NEW: few_orders,
        SEASONAL: _keeps_its_season(month, suppliers, settings),
        MOVED: gone & trades_outside,
        LOST: gone,
        RETURNED: before.is_in(GONE)
        | ((before == RETURNED) & (months_since("status_since_before", month) < RETURNED_MONTHS)),
        AT_RISK: (pl.col("loss_risk") >= settings.high_risk)
        & (pl.col("active_months_12m") >= settings.established_months),
        ACTIVE: pl.lit(True),
    }
    status = pl.col("status")
    return suppliers.with_columns(
        status=pl.coalesce(pl.when(fits).then(pl.lit(name)) for name, fits in rules.items())
    ).with_columns(
        pl.when(status == MOVED).then(last_outside),
        pl.when(status == MOVED).then("outside_spend"),
        status_since=pl.when(status == before).then("status_since_before").otherwise(month.first_day),
    )


def _keeps_its_season(month: Month, suppliers: pl.DataFrame, settings: SupplierLossSettings) -> pl.Expr:
    """Its orders fall in one season, of two years or more, and no season has since passed without one."""
    calendar = pl.col("calendar_months")
    ends = {bits: _season_end(bits, settings.season_months) for bits in suppliers["calendar_months"].unique()}
    end = calendar.replace_strict(ends, return_dtype=pl.Int32)
    length = calendar.bitwise_count_ones().cast(pl.Int32).clip(settings.season_months)
    rest_of_season = (end - pl.col("last_order_date").dt.month()) % 12
    silent_months = months_since("last_order_date", month)
    span = months_since("first_order_date", month) - silent_months
    # A stray order, a year before a run of them, is no earlier season: the pause exceeds the off-season.
    is_repeated = (span >= 12) & (pl.col("gap_lengths").list.max() <= 31 * (12 - length + 2))
    # A long season has room for a whole silence, so a stop shows before the season has passed.
    pause_start, pause_end = (
        pl.col("last_order_date").dt.month_start().dt.offset_by(pl.format("{}mo", rest_of_season + months))
        for months in (1, 13 - length)
    )
    paused = pl.min_horizontal(pause_end, (month + 1).first_day) - pause_start
    missed_days = pl.col("silent_days") - paused.dt.total_days().clip(0)
    # A season that fell wholly in a gap was not missed.
    was_unseen = (calendar & pl.col("unseen_months")) == calendar
    return (silent_months < rest_of_season + pl.when(was_unseen).then(24).otherwise(12)) & (
        pl.when(length > settings.season_months)
        .then(is_repeated & (missed_days <= settings.silence_days))
        .otherwise(span >= length)
    )


@cache
def _season_end(calendar_months: int, season_months: int) -> int | None:
    """The last month, 1 to 12, of a run that holds them all. It may span New Year.

    A run of more than `season_months` must have no empty month, as a few orders would fit one by chance.
    """
    months = [number for number in range(1, 13) if calendar_months >> (number - 1) & 1]
    length = max(season_months, min(len(months), LONGEST_SEASON))
    return next((end for end in months if all((end - other) % 12 < length for other in months)), None)
