"""Findings on how companies buy: outside the marketplace, from too many, too dear, twice, or in pieces."""

from collections.abc import Iterator

import polars as pl

from ....schemas.step import Read
from ....schemas.tables import off_marketplace as outside
from ....schemas.tables.columns import UNCLASSIFIED
from ....schemas.tables.consolidation import PRICE_VARIANCE, SUPPLIER_CONSOLIDATION
from ....schemas.tables.spend import LIKELY_DUPLICATES, SPLIT_ORDERS
from ....schemas.wording import counted, in_money
from .finding import Context, Finder, Finding

# A category is scattered when this many suppliers share its tail, and none dominates.
SCATTERED_SUPPLIERS, SCATTERED_HHI = 10, 2_500
# A company that repeats amounts at a supplier in this many months of a year books rooms or seats.
HABIT_MONTHS = 3
# Smaller gaps between prices are ordinary.
PRICE_GAP = 1.1

# For each reason: the kind, who can act on it, and what to say of them.
_OUTSIDE = {
    outside.BYPASSED: ("bypassed", "company_id", "{} went round the marketplace for {} of items sold there"),
    outside.NOT_USED: (
        "not_using_marketplace",
        "company_id",
        "{} does not use the marketplace, yet paid its suppliers {}",
    ),
    outside.NEVER_THERE: (
        "not_on_marketplace",
        "supplier_id",
        "{} has never been on the marketplace, and invoiced {}",
    ),
    outside.NOT_SOLD: (
        "not_in_catalogue",
        "supplier_id",
        "{} invoiced {} for items that it has not sold on the marketplace",
    ),
    outside.ITEMS_UNKNOWN: (
        "paid_outside",
        "supplier_id",
        "{} is on the marketplace, but invoiced {} outside it",
    ),
}


def _off_marketplace(rows: pl.DataFrame, context: Context) -> Iterator[Finding]:
    months = counted(rows["month"].n_unique(), "month")
    for reason, (kind, player, words) in _OUTSIDE.items():
        totals = (
            rows.filter(reason=reason)
            .group_by(player)
            .agg(pl.col("spend").sum(), now=pl.col("spend").filter(month=context.month.first_day).sum())
        )
        for row in context.largest(totals.filter(pl.col("now") > 0), "spend"):
            said = words.format("".join(context.players(row)), context.money(row["amount"]))
            latest = "" if row["now"] == row["amount"] else f" in {months}, {context.money(row['now'])} of it"
            yield Finding(kind, f"{said}{latest} this month.", row["amount"], **{player: row[player]})


def _consolidation(rows: pl.DataFrame, context: Context) -> Iterator[Finding]:
    for row in context.largest(rows, "saving"):
        company, target = context.players(row)[0], context.name("supplier", row["target_supplier_id"])
        sentence = (
            f"{company} could save {context.money(row['amount'])} a year on {row['category']} by buying from "
            f"{target} what it sells for less; it uses {counted(row['suppliers'], 'supplier')} for "
            f"{context.money(row['spend'])}."
        )
        yield Finding("saving", sentence, row["amount"], row["company_id"], about=(row["category"],))
    scattered = rows.filter(
        pl.col("saving").is_null(),
        pl.col("tail_suppliers") >= SCATTERED_SUPPLIERS,
        pl.col("hhi") < SCATTERED_HHI,
        pl.col("category") != UNCLASSIFIED,
    )
    for row in context.largest(scattered, "tail_spend"):
        sentence = (
            f"{context.players(row)[0]} bought {row['category']} from {row['suppliers']:,} suppliers in a year; the "
            f"{row['tail_suppliers']:,} smallest share only {context.money(row['amount'])} "
            f"of {context.money(row['spend'])}."
        )
        yield Finding("scattered", sentence, row["amount"], row["company_id"], about=(row["category"],))


def _prices(rows: pl.DataFrame, context: Context) -> Iterator[Finding]:
    dear = rows.filter(pl.col("price") > PRICE_GAP * pl.col("reference_price"))
    for row in context.largest(dear, "variance"):
        company, supplier = context.players(row)
        price, reference = (in_money(row[name], row["currency"]) for name in ("price", "reference_price"))
        sentence = (
            f"{company} paid {supplier} {price} each for “{row['description']}”, against {reference} "
            f"({row['reference']}): {context.money(row['amount'])} more this month."
        )
        about = (row["article"], row["unit"], row["currency"])
        yield Finding("price_gap", sentence, row["amount"], row["company_id"], row["supplier_id"], about)


def _duplicates(rows: pl.DataFrame, context: Context) -> Iterator[Finding]:
    is_rare = pl.col("month").n_unique().over("company_id", "supplier_id") < HABIT_MONTHS
    repeats = rows.filter(is_rare, month=context.month.first_day)
    pairs = repeats.group_by("company_id", "supplier_id").agg(pl.col("total").sum(), orders=pl.len())
    for row in context.largest(pairs, "total"):
        company, supplier = context.players(row)
        sentence = (
            f"{company} may have paid {supplier} {context.money(row['amount'])} twice: "
            f"{counted(row['orders'], 'order')} repeated the amount of another within days."
        )
        yield Finding("duplicate", sentence, row["amount"], row["company_id"], row["supplier_id"])


def _splits(rows: pl.DataFrame, context: Context) -> Iterator[Finding]:
    pairs = rows.group_by("company_id", "buyer_id", "supplier_id").agg(
        pl.col("total").sum(), orders=pl.col("order_ids").list.len().sum()
    )
    for row in context.largest(pairs, "total"):
        company, supplier = context.players(row)
        sentence = (
            f"{context.name('buyer', row['buyer_id'])} of {company} ordered {context.money(row['amount'])} from "
            f"{supplier} in {row['orders']} orders close together, each under the approval limit."
        )
        yield Finding(
            "split_order", sentence, row["amount"], row["company_id"], row["supplier_id"], (row["buyer_id"],)
        )


FINDERS = [
    Finder(Read(outside.OFF_MARKETPLACE, months=12), _off_marketplace),
    Finder(Read(SUPPLIER_CONSOLIDATION), _consolidation),
    Finder(Read(PRICE_VARIANCE), _prices),
    Finder(Read(LIKELY_DUPLICATES, ("month", "company_id", "supplier_id", "total"), months=12), _duplicates),
    Finder(Read(SPLIT_ORDERS), _splits),
]
