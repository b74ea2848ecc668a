"""Who goes round the marketplace, and which suppliers are paid outside it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from ....schemas.finding import (
    LIKELY,
    POSSIBLE,
    SURE,
    Finder,
    Finding,
    Kind,
    figures,
    largest_first,
    orders_where,
    unknown_as_null,
)
from ....schemas.month import Month
from ....schemas.step import Read
from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.core import COVERAGE
from ...features.ages import months_since
from ...features.coverage import months_alike
from ...findings.amounts import before_credits, in_a_year
from . import tables


class _Case(NamedTuple):
    kind: Kind
    entity: str
    """Who can act on it."""
    words: str
    confidence: float

    @property
    def other(self) -> str:
        return "supplier" if self.entity == "company" else "company"


def _case(name: str, entity: str, words: str, action: str, confidence: float) -> _Case:
    condition = f"o.{entity}_id = coalesce(f.{entity}_id, '{UNKNOWN}') AND o.reason = (f.figures->>'reason')"
    condition += " AND coalesce(o.invoice_month, o.month) >= f.first_month"
    orders = orders_where(condition, tables.OFF_MARKETPLACE_ORDERS.name)
    return _Case(Kind(name, "Invoiced outside the marketplace", action, orders), entity, words, confidence)


_CASES = {
    tables.BYPASSED: _case(
        "bypassed",
        "company",
        "went round the marketplace for {amount:money} of items sold there",
        "Ask the buyers why they order these items directly.",
        SURE,
    ),
    tables.NOT_USED: _case(
        "not_using_marketplace",
        "company",
        "does not use the marketplace, yet paid suppliers who sell there {amount:money}",
        "Get its buyers started on the marketplace.",
        SURE,
    ),
    tables.NEVER_THERE: _case(
        "not_on_marketplace",
        "supplier",
        "has never been on the marketplace, and invoiced {amount:money}",
        "Invite it to the marketplace, if what it sells can be put in a catalogue.",
        LIKELY,
    ),
    tables.NOT_SOLD: _case(
        "not_in_catalogue",
        "supplier",
        "invoiced {amount:money} for items that it has not sold on the marketplace",
        "Ask it to add those items to its catalogue.",
        LIKELY,
    ),
    tables.ITEMS_UNKNOWN: _case(
        "paid_outside",
        "supplier",
        "is on the marketplace, but invoiced {amount:money} outside it",
        "Look at the largest invoices: their lines do not say whether the marketplace sells the same.",
        POSSIBLE,
    ),
}
# In the marketplace's first month, these may be the invoices of orders from before its data.
_MAY_BE_ORDERED = (tables.BYPASSED, tables.NOT_SOLD, tables.ITEMS_UNKNOWN)
_SPENT = ("month", "company_id", "supplier_id", "reason", "spend")


def _outside(
    rows: pl.DataFrame, month: Month, coverage: pl.DataFrame, credits: pl.DataFrame
) -> Iterator[Finding]:
    if rows.is_empty():
        return
    # A month without outside spend counts too.
    since_oldest = month.since(Month.of(min(rows["month"].unique()))) + 1
    known = min(max(since_oldest, months_alike(coverage, month)), 12)
    after_first = month.since(Month.of(min(coverage.filter(channel="marketplace")["month"])))
    by_reason = rows.partition_by("reason", as_dict=True)
    for reason, case in _CASES.items():
        if (reason,) not in by_reason:
            continue
        months = min(known, max(after_first, 1)) if reason in _MAY_BE_ORDERED else known
        start = (month - (months - 1)).first_day
        spent = _by_invoice_month(by_reason[reason,], credits.filter(reason=reason))
        in_period = spent.filter(pl.col("invoice_month") >= start)
        doubted = rows.filter(
            pl.col("month") >= start, reason in _MAY_BE_ORDERED, reason=tables.ORDERS_MISSING
        )
        confidence = case.confidence if after_first or reason not in _MAY_BE_ORDERED else POSSIBLE
        for row in largest_first(_totals(case, in_period, doubted.lazy(), month), "spend"):
            yield _finding(case, row | {"months": months, "reason": reason}, month, confidence)


def _by_invoice_month(rows: pl.DataFrame, credits: pl.DataFrame) -> pl.LazyFrame:
    """Parts each month's spend by its `invoice_month`, so that a credit is left out with its invoice."""
    own = (
        part.lazy().select(*_SPENT, invoice_month="month")
        for part in (rows, credits.with_columns(-pl.col("spend")))
    )
    return pl.concat([*own, credits.lazy().select(*_SPENT, "invoice_month")])


def _totals(case: _Case, spent: pl.LazyFrame, doubted: pl.LazyFrame, month: Month) -> pl.DataFrame:
    """Of those who had such spend when it could last be judged. `in_doubted` is its part in doubted months."""
    own, spend, age = f"{case.entity}_id", pl.col("spend"), months_since("month", month)
    doubts = doubted.group_by(own, "month").agg(doubted=spend.sum())
    invoiced = spent.group_by(own, month="invoice_month").agg(invoiced=spend.sum())
    doubts = doubts.join(invoiced, on=(own, "month"), how="left")
    monthly = spent.group_by(own, "month").agg(spend.sum())
    monthly = monthly.join(doubts, on=(own, "month"), how="full", coalesce=True)
    is_doubted, latest = pl.col("doubted").is_not_null(), age.filter(spend > 0).min()
    current = monthly.group_by(own).agg(
        pl.sum("doubted"),
        now=spend.filter(age == 0).sum(),
        in_doubted=pl.col("invoiced").clip(0).sum(),
        doubted_months=is_doubted.sum(),
        is_current=(is_doubted & (age < latest)).sum() == latest,
    )
    totals = (
        spent.group_by(own, other_id=f"{case.other}_id")
        .agg(spend.sum())
        .sort(-spend, "other_id")
        .group_by(own)
        .agg(spend.sum(), largest=pl.first("other_id"), most=pl.first("spend"))
        .join(current.filter("is_current"), on=own)
    )
    return unknown_as_null(totals.collect(), own)


def _finding(case: _Case, row: dict[str, Any], month: Month, confidence: float) -> Finding:
    own, amount, months = f"{case.entity}_id", row["amount"], row["months"]
    now = " after credits, and {now:money}" if row["now"] > amount else ", {now:money} of it"
    when = " in {months:count:month}"
    if row["now"] > 0:
        when = f"{when}{now}" * (row["now"] != amount) + " this month"
    who = f"{{{own}:{case.entity}}}" if row[own] else "You"
    part = "All of it" if row["most"] == amount else "The largest part, {most:money},"
    way = "went to" if case.other == "supplier" else "was paid by"
    why = [f"{part} {way} {{largest:{case.other}}}{before_credits(row['most'], amount)}."]
    why, shown = why * (row["largest"] != UNKNOWN), figures(row, "now", "largest", "most", "months", "reason")
    at_stake = in_a_year(amount, months)
    if row["doubted"] > 0:
        why.append("Another {doubted:money} cannot be judged, since marketplace orders are missing.")
        shown |= figures(row, "doubted")
        at_stake = max(at_stake, in_a_year(amount - row["in_doubted"], months - row["doubted_months"]))
    return Finding(
        case.kind,
        f"{who} {case.words}{when}.",
        amount,
        shown,
        first_month=month - (months - 1),
        why=" ".join(why),
        confidence=confidence,
        at_stake=at_stake,
        # What goes round the marketplace is missing from it.
        stories=[("less", case.entity, row[own])] if row["reason"] == tables.BYPASSED and row[own] else (),
        **figures(row, own),
    )


FINDERS = [
    Finder(
        Read(tables.OFF_MARKETPLACE, months=12),
        _outside,
        [case.kind for case in _CASES.values()],
        {
            "coverage": Read(COVERAGE, months=13),
            "credits": Read(
                tables.OFF_MARKETPLACE_ORDERS, (*_SPENT, "invoice_month"), 12, where="invoice_month < month"
            ),
        },
    )
]
