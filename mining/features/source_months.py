"""Gaps: months that lie within a source's coverage, though much of their orders seem to be absent."""

from collections.abc import Mapping
from itertools import count, takewhile
from statistics import median
from typing import Any

import polars as pl

from ...schemas.month import LONG_WEEKEND_DAYS, Month
from ...schemas.settings.matching import MatchingSettings
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.columns import UNKNOWN
from ...schemas.tables.core import COVERAGE, MATCHED, ORDERS
from ...schemas.tables.features import CLOSED, MISSING, SOURCE_MONTHS, UNMATCHED

USUAL_MONTHS = 6
# With this many orders in a usual month, chance empties under one in a hundred.
REGULAR_ORDERS = 5
# The next export may hold a few late rows. They are bunched, whereas trade that has shrunk goes on all month.
STRAY_SHARE, STRAY_DAYS = 0.1, 7
# An export that was cut short has fewer orders on fewer days. Chance does not bunch as many as this.
CUT_SHARE, CUT_FROM_ORDERS = 2 / 3, 30
# An off-season may begin this much later than the year before.
SEASON_SHIFT_MONTHS = 1
# A source's days are read without its first and last orders, which may be misdated.
EDGE_SHARE = 0.1
# Invoices for a marketplace's absent orders hardly move an outside source that is over twenty times as large.
UNMATCHED_SHARE = 0.05

Row = dict[str, Any]


@step(
    reads={
        "orders": Read(
            ORDERS,
            ("source", "order_date", "supplier_id", "total", "is_spend", "not_spend_reason"),
            coded=True,
        ),
        "coverage": Read(COVERAGE),
        "earlier": Read(SOURCE_MONTHS, months=24, before=True),
    },
    writes=[SOURCE_MONTHS],
    settings=["last_months", "quiet_months", "matching"],
)
def source_months(
    month: Month,
    last_months: Mapping[str, Month],
    quiet_months: list[tuple[str, Month]],
    matching: MatchingSettings,
    orders: pl.DataFrame,
    coverage: pl.DataFrame,
    earlier: pl.DataFrame,
) -> Outputs:
    year = earlier.filter(pl.col("month") >= (month - 12).first_day)
    rows, past = coverage.to_dicts(), year.sort("month").rows_by_key("source", named=True)
    # A source that starts as another closes has the rest of the month.
    _, handed_over = _days(orders.filter(~pl.col("source").is_in(list(past))))
    for row in rows:
        source, before = row["source"], past.get(row["source"], [])
        row |= _figures(orders.filter(source=source), before)
        closes = last_months.get(source) == month
        is_replaced = closes and handed_over > row["last_day"]
        if (source, month) in quiet_months:
            row["gap"] = None
        elif closes and _is_early(max(row["last_day"], handed_over), before):
            row["gap"] = CLOSED
        else:
            is_missing = row["present"] < 1 and not (
                is_replaced or _is_off_season(row, month, earlier.filter(source=source))
            )
            row["gap"] = MISSING if is_missing else None
    usual = {source: _usual_spend(before) for source, before in past.items()}
    absent = sum(usual[row["source"]] for row in rows if row["gap"] and row["channel"] == "marketplace")
    lately = year.filter(pl.col("month").is_in([one.first_day for one in matching.reach(month)]))
    lacked = lately.filter(channel="marketplace", gap=MISSING)["source"].unique().sort()
    absent_lately = sum(usual[source] for source in lacked)
    for row in (row for row in rows if row["channel"] == "outside" and not row["gap"]):
        least, before = UNMATCHED_SHARE * usual.get(row["source"], 0), past.get(row["source"], [])
        has_older = _has_older_invoices(row, rows, earlier, orders)
        if has_older or absent > least or (absent_lately > least and _matches_less(row, before)):
            row["gap"] = UNMATCHED
    return {SOURCE_MONTHS: pl.DataFrame(rows, SOURCE_MONTHS.schema)}


def _has_older_invoices(row: Row, rows: list[Row], earlier: pl.DataFrame, orders: pl.DataFrame) -> bool:
    """Whether an outside source's month seems to have invoices for orders from before any marketplace's data."""
    markets = [own for own in rows if own["channel"] == "marketplace"]
    known = earlier.filter(channel="marketplace")["month"].unique()
    if not markets or len(known) > 1:
        return False
    own = orders.filter(source=row["source"])
    if known.is_empty():
        first_matched, _ = _days(own.filter(not_spend_reason=MATCHED))
        delay = first_matched - min(market["first_day"] for market in markets)
        is_slow = not _is_invoicing(row) or delay > LONG_WEEKEND_DAYS
    else:
        # Invoices that begin to match only in the second month take a month or more.
        first = earlier.filter(source=row["source"], month=known[0], gap=UNMATCHED).to_dicts()
        is_slow = _is_invoicing(row) and any(not _is_invoicing(then) for then in first)
    sold = orders.filter(pl.col("source").is_in([market["source"] for market in markets]))
    sellers = sold.filter(pl.col("supplier_id") != UNKNOWN).group_by("supplier_id").agg(sold=pl.sum("total"))
    invoiced = (
        own.filter("is_spend").group_by("supplier_id").agg(pl.sum("total")).join(sellers, on="supplier_id")
    )
    doubted = invoiced.select(pl.min_horizontal("total", "sold").sum()).item()
    return is_slow and float(doubted) > UNMATCHED_SHARE * abs(float(row["spend"]))


def _is_invoicing(row: Row) -> bool:
    """More of its orders match the marketplace's than would by chance."""
    return row["matched"] > UNMATCHED_SHARE * row["orders"]


def _figures(orders: pl.DataFrame, before: list[Row]) -> Row:
    (first, last), usual = _days(orders), _usual_orders(before)
    has_strays = last - first < STRAY_DAYS and orders.height < STRAY_SHARE * usual
    days = (last - first) / usual_days if (usual_days := _usual_days(before)) else 1
    is_cut = usual >= CUT_FROM_ORDERS and orders.height < CUT_SHARE * usual and days < CUT_SHARE
    return {
        "orders": orders.height,
        "matched": orders.filter(not_spend_reason=MATCHED).height,
        "spend": orders.filter("is_spend")["total"].sum(),
        "first_day": first,
        "last_day": last,
        "present": 0 if has_strays else days if is_cut else 1,
    }


def _matches_less(row: Row, before: list[Row]) -> bool:
    """Whether more than a few of its unmatched orders would usually have been matched."""
    shares = [then["matched"] / then["orders"] for then in before if then["orders"] and not then["gap"]]
    if not shares:
        return any(then["gap"] == UNMATCHED for then in before)
    lacking = median(shares[-USUAL_MONTHS:]) * row["orders"] - row["matched"]
    return lacking > UNMATCHED_SHARE * (row["orders"] - row["matched"])


def _is_early(last_day: int, before: list[Row]) -> bool:
    usual = [then["last_day"] for then in before[-USUAL_MONTHS:]]
    return bool(usual) and last_day < median(usual) - LONG_WEEKEND_DAYS


def _is_off_season(row: Row, month: Month, earlier: pl.DataFrame) -> bool:
    """Whether it was as quiet a year before. Half a month then does not explain an empty one now.

    Nor does a long gap then, whose earlier months have since proved busy.
    """
    months = {Month.of(then["month"]): then for then in earlier.to_dicts()}
    if not (then := months.get(month - 12)):
        return False
    lacking = {own for own, figures in months.items() if figures["gap"] == MISSING}
    half = earlier.select(pl.col("orders").replace(0, None).mean() / 2).item() or 1
    busy = {own for own, figures in months.items() if figures["orders"] >= half}
    gap = takewhile(lacking.__contains__, (month - back for back in count(12)))
    was_quiet = not then["orders"] or not then["present"] or (then["present"] < 1 and row["present"] > 0)
    return was_quiet and sum(own + 12 in busy for own in gap) <= SEASON_SHIFT_MONTHS


def _days(orders: pl.DataFrame) -> tuple[int, int]:
    """The days of the month on which the orders begin and end, or zeros."""
    days = orders["order_date"].dt.day()
    return int(days.quantile(EDGE_SHARE) or 0), int(days.quantile(1 - EDGE_SHARE) or 0)


def _usual_orders(before: list[Row]) -> float:
    """Zero for a source that may well have none. Those before a gap still hold, however long it lasts."""
    orders = [row["orders"] for row in before]
    while orders and not orders[-1] and not before[len(orders) - 1]["present"]:
        orders.pop()
    if not orders:
        return 0
    usual = median(orders[-USUAL_MONTHS:])
    is_unbroken = len(orders) >= USUAL_MONTHS and all(orders)
    return usual if usual >= REGULAR_ORDERS or is_unbroken else 0


def _usual_days(before: list[Row]) -> float:
    """Zero for a source whose orders come in bunches."""
    days = [then["last_day"] - then["first_day"] for then in before[-USUAL_MONTHS:] if then["present"] == 1]
    return median(days) if days and min(days) >= 2 * STRAY_DAYS else 0


def _usual_spend(before: list[Row]) -> float:
    return max(0, float(median([then["spend"] for then in before if then["spend"]] or [0])))
