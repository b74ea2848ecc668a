"""Who is segmented, and on what.

Every trait is a rate or a size. A count would grow while the window fills, and look like movement.
"""

from collections.abc import Iterable

import polars as pl

from ....schemas.month import Month
from ....schemas.step import Inputs, Read
from ....schemas.tables.columns import ALL_SOURCES, UNKNOWN
from ....schemas.tables.features import PANELS, SOURCE_MONTHS
from ...features.ages import months_since
from ...features.coverage import LACKING

WINDOW_MONTHS = 12
# Chance leaves these months empty one time in twenty, where this many orders were due in them.
QUIET_MONTHS, QUIET_ORDERS = 3, 3
TRAITS = {
    "monthly": ("spend_per_year", "orders_per_year", "order_size", "lines_per_order", "counterparties"),
    "total": ("spend_per_year", "orders_per_year", "order_size", "lines_per_order"),
}
_COLUMNS = (
    *("tenure_months", "orders_3m", "orders_12m", "spend_12m", "lines_12m", "typical_order_12m"),
    *("orders_total", "spend_total", "lines_total", "last_order_date"),
)
_IS_ACTIVE = f"source = '{ALL_SOURCES}' AND orders > 0"
PANEL_READS = {
    name: read
    for entity, panel in PANELS.items()
    for name, read in {
        entity: Read(panel, (f"{entity}_id", "source", *_COLUMNS)),
        f"{entity}_months": Read(panel, (f"{entity}_id", "counterparties"), WINDOW_MONTHS, where=_IS_ACTIVE),
    }.items()
} | {
    f"sources_{period}": Read(SOURCE_MONTHS, ("month", "source", "gap", "present"), months)
    for period, months in {"now": 1, "3m": QUIET_MONTHS, "12m": WINDOW_MONTHS, "total": None}.items()
}
"""Each entity's rows of the month and its active months in the window, and the sources' months in each period."""


def population_of(month: Month, panels: Inputs, entity: str, basis: str) -> pl.DataFrame:
    """Those with an order in the basis's period, in id order, from the PANEL_READS."""
    now, active = (
        panels[name].lazy().rename({f"{entity}_id": "entity_id"}) for name in (entity, f"{entity}_months")
    )
    now = now.with_columns(is_in_sight=_is_in_sight(panels))
    period = "total" if basis == "total" else "12m"
    seen = _months_seen(now, panels["sources_total"])
    lacking = _months_lacking(now, panels[f"sources_{period}"], period)
    lately = _months_lacking(now, panels["sources_3m"], period).rename({"lacking": "lacking_3m"})
    now = now.filter(source=ALL_SOURCES).join(seen, on="entity_id", how="left")
    # Not its own tenure, by which a newcomer's one order would be twelve a year.
    months = pl.min_horizontal(pl.max("tenure_months") + 1, "months_seen")
    months = months if basis == "total" else months.clip(upper_bound=WINDOW_MONTHS)
    now = now.join(lacking, on="entity_id", how="left").join(lately, on="entity_id", how="left")
    now = now.with_columns(
        months=(months - pl.col("lacking").fill_null(0)).clip(1),
        lately=QUIET_MONTHS - pl.col("lacking_3m").fill_null(0),
    )
    now = now.with_columns(is_quiet=_is_quiet(month, period))
    if basis == "total":
        rows = _traits(now, period, pl.col("spend_total") / pl.col("orders_total"))
    else:
        rows = _traits(now, period, pl.col("typical_order_12m"))
        rows = rows.join(active.group_by("entity_id").mean(), on="entity_id")
    return rows.sort("entity_id").collect()


def _months_seen(now: pl.LazyFrame, coverage: pl.DataFrame) -> pl.LazyFrame:
    """Before a member's first order and the start of its sources, months are unknown, not idle."""
    members = now.join(coverage.lazy().group_by("source").len(), on="source", how="left").group_by(
        "entity_id"
    )
    since_first = pl.max("tenure_months") + 1
    return members.agg(
        months_seen=pl.when(pl.col("len").count() > 0).then(pl.max_horizontal(pl.max("len"), since_first))
    )


def _months_lacking(now: pl.LazyFrame, coverage: pl.DataFrame, period: str) -> pl.LazyFrame:
    """The gaps in a member's sources, weighted by its orders in each."""
    gaps = coverage.lazy().group_by("source").agg(gaps=LACKING.sum())
    orders = pl.col(f"orders_{period}")
    own = now.filter(orders > 0).join(gaps, on="source").group_by("entity_id")
    return own.agg(lacking=(orders * pl.col("gaps")).sum() / orders.sum())


def _is_in_sight(panels: Inputs) -> pl.Expr:
    """Its last order is in a source that goes on. Only those have rows of their own."""
    if panels["sources_now"].height == panels["sources_total"]["source"].n_unique():
        return pl.lit(True)
    last = pl.col("last_order_date")
    return last.eq_missing(pl.when(pl.col("source") != ALL_SOURCES).then(last).max().over("entity_id"))


def usual_order(populations: Iterable[pl.DataFrame]) -> float | None:
    """The median of members' order sizes, weighted by their orders: one yardstick for every entity."""
    sizes = pl.concat(rows["order_size", "orders"] for rows in populations)
    sizes = sizes.filter(pl.col("order_size") > 0).sort("order_size")
    return next(iter(sizes.filter(2 * pl.col("orders").cum_sum() >= pl.sum("orders"))["order_size"]), None)


def with_ratios(population: pl.DataFrame, usual_order: float | None) -> pl.DataFrame:
    """Adds spend over the average member's, and order size over the usual order. Neither has a currency."""
    spend = pl.col("spend_per_year")
    return population.with_columns(
        spend_ratio=(spend / spend.mean()).fill_nan(None),
        size_ratio=pl.col("order_size") / pl.lit(usual_order, pl.Float64),
    )


def _traits(now: pl.LazyFrame, period: str, order_size: pl.Expr) -> pl.LazyFrame:
    orders, spend, months = pl.col(f"orders_{period}"), pl.col(f"spend_{period}"), pl.col("months")
    return now.filter(orders > 0, pl.col("entity_id") != UNKNOWN).select(
        "entity_id",
        "is_quiet",
        is_new=pl.col("tenure_months") == 0,
        orders=orders,
        spend=spend,
        orders_per_year=12 * orders / months,
        # Credits can outweigh orders.
        spend_per_year=12 * spend.cast(pl.Float64).clip(lower_bound=0) / months,
        order_size=order_size.cast(pl.Float64).clip(lower_bound=0),
        lines_per_order=pl.col(f"lines_{period}") / orders,
    )


def _is_quiet(month: Month, period: str) -> pl.Expr:
    """It has had no order `lately`, where its pace up to the last one would have given several."""
    silent = months_since("last_order_date", month)
    known = (pl.col("tenure_months") + 1).clip(upper_bound=None if period == "total" else WINDOW_MONTHS)
    due = pl.col("lately") * pl.col(f"orders_{period}") / (known - silent).clip(QUIET_MONTHS)
    return (pl.col("orders_3m") == 0) & pl.col("is_in_sight") & (due >= QUIET_ORDERS)
