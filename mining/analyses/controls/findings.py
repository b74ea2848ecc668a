"""Payments that may have been made twice, and purchases that may have been split."""

from collections.abc import Iterator
from typing import Any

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
from ....schemas.wording import listed
from .likeness import GENERATED_ID
from .tables import DOUBLED, GRADES, LIKELY_DUPLICATES, MEDIUM, SPLIT_ORDERS, STRONG, WEAK

# One buyer's two equal orders are as often two tickets, so only a reference makes a duplicate likely.
_CONFIDENCE = {STRONG: SURE, MEDIUM: 0.4, WEAK: POSSIBLE}
_IDS_SHOWN = 3

_SAME_PAIR = f"o.company_id = coalesce(f.company_id, '{UNKNOWN}') AND o.supplier_id = f.supplier_id"
_REPEATS = """(
    SELECT month, company_id, supplier_id, grade, source, order_id, 'subject' AS role FROM results.likely_duplicates
    UNION
    SELECT month, company_id, supplier_id, grade, earlier_source, earlier_order_id, 'comparison'
    FROM results.likely_duplicates
)"""
_PIECES = "(SELECT *, unnest(order_ids) AS order_id FROM results.split_orders)"
DUPLICATE = Kind(
    "duplicate",
    "What may have been paid a second time",
    "Compare the invoices, and ask {supplier_id:supplier} for a credit note if they are one.",
    orders_where(f"{_SAME_PAIR} AND o.grade = (f.figures->>'grade')", _REPEATS, role="o.role"),
    is_event=True,
)
DOUBLED_DAYS = Kind(
    "doubled_days",
    "What the second copies add to spend",
    "Check the export against the ledger. If it is at fault, load a corrected one; if not, reclaim the copies.",
    orders_where(f"o.source = (f.figures->>'source') AND o.grade = '{DOUBLED}'", _REPEATS, role="o.role"),
    is_event=True,
)
SPLIT = Kind(
    "split_order",
    "The orders' total",
    "Ask whether it was one purchase, which would have needed approval.",
    orders_where(f"{_SAME_PAIR} AND o.buyer_id = (f.figures->>'buyer_id')", _PIECES),
    is_event=True,
)


def _duplicates(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    """One for each company, supplier and grade, so that one confidence fits all its repeats."""
    place = pl.col("grade").cast(pl.Enum(GRADES)).to_physical()
    pairs = (
        rows.filter(pl.col("grade").is_in(list(_CONFIDENCE)))
        .sort(-pl.col("total"), "source", "order_id")
        .group_by("company_id", "supplier_id", "grade")
        .agg(
            pl.sum("total"),
            orders=pl.len(),
            order_ids="order_id",
            earlier_order_ids="earlier_order_id",
            dates=pl.col("order_date").unique().sort().cast(pl.String),
            has_ids=~pl.col("order_id").str.contains(GENERATED_ID).any(),
            days=(pl.col("order_date") - pl.col("earlier_order_date")).dt.total_days().max(),
            are_overlaps=pl.col("is_overlap").all(),
            buyers=pl.col("buyer_id").unique(),
            references_differ=pl.col("is_same_reference").eq_missing(False).all(),
            are_shared=pl.col("is_same_reference").eq_missing(True).all(),
            buyers_differ=pl.col("is_same_buyer").eq_missing(False).all(),
        )
        .with_columns(is_best=place == place.min().over("company_id", "supplier_id"))
    )
    for row in largest_first(unknown_as_null(pairs, "company_id"), "total"):
        payer = "{company_id:company}" if row["company_id"] else "You"
        shown = figures(row, "grade", "orders", "order_ids", "days") | {
            "repeats": listed(row["order_ids" if row["has_ids"] else "dates"], _IDS_SHOWN),
            "originals": listed(row["earlier_order_ids"], _IDS_SHOWN),
        }
        if row["grade"] == MEDIUM and len(row["buyers"]) == 1:
            shown["buyer_id"] = row["buyers"][0]
        # One of three equal payments is not paid twice.
        excess = "twice" if row["orders"] == 1 else "too much"
        yield Finding(
            DUPLICATE,
            f"{payer} may have paid {{supplier_id:supplier}} {{amount:money}} {excess}: "
            f"{_which(row)} {_when(row['days'])}.",
            row["amount"],
            shown,
            row["company_id"],
            row["supplier_id"],
            # The best keeps its id, and so its dismissal, whatever its grade.
            part="" if row["is_best"] else row["grade"],
            why=f"{_evidence(row)} No credit had cancelled the {'repeat' if row['orders'] == 1 else 'repeats'} "
            f"by the end of {month.in_words}.",
            confidence=_CONFIDENCE[row["grade"]],
        )


def _doubled_days(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    sources = (
        rows.filter(grade=DOUBLED)
        .group_by("source")
        .agg(
            pl.sum("total"),
            orders=pl.len(),
            suppliers=pl.n_unique("supplier_id"),
            days=pl.col("order_date").unique().sort().cast(pl.String),
        )
    )
    for row in largest_first(sources, "total"):
        yield Finding(
            DOUBLED_DAYS,
            "Most orders of {days} appear twice in the source {source}: {orders:,} copies add {amount:money} to spend.",
            row["amount"],
            figures(row, "source", "orders", "suppliers") | {"days": listed(row["days"])},
            about=(row["source"],),
            why="Each has the day, buyer, supplier and amount of another order. With {suppliers:,} suppliers at "
            "once, a fault in the export is likelier than double payments.",
            confidence=SURE,
        )


def _which(row: dict[str, Any]) -> str:
    """Orders without ids go by their dates."""
    if row["orders"] == 1:
        with_ids = "order {repeats} repeats the amount of order {originals}"
        return with_ids if row["has_ids"] else "an order of {repeats} repeats the amount of another"
    with_ids = "orders {repeats} repeat the amounts of orders {originals}"
    return with_ids if row["has_ids"] else "{orders:,} orders of {repeats} repeat the amounts of others"


def _when(days: int) -> str:
    return "within {days:count:day}" if days else "on the same day"


def _evidence(row: dict[str, Any]) -> str:
    if row["grade"] == STRONG:
        return "The invoice number or reference is the same."
    if row["grade"] == MEDIUM:
        who = "{buyer_id:buyer}" if len(row["buyers"]) == 1 else "The same buyer"
        return f"{who} placed both{' each time' * (row['orders'] > 1)}, and such repeats are not a habit."
    if row["are_overlaps"]:
        return "An earlier file holds the same, so the exports may only overlap."
    if row["are_shared"]:
        how = "evenly spaced" if row["days"] else "booked differently"
        return f"The reference is the same but they are {how}, so these may be parts of one invoice."
    if row["references_differ"]:
        return "The references differ, so these may be separate purchases."
    if row["buyers_differ"]:
        return "The buyers differ, so these may be separate purchases."
    return "Such repeats are not a habit, but the orders do not show that they are one purchase."


def _splits(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    deed = "ordered {amount:money} from {supplier_id:supplier} in {orders} orders, each within the approval limit."
    pairs = rows.group_by("company_id", "buyer_id", "supplier_id").agg(
        pl.sum("total"),
        orders=pl.col("order_ids").list.len().sum(),
        times=pl.len(),
        days=(pl.col("last_order_date") - pl.col("first_order_date")).dt.total_days().max(),
    )
    for row in largest_first(unknown_as_null(pairs, "company_id"), "total"):
        who = "{buyer_id:buyer} of {company_id:company}" if row["company_id"] else "{buyer_id:buyer}"
        # A buyer who passes the limit again and again at one supplier may simply buy a lot there.
        is_once = row["times"] == 1
        which = (
            "They were placed {when}, and together"
            if is_once
            else "{{times}} times, orders placed {when} together"
        )
        yield Finding(
            SPLIT,
            f"{who} {deed}",
            row["amount"],
            figures(row, "buyer_id", "orders", "times", "days"),
            row["company_id"],
            row["supplier_id"],
            (row["buyer_id"],),
            why=f"{which.format(when=_when(row['days']))} came to more than the limit.",
            confidence=LIKELY if is_once and not row["days"] else POSSIBLE,
        )


FINDERS = [
    Finder(Read(LIKELY_DUPLICATES), _duplicates, [DUPLICATE]),
    Finder(Read(LIKELY_DUPLICATES), _doubled_days, [DOUBLED_DAYS]),
    Finder(Read(SPLIT_ORDERS), _splits, [SPLIT]),
]
