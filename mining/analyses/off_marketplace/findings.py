"""Who goes round the marketplace, and which suppliers are paid outside it."""

from collections.abc import Iterator

import polars as pl

from ....schemas.finding import Finder, Finding, figures, largest_first, orders_where
from ....schemas.month import Month
from ....schemas.step import Read
from . import tables

# For each reason: the kind, who can act on it, and what to say of them.
_KINDS = {
    tables.BYPASSED: (
        "bypassed",
        "company",
        "went round the marketplace for {amount:money} of items sold there",
    ),
    tables.NOT_USED: (
        "not_using_marketplace",
        "company",
        "does not use the marketplace, yet paid its suppliers {amount:money}",
    ),
    tables.NEVER_THERE: (
        "not_on_marketplace",
        "supplier",
        "has never been on the marketplace, and invoiced {amount:money}",
    ),
    tables.NOT_SOLD: (
        "not_in_catalogue",
        "supplier",
        "invoiced {amount:money} for items that it has not sold on the marketplace",
    ),
    tables.ITEMS_UNKNOWN: (
        "paid_outside",
        "supplier",
        "is on the marketplace, but invoiced {amount:money} outside it",
    ),
}


def _outside(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    months = rows["month"].unique().sort()
    for reason, (kind, entity, words) in _KINDS.items():
        totals = (
            rows.filter(reason=reason)
            .group_by(f"{entity}_id")
            .agg(pl.col("spend").sum(), now=pl.col("spend").filter(month=month.first_day).sum())
        )
        for row in largest_first(totals.filter(pl.col("now") > 0), "spend"):
            latest = " in {months:count:month}, {now:money} of it" * (row["now"] != row["amount"])
            yield Finding(
                kind,
                f"{{{entity}_id:{entity}}} {words}{latest} this month.",
                row["amount"],
                {"months": len(months), "now": row["now"], "reason": reason},
                first_month=Month.of(months[0]),
                **figures(row, f"{entity}_id"),
            )


_ORDERS = {
    kind: orders_where(
        f"o.{entity}_id = f.{entity}_id AND o.reason = (f.figures->>'reason')",
        tables.OFF_MARKETPLACE_ORDERS.name,
    )
    for kind, entity, _ in _KINDS.values()
}
FINDERS = [Finder(Read(tables.OFF_MARKETPLACE, months=12), _outside, _ORDERS)]
