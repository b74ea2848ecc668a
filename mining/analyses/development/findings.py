"""Spend that grows, declines or leaves its usual range, and suppliers that are new, dominant or shared."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

import polars as pl

from ....schemas.finding import (
    IN_PERIOD,
    LIKELY,
    POSSIBLE,
    SURE,
    Finder,
    Finding,
    Kind,
    figures,
    largest_first,
    lines_where,
    orders_where,
)
from ....schemas.month import Month
from ....schemas.step import Read
from ....schemas.tables.columns import ALL_SOURCES
from ....schemas.tables.core import COVERAGE
from ....schemas.tables.features import SUPPLIER_MONTHLY
from ...findings.amounts import in_a_year
from .causes import NOTABLE_SHARE, Cause, Row
from .comparisons import STEADY_CHANCE, not_compared
from .tables import CHANGE_KEY, CHANGE_PARTS, DEPENDENCE, NEW, SPEND_CHANGES, USUAL, YEAR

# Eleven months of twelve.
SURE_CHANCE = 0.004
# The share of a supplier's spend that negotiation or a second source is assumed to move.
CONTESTABLE = Decimal("0.1")
# Small orders add up where this many buyers place this share of all orders, at this share of the mean size.
MANY_BUYERS, MANY_ORDERS, SMALL_ORDER = 20, 0.02, 0.5

_WHO = {"company": "Spend by {company_id:company}", "supplier": "Spend with {supplier_id:supplier}"}
_SHOWN = (
    "spend", "earlier_spend", "orders", "earlier_orders", "months_up", "months_down", "sources", "counterpart_id"
)  # fmt: skip
_RATES_ACTION = "Revisit the budget for the new exchange rate, or agree prices in your own currency."
_ITS = "o.supplier_id = f.supplier_id"


def _compared(is_subject: str, period: str) -> str:
    role = f"CASE WHEN {is_subject} THEN 'subject' ELSE 'comparison' END"
    in_sources = "json_contains(f.figures->'sources', to_json(o.source))"
    is_left_out = "json_contains(f.figures->'left_out', to_json(o.source || strftime(o.month, ' %Y-%m')))"
    return " UNION ALL ".join(
        orders_where(
            f"o.{entity}_id = f.{entity}_id AND {in_sources} AND {is_left_out} IS NOT true",
            role=role,
            period=period,
        )
        for entity in _WHO
    )


_MONTHS = _compared("o.month = f.month", IN_PERIOD)
_YEARS = _compared(IN_PERIOD, f"({IN_PERIOD} OR o.month + INTERVAL 1 YEAR BETWEEN f.first_month AND f.month)")
RISE = Kind(
    "rise",
    "The month's spend above the usual",
    "Check that the largest orders were meant.",
    _MONTHS,
    is_event=True,
)
FALL = Kind(
    "fall", "The month's spend below the usual", "Check that no orders are missing.", _MONTHS, is_event=True
)
GROWTH = Kind(
    "growth",
    "Spend above the same months a year before",
    "Ask whether the demand will last, and if so negotiate or tender for the larger volume.",
    _YEARS,
    internal_action="Ask whether the demand will last.",
)
DECLINE = Kind(
    "decline",
    "Spend below the same months a year before",
    "Check whether the need has shrunk or is met elsewhere, and revisit budgets and volume commitments.",
    _YEARS,
)
NEW_SUPPLIER = Kind(
    "new_supplier",
    "Spend with it since its first order",
    "Check that {supplier_id:supplier} was vetted and has agreed terms.",
    orders_where(_ITS),
)
SMALL_ORDERS = Kind(
    "small_orders",
    "Spend with the supplier in the period; not a saving",
    "Unless there is one, agree one account with {supplier_id:supplier}, with common prices and one invoice.",
    orders_where(_ITS),
    for_buyer=True,
)
DEPENDENT = Kind(
    "dependence",
    "Spend with the supplier where it dominates",
    "Check the terms with {supplier_id:supplier}, and line up a second source.",
    orders_where(f"{_ITS} AND (f.figures->>'scope') = 'all'")
    + " UNION ALL "
    + orders_where(f"{_ITS} AND o.company_id = f.company_id")
    + " UNION ALL "
    + lines_where(f"{_ITS} AND (f.figures->>'scope') = 'category' AND o.category = (f.figures->>'within')"),
    is_of_supplier=True,
)


def _changes(rows: pl.DataFrame, month: Month, parts: pl.DataFrame) -> Iterator[Finding]:
    parts_of = parts.sort("rank").rows_by_key(CHANGE_KEY, named=True)
    told = []
    for row in largest_first(rows, pl.col("change").abs()):
        cause = Cause(row, parts_of[tuple(row[name] for name in CHANGE_KEY)])
        # A rise that is spread over everything only repeats that the month's spend is up.
        is_bare = row["comparison"] == USUAL and row["change"] > 0 and not (cause.who or cause.what)
        # A large credit undoes an earlier month, and shows no lack of orders in this one.
        is_undoing = row["comparison"] == USUAL and 2 * (row["credits"] or 0) < row["change"] < 0
        if row["comparison"] == NEW or not (row["counterpart_id"] or is_bare or is_undoing):
            told.append((row, cause))
    of_suppliers = {
        (row["comparison"], _story(row, "supplier", row["entity_id"])): cause
        for row, cause in told
        if row["entity"] == "supplier"
    }
    for row, cause in told:
        stories, is_echo = [_story(row, row["entity"], row["entity_id"])], False
        if row["entity"] == "company" and cause.who:
            its_story = _story(row, "supplier", cause.who["part"])
            its_cause = of_suppliers.get((row["comparison"], its_story))
            # A company's change that is mostly with one supplier is told as that supplier's, if it has one.
            is_echo = bool(cause.mostly and its_cause)
            if cause.mostly or (its_cause and its_cause.mostly == row["entity_id"]):
                stories.insert(0 if is_echo else 1, its_story)
        yield replace(_change(row, cause, month), stories=stories, is_echo=is_echo)


def _story(row: Row, entity: str, own_id: str) -> tuple[str, ...]:
    """A system may give a company and a supplier the same id."""
    return ("more" if row["change"] > 0 else "less", entity, own_id)


def _change(row: Row, cause: Cause, month: Month) -> Finding:
    first, has_grown, why = Month.of(row["first_month"]), row["change"] > 0, cause.why
    months, more = month.since(first) + 1, {}
    if row["comparison"] == YEAR:
        kind, way, side = (GROWTH, "grew", "up") if has_grown else (DECLINE, "fell", "down")
        less_gaps = ", counting only months that can be compared" * bool(row["left_out"])
        template = (
            f"{_WHO[row['entity']]} {way} from {{earlier_spend:money}} to {{spend:money}} in the last {{months}} "
            f"months against a year before{less_gaps}, and was {side} in {{months_{side}}} of them."
        )
        confidence = (
            SURE if row["chance"] <= SURE_CHANCE else LIKELY if row["chance"] <= STEADY_CHANCE else POSSIBLE
        )
        # What is no longer spent cannot be saved again.
        at_stake = in_a_year(row["amount"] * (1 if has_grown else CONTESTABLE), months)
        if has_grown and row["silent_after"]:
            why += " It has had no spend after {silent_after}, so check that the trade goes on."
            confidence, more = POSSIBLE, {"silent_after": str(Month.of(row["silent_after"]))}
    elif row["comparison"] == USUAL:
        kind, side = (RISE, "above") if has_grown else (FALL, "below")
        template = (
            f"{_WHO[row['entity']]} was {{spend:money}} this month against a usual {{earlier_spend:money}}, "
            f"far {side} any of the months just before."
        )
        confidence, at_stake, first = LIKELY, None, Month.of(row["earlier_first"])
        if row["mean_spend"] != row["earlier_spend"]:
            season = "fewer" if row["earlier_spend"] < row["mean_spend"] else "more"
            why += f" Its mean was {{mean_spend:money}}; the usual allows for {season} orders all round."
            more = figures(row, "mean_spend")
    else:
        kind, confidence, at_stake = NEW_SUPPLIER, LIKELY, None
        template = (
            "{supplier_id:supplier} is new since {since} and already among the largest suppliers, "
            "with {amount:money} in {orders:count:order}."
        )
        if row["counterpart_id"]:
            why += " It follows {counterpart_id:supplier}, and may be the same supplier under another name."
            confidence, at_stake = POSSIBLE, row["amount"] * CONTESTABLE
    if (by_rates := (row["rate_effect"] or 0) / row["change"]) >= NOTABLE_SHARE:
        why += " Exchange rates account for {rate_effect:change} of the change."
        more |= figures(row, "rate_effect")
    if 2 * by_rates > 1:
        kind, confidence = replace(kind, action=_RATES_ACTION, internal_action=""), POSSIBLE
    if not row["has_all_sources"]:
        why += " Sources that do not cover both periods are left out."
    if row["left_out"]:
        why += f" {not_compared(row['left_out'])}"
        more |= figures(row, "left_out")
    return Finding(
        kind,
        template,
        row["amount"],
        figures(row, *_SHOWN)
        | cause.figures
        | more
        | {"months": months, "since": str(Month.of(row["first_month"]))},
        first_month=first,
        why=why.strip(),
        confidence=confidence,
        at_stake=at_stake,
        **{f"{row['entity']}_id": row["entity_id"]},
    )


_SCOPES = {
    "all": "all spend",
    "company": "the spend by {company_id:company}",
    "category": "the spend on {within}",
}


def _dependences(rows: pl.DataFrame, month: Month, changes: pl.DataFrame) -> Iterator[Finding]:
    waning = set(changes.filter(pl.col("change") < 0, entity="supplier")["entity_id"])
    # One for each supplier, where it has the most money.
    widest = rows.sort(-pl.col("spend"), "scope", "within").unique("supplier_id", keep="first")
    for row in largest_first(widest, "spend"):
        first = Month.of(row["first_month"])
        months, is_waning = month.since(first) + 1, row["supplier_id"] in waning
        yield Finding(
            DEPENDENT,
            f"{{supplier_id:supplier}} had {{share:percent}} of {_SCOPES[row['scope']]} in the last {{months}} "
            "months: {amount:money}.",
            row["amount"],
            figures(row, "scope", "within", "share", "second_supplier_id", "second_spend")
            | {"months": months},
            company_id=row["within"] if row["scope"] == "company" else None,
            supplier_id=row["supplier_id"],
            first_month=first,
            why="The largest other supplier, {second_supplier_id:supplier}, had {second_spend:money}."
            if row["second_supplier_id"]
            else "No other supplier is named there.",
            confidence=POSSIBLE if is_waning else LIKELY,
            at_stake=in_a_year(row["amount"] * CONTESTABLE, months),
            stories=[("less" if is_waning else "more", "supplier", row["supplier_id"])],
        )


def _small_orders(rows: pl.DataFrame, month: Month, months: pl.DataFrame) -> Iterator[Finding]:
    """Nobody sees such a supplier's whole account, so it is seldom negotiated."""
    spend, orders = pl.col("spend_12m").cast(pl.Float64), pl.col("orders_12m")
    shared = rows.filter(source=ALL_SOURCES).filter(
        pl.col("counterparties_12m") >= MANY_BUYERS,
        orders >= MANY_ORDERS * orders.sum(),
        spend / orders <= SMALL_ORDER * spend.sum() / orders.sum(),
    )
    for row in largest_first(shared, "spend_12m"):
        first = Month.of(min(months["month"]))
        length = month.since(first) + 1
        yield Finding(
            SMALL_ORDERS,
            "{buyers:,} buyers placed {orders:count:order} with {supplier_id:supplier} in the "
            "last {months:count:month}: {amount:money}.",
            row["amount"],
            {
                "buyers": row["counterparties_12m"],
                "orders": row["orders_12m"],
                "months": length,
                "mean": round(row["amount"] / row["orders_12m"], 2),
            },
            supplier_id=row["supplier_id"],
            first_month=first,
            why="They average {mean:money}, so their total is easily overlooked.",
            # The orders do not say whether there are common terms already.
            confidence=POSSIBLE,
            at_stake=in_a_year(row["amount"] * CONTESTABLE, length),
            stories=[("more", "supplier", row["supplier_id"])],
        )


_NOTABLE = Read(SPEND_CHANGES, where="is_notable")
FINDERS = [
    Finder(_NOTABLE, _changes, [RISE, FALL, GROWTH, DECLINE, NEW_SUPPLIER], {"parts": Read(CHANGE_PARTS)}),
    Finder(Read(DEPENDENCE), _dependences, [DEPENDENT], {"changes": _NOTABLE}),
    Finder(
        Read(SUPPLIER_MONTHLY, ("source", "supplier_id", "spend_12m", "orders_12m", "counterparties_12m")),
        _small_orders,
        [SMALL_ORDERS],
        {"months": Read(COVERAGE, ("month",), months=12)},
    ),
]
