"""Savings, scattered categories and prices above their reference."""

from collections.abc import Iterator

import polars as pl

from ....schemas.finding import Finder, Finding, Kind, figures, largest_first, lines_where
from ....schemas.month import Month
from ....schemas.step import Read
from ....schemas.tables.columns import UNCLASSIFIED
from .tables import PRICE_VARIANCE, SUPPLIER_CONSOLIDATION

# A category is scattered when this many suppliers share its tail, and none dominates.
SCATTERED_SUPPLIERS, SCATTERED_HHI = 10, 2_500
# Smaller gaps between prices are ordinary.
PRICE_GAP = 1.1

_IN_CATEGORY = lines_where("o.company_id = f.company_id AND o.buying_group = (f.figures->>'category')")
_OF_ARTICLE = lines_where("""
    o.company_id = f.company_id AND o.supplier_id = f.supplier_id AND o.article = (f.figures->>'article')
    AND o.unit = (f.figures->>'unit') AND o.currency = (f.figures->>'currency') AND o.is_activity""")
SAVING = Kind(
    "saving",
    "What the purchases would have cost less",
    "Move these articles to {target_supplier_id:supplier}, or ask the others to match its prices.",
    _IN_CATEGORY,
)
SCATTERED = Kind(
    "scattered", "The spend with the smallest suppliers", "Name preferred suppliers for it.", _IN_CATEGORY
)
DEAR = Kind(
    "price_gap", "Paid above the reference price this month", "Ask for the reference price.", _OF_ARTICLE
)


def _consolidation(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    def finding(kind: Kind, template: str, row: dict) -> Finding:
        shown = figures(row, "category", "target_supplier_id", "suppliers", "tail_suppliers", "spend")
        return Finding(
            kind,
            template,
            row["amount"],
            shown,
            row["company_id"],
            about=(row["category"],),
            first_month=Month.of(row["first_month"]),
        )

    for row in largest_first(rows, "saving"):
        template = (
            "{company_id:company} could save {amount:money} a year on {category} by buying from "
            "{target_supplier_id:supplier} what it sells for less; it uses {suppliers:count:supplier} "
            "for {spend:money}."
        )
        yield finding(SAVING, template, row)
    scattered = rows.filter(
        pl.col("saving").is_null(),
        pl.col("tail_suppliers") >= SCATTERED_SUPPLIERS,
        pl.col("hhi") < SCATTERED_HHI,
        pl.col("category") != UNCLASSIFIED,
    )
    for row in largest_first(scattered, "tail_spend"):
        template = (
            "{company_id:company} bought {category} from {suppliers:,} suppliers in a year; the "
            "{tail_suppliers:,} smallest share only {amount:money} of {spend:money}."
        )
        yield finding(SCATTERED, template, row)


def _prices(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    template = (
        "{company_id:company} paid {supplier_id:supplier} {price:price} each for “{description}”, against "
        "{reference_price:price} ({reference}): {amount:money} more this month."
    )
    for row in largest_first(
        rows.filter(pl.col("price") > PRICE_GAP * pl.col("reference_price")), "variance"
    ):
        prices = {
            name: {"amount": row[name], "currency": row["currency"]} for name in ("price", "reference_price")
        }
        shown = figures(row, "description", "reference", "article", "unit", "currency") | prices
        about = (row["article"], row["unit"], row["currency"])
        yield Finding(DEAR, template, row["amount"], shown, row["company_id"], row["supplier_id"], about)


FINDERS = [
    Finder(Read(SUPPLIER_CONSOLIDATION), _consolidation, [SAVING, SCATTERED]),
    Finder(Read(PRICE_VARIANCE), _prices, [DEAR]),
]
