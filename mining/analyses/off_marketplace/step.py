"""Question 1: what is bought outside the marketplace, and why?"""

from collections.abc import Mapping

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.matching import MatchingSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.core import ITEMS, ORDERS
from ....schemas.tables.features import MISSING, SOURCE_MONTHS, TRADE
from ....schemas.tables.items import ITEM_MONTHLY, LINES
from ....schemas.tables.suppliers import SUPPLIER_HISTORY
from ....schemas.wording import listed
from ..supplier_loss.gone import gone_suppliers
from ..supplier_loss.tables import SUPPLIER_STATUS
from . import tables
from .credits import reissued, with_credits_traced, with_invoice_month
from .gaps import absences_of, awaited_months, doubted_pairs
from .keys import AMOUNT, MATCH, ORDER, PAIR

CREDIT_MONTHS = 3
"""A credit's invoice is looked for in this many months, counting its own."""


@step(
    reads={
        "orders": Read(
            ORDERS,
            (
                *ORDER,
                "order_date",
                "company_id",
                "buyer_id",
                "supplier_id",
                "total",
                "is_activity",
                "is_spend",
                *AMOUNT,
                *MATCH,
            ),
            months=CREDIT_MONTHS,
            where="channel = 'outside' AND (is_spend OR matched_order_id IS NOT NULL)",
        ),
        "matched": Read(ORDERS, ("company_id",), months=12, where="matched_order_id IS NOT NULL", coded=True),
        "last_month": Read(ORDERS, (*ORDER, "order_date"), before=True, where="channel = 'marketplace'"),
        "earlier": Read(tables.OFF_MARKETPLACE_ORDERS, (*ORDER, "reason"), CREDIT_MONTHS - 1, before=True),
        "lines": Read(LINES, (*ORDER, "channel", "item_id", "amount")),
        "sold": Read(ITEM_MONTHLY, ("item_id",), months=12, where="on_marketplace"),
        "items": Read(ITEMS, ("item_id", "supplier_id", "description"), months=None),
        "suppliers": Read(SUPPLIER_HISTORY, ("supplier_id",)),
        "statuses": Read(SUPPLIER_STATUS, ("month", "supplier_id", "status"), months=12),
        "trade": Read(TRADE, ("month", "source", "channel", *PAIR, "lines", "spend"), months=12, coded=True),
        "coverage": Read(SOURCE_MONTHS, ("month", "source", "channel", "orders", "gap"), months=13),
    },
    writes=[tables.OFF_MARKETPLACE, tables.OFF_MARKETPLACE_ORDERS],
    settings=["matching", "last_months", "quiet_months"],
)
def off_marketplace(
    month: Month,
    matching: MatchingSettings,
    last_months: Mapping[str, Month],
    quiet_months: list[tuple[str, Month]],
    orders: pl.DataFrame,
    matched: pl.DataFrame,
    last_month: pl.DataFrame,
    earlier: pl.DataFrame,
    lines: pl.DataFrame,
    sold: pl.DataFrame,
    items: pl.DataFrame,
    suppliers: pl.DataFrame,
    statuses: pl.DataFrame,
    trade: pl.DataFrame,
    coverage: pl.DataFrame,
) -> Outputs:
    covering = coverage.filter(month=month.first_day)
    if covering["channel"].n_unique() < 2:
        return notes(
            {
                tables.OUTSIDE: (
                    "It takes two exports that both cover the month: marketplace orders, and invoices from outside."
                )
            }
        )
    coverage = coverage.vstack(awaited_months(coverage, month, last_months, quiet_months))
    missing = coverage.filter(gap=MISSING)
    undelivered = sorted(missing.filter(month=month.first_day, channel="outside")["source"])
    limits = [f"Orders of {listed(undelivered)} seem to be missing for {month}."] if undelivered else []
    ordered = trade.filter((pl.col("lines") > 0) | (pl.col("spend") > 0), channel="marketplace")
    users, sellers = (ordered[name].unique().cast(pl.String) for name in PAIR)
    supplier = pl.col("supplier_id")
    has_left = supplier.is_in(gone_suppliers(statuses).implode()) | ~supplier.is_in(sellers.implode())
    # Invoices are matched by company only where both sources name one.
    naming = orders.filter(pl.col("company_id") != UNKNOWN, (users != UNKNOWN).any())["source"].unique()
    # A marketplace without companies shows its users only by their invoices.
    users = pl.concat([users, matched["company_id"].unique().cast(pl.String)])
    orders = orders.join(reissued(orders), on=ORDER, how="anti")
    current = orders.filter("is_spend", pl.col("order_date") >= month.first_day)
    absences = absences_of(coverage, orders, last_month, month, matching)
    explained = (
        current.join(covering, on="source", how="semi")
        .join(doubted_pairs(current, absences, trade), on=PAIR, how="left")
        .join(suppliers.with_columns(has_left=has_left), on="supplier_id", how="left")
        .join(_availability(lines, sold, items), on=ORDER, how="left")
        .with_columns(spend="total", reason=_reason(users, naming, suppliers["supplier_id"]))
    )
    older = trade.filter(pl.col("month") <= (month - CREDIT_MONTHS).first_day, channel="outside")
    reasons = pl.concat([earlier, explained.select(earlier.columns)])
    orders = orders.join(reasons, on=ORDER, how="left")
    explained = with_invoice_month(with_credits_traced(explained, orders, older), orders)
    totals = explained.group_by("company_id", "supplier_id", "reason").agg(
        pl.col("spend").sum(), orders=pl.col("is_activity").sum()
    )
    outputs = {tables.OFF_MARKETPLACE: totals, tables.OFF_MARKETPLACE_ORDERS: explained}
    if limits and explained.is_empty():
        return notes({tables.OUTSIDE: limits[0]})
    if "marketplace" in missing["channel"] and tables.ORDERS_MISSING in totals["reason"]:
        limits.append(
            "If the marketplace really had no orders in its gap, list that month in `quiet_months`. "
            "If it has closed, set its `last_month`."
        )
    if coverage.filter(month=(month - 1).first_day, channel="marketplace").is_empty():
        limits.append("This is the marketplace's first month, so invoices for earlier orders count too.")
    return outputs | notes({}, {tables.OUTSIDE: " ".join(limits)} if limits else {})


def _availability(lines: pl.DataFrame, sold: pl.DataFrame, items: pl.DataFrame) -> pl.DataFrame:
    """Whether most of each outside order's value is in items that its supplier has sold on the marketplace.

    The two systems may number items differently, so an equal description counts too.
    """
    is_sold = pl.col("item_id").is_in(sold["item_id"].implode())
    wording = pl.coalesce(pl.col("description").str.to_lowercase().str.replace_all(r"\W+", ""), "item_id")
    offered = (
        items.with_columns(is_sold=is_sold, wording=wording)
        .filter(pl.col("is_sold").any().over("supplier_id"))
        .select("item_id", is_sold=pl.col("is_sold").any().over("supplier_id", "wording"))
    )
    value = pl.col("amount").abs()
    return (
        lines.filter(channel="outside")
        .join(offered, on="item_id")
        .group_by(ORDER)
        .agg(is_available=pl.col("is_sold").any() & (2 * value.filter("is_sold").sum() >= value.sum()))
    )


def _reason(users: pl.Series, naming: pl.Series, sellers: pl.Series) -> pl.Expr:
    company, is_named = pl.col("company_id"), pl.col("source").is_in(naming.implode())
    lacks_company = is_named & (company == UNKNOWN)
    evidence = {
        # A marketplace export without suppliers cannot show that one is missing from it.
        tables.UNMATCHABLE: lacks_company | (pl.col("supplier_id") == UNKNOWN) | sellers.is_empty(),
        tables.NEVER_THERE: pl.col("has_left").is_null(),
        tables.LEFT: pl.col("has_left"),
        tables.NOT_USED: is_named & ~company.is_in(users.implode()),
        tables.ORDERS_MISSING: pl.col("order_date") <= pl.col("doubted_until"),
        tables.ITEMS_UNKNOWN: pl.col("is_available").is_null(),
        tables.NOT_SOLD: ~pl.col("is_available"),
        tables.BYPASSED: pl.col("is_available"),
    }
    return pl.coalesce(pl.when(holds).then(pl.lit(reason)) for reason, holds in evidence.items())
