"""Gaps: months that lie within a source's coverage, though much of their orders seem to be absent."""

from collections.abc import Mapping
from statistics import median
from typing import Any

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.core import COVERAGE, ORDERS
from ...schemas.tables.features import CLOSED, MISSING, SOURCE_MONTHS, TRADE, UNMATCHED

USUAL_MONTHS = 6
# With this many orders in a usual month, chance empties under one in a hundred.
REGULAR_ORDERS = 5
# The next export may hold a few late rows. They are bunched, whereas trade that has shrunk goes on all month.
STRAY_SHARE, STRAY_DAYS = 0.1, 7
# A source's days are read without its first and last orders, which may be misdated.
EDGE_SHARE = 0.1
LONG_WEEKEND_DAYS = 4
# Invoices for a marketplace's absent orders hardly move an outside source that is over twenty times as large.
UNMATCHED_SHARE = 0.05

Row = dict[str, Any]


@step(
    reads={
        "orders": Read(ORDERS, ("source", "order_date"), coded=True),
        "trade": Read(TRADE, ("month", "source", "spend"), months=13, coded=True),
        "coverage": Read(COVERAGE),
        "earlier": Read(SOURCE_MONTHS, months=12, before=True),
    },
    writes=[SOURCE_MONTHS],
    settings=["last_months", "quiet_months"],
)
def source_months(
    month: Month,
    last_months: Mapping[str, Month],
    quiet_months: list[tuple[str, Month]],
    orders: pl.DataFrame,
    trade: pl.DataFrame,
    coverage: pl.DataFrame,
    earlier: pl.DataFrame,
) -> Outputs:
    rows, past = coverage.to_dicts(), earlier.sort("month").rows_by_key("source", named=True)
    for row in rows:
        before, own = past.get(row["source"], []), orders.filter(source=row["source"])
        first, last = _days(own)
        is_quiet = last - first < STRAY_DAYS and own.height < STRAY_SHARE * _usual_orders(before)
        is_season = any(
            then["is_quiet"] or not then["orders"]
            for then in before
            if then["month"] == (month - 12).first_day
        )
        gap = MISSING if is_quiet and not is_season else None
        if last_months.get(row["source"]) == month and before:
            # A source that starts as this one closes has the rest of the month.
            _, handed_over = _days(orders.filter(~pl.col("source").is_in(list(past))))
            usual = median(then["last_day"] for then in before[-USUAL_MONTHS:])
            gap = CLOSED if max(last, handed_over) < usual - LONG_WEEKEND_DAYS else gap
        if (row["source"], month) in quiet_months:
            gap = None
        row |= {"orders": own.height, "last_day": last, "is_quiet": is_quiet, "gap": gap}
    if lacking := [row["source"] for row in rows if row["gap"] and row["channel"] == "marketplace"]:
        absent = sum(_usual_spend(trade, source, month) for source in lacking)
        for row in rows:
            if row["channel"] == "outside" and not row["gap"]:
                is_moved = absent > UNMATCHED_SHARE * _usual_spend(trade, row["source"], month)
                row["gap"] = UNMATCHED if is_moved else None
    return {SOURCE_MONTHS: pl.DataFrame(rows, SOURCE_MONTHS.schema)}


def _days(orders: pl.DataFrame) -> tuple[int, int]:
    """The days of the month on which the orders begin and end, or zeros."""
    days = orders["order_date"].dt.day()
    return int(days.quantile(EDGE_SHARE) or 0), int(days.quantile(1 - EDGE_SHARE) or 0)


def _usual_orders(before: list[Row]) -> float:
    """Zero for a source that may well have none. Those before a gap still hold, however long it lasts."""
    orders = [row["orders"] for row in before]
    while orders and not orders[-1] and before[len(orders) - 1]["is_quiet"]:
        orders.pop()
    if not orders:
        return 0
    usual = median(orders[-USUAL_MONTHS:])
    is_unbroken = len(orders) >= USUAL_MONTHS and all(orders)
    return usual if usual >= REGULAR_ORDERS or is_unbroken else 0


def _usual_spend(trade: pl.DataFrame, source: str, month: Month) -> float:
    """In its months with any, of the twelve before."""
    own = trade.filter(pl.col("month") < month.first_day, source=source)
    return float(median(own.group_by("month").agg(pl.sum("spend"))["spend"].to_list() or [0]))
