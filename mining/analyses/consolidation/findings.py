"""Savings, prices above their reference, and prices that have crept up."""

from collections.abc import Iterator
from datetime import date
from typing import Any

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
    unknown_as_null,
)
from ....schemas.month import Month
from ....schemas.step import Read
from ....schemas.table import Table
from ....schemas.tables.columns import UNKNOWN
from ...features.credits import CORRECTION_RATIO
from ...findings.amounts import in_a_year
from ..supplier_loss.tables import LOST, SUPPLIER_STATUS
from .prices import FIRST_DESCRIPTION, GOODS, GROUP, TELLING_PART
from .tables import (
    CONSOLIDATION_ITEMS,
    OWN_PRICE,
    OWN_REFERENCE,
    PRICE_CHANGES,
    PRICE_VARIANCE,
    SUPPLIER_CONSOLIDATION,
)

# Smaller gaps between prices, and smaller rises in a year, are ordinary.
PRICE_GAP, PRICE_RISE = 1.1, 1.05
UNCHANGED = 1.01
"""A rise has ended once the price is back at this many times last year's."""
MARKET_COMPANIES = 3
"""What this many pay this month, and none much less, is the market's new price."""
LEAST_SAVING = 0.02
"""A smaller share of what the articles cost is not worth a move."""
ONE_SOURCE = 0.4
"""The confidence in a low price that only one supplier has: it may be a transfer price, or on other terms."""

_LARGEST = ("description", "supplier_id", "price", "benchmark_price")
_PRICED = "o.is_activity AND o.price > 0"
_OF_ARTICLE = f"""
    o.supplier_id = coalesce(f.supplier_id, '{UNKNOWN}') AND o.article = (f.figures->>'article')
    AND o.unit = (f.figures->>'unit') AND o.currency = (f.figures->>'currency') AND o.price > 0"""


def _counted_in(table: Table, period: str) -> str:
    """Leaves out odd prices, and returns with what they undo, but not the credits that correct a price."""
    return f"""
    JOIN {table.name} c ON c.month = f.month AND c.company_id = o.company_id AND c.supplier_id = o.supplier_id
        AND c.article = o.article AND c.unit = o.unit AND c.currency = o.currency
    QUALIFY sum(o.quantity) OVER (PARTITION BY {period}, o.price) > 0
            AND o.price BETWEEN c.lowest_billed AND c.highest_billed
        OR o.quantity < 0 AND {CORRECTION_RATIO} * o.price
            <= min(o.price) FILTER (o.quantity > 0) OVER (PARTITION BY {period} ORDER BY o.order_date)"""


SAVING = Kind(
    "saving",
    "What the same quantities would cost less at current prices",
    "Move these articles to {target_supplier_id:supplier}, or ask the others to match its prices.",
    lines_where(
        f"""o.company_id = f.company_id AND o.buying_group = (f.figures->>'category') AND {_PRICED}""",
        "CASE WHEN o.supplier_id = (f.figures->>'target_supplier_id') THEN 'comparison' ELSE 'subject' END",
    )
    + f"""
    WHERE EXISTS (
        FROM {CONSOLIDATION_ITEMS.name} i
        WHERE i.month = f.month AND i.company_id = o.company_id AND i.category = o.buying_group
            AND i.article = o.article AND i.unit = o.unit AND i.currency = o.currency
            AND o.supplier_id IN (i.supplier_id, i.target_supplier_id) AND i.saving > 0)""",
)
DEAR = Kind(
    "price_gap",
    "Paid above the reference price this month",
    "Check the price against what was agreed, and ask for the reference price.",
    lines_where(f"o.company_id = coalesce(f.company_id, '{UNKNOWN}') AND {_OF_ARTICLE}")
    + _counted_in(PRICE_VARIANCE, "f.month, f.finding_id"),
)
CREEP = Kind(
    "price_creep",
    "Paid above last year's price, on this year's quantity",
    "Ask what justifies the rise, and get a competing quote.",
    lines_where(
        _OF_ARTICLE,
        "CASE WHEN o.month >= f.first_month THEN 'subject' ELSE 'comparison' END",
        f"({IN_PERIOD} OR o.month + INTERVAL 1 YEAR BETWEEN f.first_month AND f.month)",
    )
    + _counted_in(PRICE_CHANGES, "f.month, f.finding_id, o.company_id, o.month >= f.first_month"),
)


def _savings(
    rows: pl.DataFrame, month: Month, items: pl.DataFrame, statuses: pl.DataFrame
) -> Iterator[Finding]:
    saving, lost = pl.col("saving"), set(statuses["supplier_id"])
    evidence = (
        items.filter(saving > 0)
        .sort("saving", "supplier_id", *GOODS)
        .group_by(GROUP)
        .agg(
            pl.last(*_LARGEST),
            articles=pl.n_unique("article"),
            is_worthwhile=saving.sum() >= LEAST_SAVING * pl.sum("paid"),
            is_seconded=2 * saving.filter("has_second_source").sum() > saving.sum(),
            is_own=2 * saving.filter(pl.col("benchmark") == OWN_PRICE).sum() > saving.sum(),
        )
    )
    template = (
        "At current prices, {company_id:company} would pay {amount:money} less for {months:count:month} of "
        "{category} by buying {articles:count:article} from {target_supplier_id:supplier}."
    )
    for row in largest_first(rows.join(evidence.filter("is_worthwhile"), on=GROUP), "saving"):
        why = "The largest part is “{description}”, at" if row["articles"] > 1 else "“{description}” costs"
        why += " {price:money} from {dear_supplier_id:supplier} against {benchmark_price:money}."
        if not row["is_seconded"]:
            why += (
                " Most of the saving rests on prices that no other supplier comes near, so check the terms."
            )
        if is_lost := row["target_supplier_id"] in lost:
            why += " Nobody has ordered from {target_supplier_id:supplier} for months, so ask whether it still sells."
        months = _months(row["first_month"], month)
        shown = figures(
            row, "category", "target_supplier_id", "articles", "description", "price", "benchmark_price"
        )
        yield Finding(
            SAVING,
            template,
            row["amount"],
            shown | {"months": months, "dear_supplier_id": row["supplier_id"]},
            row["company_id"],
            about=(row["category"],),
            first_month=Month.of(row["first_month"]),
            why=why,
            confidence=(SURE if row["is_own"] else LIKELY)
            if row["is_seconded"] and not is_lost
            else ONE_SOURCE,
            at_stake=in_a_year(row["amount"], months),
        )


def _gaps(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    price = pl.col("price")
    is_low = price <= PRICE_GAP * price.min()
    is_general = is_low & (pl.col("company_id").filter(is_low).n_unique() >= MARKET_COMPANIES)
    is_dear = price > PRICE_GAP * pl.col("reference_price")
    dear = rows.filter(is_dear.any().over(GOODS)).filter(is_dear, ~is_general.over(GOODS))
    for row in largest_first(unknown_as_null(dear, "company_id", "supplier_id"), "variance"):
        payer = "{company_id:company}" if row["company_id"] else "You"
        paid = "paid {supplier_id:supplier}" if row["supplier_id"] else "paid"
        why = (
            "The reference is the average paid for {reference_quantity:,.10g} units in the months before."
            if row["reference"] == OWN_REFERENCE
            else "Other companies have lately bought {reference_quantity:,.10g} units at that average."
        )
        yield Finding(
            DEAR,
            f"{payer} {paid} "
            "{price:price} each for “{description}”, against {reference_price:price}: {amount:money} more this month.",
            row["amount"],
            _article(row, "price", "reference_price")
            | {"reference": row["reference"], "reference_quantity": float(row["reference_quantity"])},
            row["company_id"],
            row["supplier_id"],
            tuple(row[name] for name in GOODS),
            why=why,
            stories=[("price", row["article"])],
        )


def _creep(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    """Both prices are weighted by each company's quantity now, so a shift between companies is no rise."""
    quantity = pl.col("quantity")
    # An average that was low through one cheap lot, or another mix of variants, makes no rise.
    is_higher = pl.col("price") > pl.coalesce("earlier_top_price", "earlier_price")
    risen_until = pl.when(pl.col("price_effect") > 0).then(pl.col("last_day").dt.month_start())
    is_latest = risen_until == risen_until.max()
    is_back = (pl.col("latest_price") <= UNCHANGED * pl.col("earlier_price")).fill_null(False)
    articles = rows.group_by("supplier_id", *GOODS, "first_month").agg(
        FIRST_DESCRIPTION,
        pl.sum("quantity", "earlier_quantity", "price_effect", "quantity_effect"),
        *(
            ((pl.col(name) * quantity).sum() / quantity.sum()).alias(name)
            for name in ("price", "earlier_price")
        ),
        is_repeated=pl.col("is_repeated").any() | (pl.len() > 1),
        is_higher=2 * pl.col("price_effect").filter(is_higher).sum() > pl.sum("price_effect"),
        is_steady=(pl.col("lowest_price") > pl.col("earlier_price")).all(),
        has_ended=is_back.filter(is_latest).all()
        & (TELLING_PART * quantity.filter(is_latest).sum() >= quantity.sum()),
    )
    rise = pl.col("price").cast(pl.Float64) / pl.col("earlier_price").cast(pl.Float64)
    risen = articles.filter("is_repeated", "is_higher", rise >= PRICE_RISE).with_columns(rise=rise - 1)
    for row in largest_first(unknown_as_null(risen, "supplier_id"), "price_effect"):
        months = _months(row["first_month"], month)
        template = (
            "“{description}”"
            + (" from {supplier_id:supplier}" if row["supplier_id"] else "")
            + " cost {price:price} each over {months:count:month}, up {rise:percent} from "
            "{earlier_price:price} a year before: {amount:money} more."
        )
        why = (
            "That is price alone, for those who bought it in both periods. Their quantity went "
            "from {earlier_quantity:,.10g} to {quantity:,.10g}, which makes another {quantity_effect:change}."
            if row["quantity"] != row["earlier_quantity"]
            else "Those who bought it in both periods took the same quantity."
        )
        confidence, at_stake = SURE if row["is_steady"] else LIKELY, in_a_year(row["amount"], months)
        if row["has_ended"]:
            why += " The latest purchases were back at last year's price."
            confidence, at_stake = POSSIBLE, row["amount"]
        quantities = {name: float(row[name]) for name in ("quantity", "earlier_quantity")}
        yield Finding(
            CREEP,
            template,
            row["amount"],
            _article(row, "price", "earlier_price")
            | figures(row, "rise", "quantity_effect")
            | quantities
            | {"months": months},
            supplier_id=row["supplier_id"],
            about=tuple(row[name] for name in GOODS),
            first_month=Month.of(row["first_month"]),
            why=why,
            confidence=confidence,
            at_stake=at_stake,
            stories=[("price", row["article"])],
        )


def _months(first: date, month: Month) -> int:
    return month.since(Month.of(first)) + 1


def _article(row: dict[str, Any], *prices: str) -> dict[str, Any]:
    priced = {name: {"amount": row[name], "currency": row["currency"]} for name in prices}
    return figures(row, "description", *GOODS) | priced


_ITEMS = Read(
    CONSOLIDATION_ITEMS,
    (*GROUP, *GOODS, *_LARGEST, "saving", "paid", "has_second_source", "benchmark"),
)
_LOST = Read(SUPPLIER_STATUS, ("supplier_id",), where=f"status = '{LOST}'")
FINDERS = [
    Finder(
        Read(SUPPLIER_CONSOLIDATION),
        _savings,
        [SAVING],
        {"items": _ITEMS, "statuses": _LOST},
        is_largest_first=True,
    ),
    Finder(Read(PRICE_VARIANCE), _gaps, [DEAR], is_largest_first=True),
    Finder(Read(PRICE_CHANGES), _creep, [CREEP], is_largest_first=True),
]
