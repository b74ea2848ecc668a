"""Payments that may have been made twice, and purchases that may have been split."""

from collections.abc import Iterator

import polars as pl

from ....schemas.finding import Finder, Finding, Kind, figures, largest_first, orders_where
from ....schemas.month import Month
from ....schemas.step import Read
from .tables import LIKELY_DUPLICATES, SPLIT_ORDERS

# A company that repeats amounts at a supplier in this many months of a year books rooms or seats.
HABIT_MONTHS = 3

_SAME_PAIR = "o.company_id = f.company_id AND o.supplier_id = f.supplier_id"
_REPEATS = """(
    SELECT month, company_id, supplier_id, source, order_id, 'subject' AS role FROM results.likely_duplicates
    UNION ALL
    SELECT month, company_id, supplier_id, earlier_source, earlier_order_id, 'comparison' FROM results.likely_duplicates
)"""
_PIECES = "(SELECT *, unnest(order_ids) AS order_id FROM results.split_orders)"
DUPLICATE = Kind(
    "duplicate",
    "What may have been paid a second time",
    "Compare the invoices, and ask {supplier_id:supplier} for a credit note if they are one.",
    orders_where(_SAME_PAIR, _REPEATS, role="o.role"),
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
    template = (
        "{company_id:company} may have paid {supplier_id:supplier} {amount:money} twice: "
        "{orders:count:order} repeated the amount of another within days."
    )
    is_rare = pl.col("month").n_unique().over("company_id", "supplier_id") < HABIT_MONTHS
    repeats = rows.filter(is_rare, month=month.first_day)
    pairs = repeats.group_by("company_id", "supplier_id").agg(pl.col("total").sum(), orders=pl.len())
    for row in largest_first(pairs, "total"):
        yield Finding(
            DUPLICATE,
            template,
            row["amount"],
            figures(row, "orders"),
            row["company_id"],
            row["supplier_id"],
        )


def _splits(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    template = (
        "{buyer_id:buyer} of {company_id:company} ordered {amount:money} from {supplier_id:supplier} in "
        "{orders} orders close together, each under the approval limit."
    )
    pairs = rows.group_by("company_id", "buyer_id", "supplier_id").agg(
        pl.col("total").sum(), orders=pl.col("order_ids").list.len().sum()
    )
    for row in largest_first(pairs, "total"):
        who = (row["company_id"], row["supplier_id"], (row["buyer_id"],))
        yield Finding(SPLIT, template, row["amount"], figures(row, "buyer_id", "orders"), *who)


FINDERS = [
    Finder(
        Read(LIKELY_DUPLICATES, ("month", "company_id", "supplier_id", "total"), months=12),
        _duplicates,
        [DUPLICATE],
    ),
    Finder(Read(SPLIT_ORDERS), _splits, [SPLIT]),
]
