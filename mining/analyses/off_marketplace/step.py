"""Question 1: what is bought outside the marketplace, and why?"""

from collections.abc import Mapping
from datetime import timedelta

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
from ...features.source_months import EDGE_SHARE, REGULAR_ORDERS, UNMATCHED_SHARE
from ..supplier_loss.gone import gone_suppliers
from ..supplier_loss.tables import SUPPLIER_STATUS
from . import tables

CREDIT_MONTHS = 3
"""A credit's invoice is looked for in this many months, counting its own."""

_ORDER, _MATCH = ("source", "order_id"), ("matched_source", "matched_order_id")
_PAIR = ("company_id", "supplier_id")
_AMOUNT = ("original_currency", "original_total")


@step(
    reads={
        "orders": Read(
            ORDERS,
            (
                *_ORDER,
                "order_date",
                "company_id",
                "buyer_id",
                "supplier_id",
                "total",
                "is_activity",
                "is_spend",
                *_AMOUNT,
                *_MATCH,
            ),
            months=CREDIT_MONTHS,
            where="channel = 'outside' AND (is_spend OR matched_order_id IS NOT NULL)",
        ),
        "matched": Read(ORDERS, ("company_id",), months=12, where="matched_order_id IS NOT NULL", coded=True),
        "last_month": Read(ORDERS, (*_ORDER, "order_date"), before=True, where="channel = 'marketplace'"),
        "earlier": Read(tables.OFF_MARKETPLACE_ORDERS, (*_ORDER, "reason"), CREDIT_MONTHS - 1, before=True),
        "lines": Read(LINES, (*_ORDER, "channel", "item_id", "amount")),
        "sold": Read(ITEM_MONTHLY, ("item_id",), months=12, where="on_marketplace"),
        "items": Read(ITEMS, ("item_id", "supplier_id", "description"), months=None),
        "suppliers": Read(SUPPLIER_HISTORY, ("supplier_id",)),
        "statuses": Read(SUPPLIER_STATUS, ("month", "supplier_id", "status"), months=12),
        "trade": Read(TRADE, ("month", "source", "channel", *_PAIR, "lines", "spend"), months=12, coded=True),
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
    coverage = coverage.vstack(_awaited(coverage, month, last_months, quiet_months))
    missing = coverage.filter(gap=MISSING)
    undelivered = sorted(missing.filter(month=month.first_day, channel="outside")["source"])
    limits = [f"Orders of {listed(undelivered)} seem to be missing for {month}."] if undelivered else []
    ordered = trade.filter((pl.col("lines") > 0) | (pl.col("spend") > 0), channel="marketplace")
    users, sellers = (ordered[name].unique().cast(pl.String) for name in _PAIR)
    supplier = pl.col("supplier_id")
    has_left = supplier.is_in(gone_suppliers(statuses).implode()) | ~supplier.is_in(sellers.implode())
    # Invoices are matched by company only where both sources name one.
    naming = orders.filter(pl.col("company_id") != UNKNOWN, (users != UNKNOWN).any())["source"].unique()
    # A marketplace without companies shows its users only by their invoices.
    users = pl.concat([users, matched["company_id"].unique().cast(pl.String)])
    orders = orders.join(_reissued(orders), on=_ORDER, how="anti")
    current = orders.filter("is_spend", pl.col("order_date") >= month.first_day)
    absences = _absences(coverage, orders, last_month, month, matching)
    explained = (
        current.join(covering, on="source", how="semi")
        .join(_doubted(current, absences, trade), on=_PAIR, how="left")
        .join(suppliers.with_columns(has_left=has_left), on="supplier_id", how="left")
        .join(_availability(lines, sold, items), on=_ORDER, how="left")
        .with_columns(spend="total", reason=_reason(users, naming, suppliers["supplier_id"]))
    )
    older = trade.filter(pl.col("month") <= (month - CREDIT_MONTHS).first_day, channel="outside")
    reasons = pl.concat([earlier, explained.select(earlier.columns)])
    orders = orders.join(reasons, on=_ORDER, how="left")
    explained = _with_invoice_month(_with_credits_traced(explained, orders, older), orders)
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


def _awaited(
    coverage: pl.DataFrame, month: Month, closed: Mapping[str, Month], quiet: list[tuple[str, Month]]
) -> pl.DataFrame:
    """This month as a gap, for each regular marketplace whose data stops before it though it has not closed."""
    ends = coverage.filter(channel="marketplace").group_by("source").agg(pl.max("month"), pl.median("orders"))
    gaps = [
        {"month": month.first_day, "source": source, "channel": "marketplace", "gap": MISSING}
        for source, last, orders in ends.iter_rows()
        if last < month.first_day
        and orders >= REGULAR_ORDERS
        and source not in closed
        and (source, month) not in quiet
    ]
    return pl.DataFrame(gaps, coverage.schema)


def _absences(
    coverage: pl.DataFrame,
    orders: pl.DataFrame,
    ordered: pl.DataFrame,
    month: Month,
    matching: MatchingSettings,
) -> pl.DataFrame:
    """For each marketplace, until when an invoice may be for an order that it lacks: `doubted_until`."""
    marketplaces, first = coverage.filter(channel="marketplace"), (month - 1).first_day
    ends = marketplaces.filter(gap=MISSING).select(
        "source", doubted_until=pl.col("month").dt.month_end() + timedelta(days=matching.days_after)
    )
    if marketplaces["month"].min() == first:
        # In its second month, the slowest invoices are still for orders from before its data.
        pairs = orders.join(ordered, left_on=_MATCH, right_on=_ORDER, suffix="_of_order")
        delay = (pl.col("order_date") - pl.col("order_date_of_order")).quantile(1 - EDGE_SHARE)
        ends = ends.vstack(
            pairs.select(source="matched_source", doubted_until=first + delay - timedelta(days=1))
        )
    return ends.group_by("source").max().filter(pl.col("doubted_until") >= month.first_day)


def _doubted(outside: pl.DataFrame, gaps: pl.DataFrame, trade: pl.DataFrame) -> pl.DataFrame:
    """Until when a supplier's invoices to a company may be for orders in a gap.

    They may not if they dwarf what it usually sells there, both in all and to that company.
    """
    sold = trade.filter(pl.col("source").is_in(gaps["source"].to_list()))
    sold = sold.with_columns(pl.col("source", *_PAIR).cast(pl.String), pl.col("spend").cast(pl.Float64))
    invoiced = outside.group_by(_PAIR).agg(pl.col("total").cast(pl.Float64).clip(0).sum())
    doubts = (
        invoiced.with_columns(pl.sum("total").over(key))
        .join(sold.group_by("source", *key).agg(usual=pl.sum("spend") / pl.n_unique("month")), on=key)
        .filter(pl.col("usual") > UNMATCHED_SHARE * pl.col("total"))
        for key in (("supplier_id",), _PAIR)
    )
    return pl.concat(doubts).join(gaps, on="source").group_by(_PAIR).agg(pl.max("doubted_until"))


def _with_credits_traced(explained: pl.DataFrame, orders: pl.DataFrame, older: pl.DataFrame) -> pl.DataFrame:
    """A credit takes the reason of the invoice that it undoes. One for a marketplace order is no outside trade.

    That invoice is one of the same amount, or else an outside one with the credit's own reason, or else the latest,
    outside ones first. A credit that exceeds all of them, but not the `older` outside trade, keeps its own reason.
    A day's credits that only the matched invoices can cover are for those.
    """
    total, is_spend = pl.col("total"), pl.col("is_spend")
    invoices = orders.filter(total > 0, pl.col("reason").is_not_null() | ~is_spend)
    invoices = invoices.sort("is_spend", "order_date", *_ORDER)
    whole = pl.when(is_spend).then(total).otherwise(total.sum().over("source", *_MATCH))
    sums = (
        invoices.with_columns(whole=whole)
        .group_by(_PAIR)
        .agg(
            wholes="whole",
            outside=total.filter(is_spend).sum(),
            matched=total.filter(~is_spend).sum(),
        )
    )
    before = older.group_by(_PAIR).agg(before=pl.sum("spend")).cast({pl.Categorical: pl.String})
    credits = explained.filter(total < 0).with_columns(-pl.col("total", "original_total"))
    credits = credits.join(sums, on=_PAIR).join(before, on=_PAIR, how="left")

    def by(*key: str) -> pl.DataFrame:
        undone = invoices.select(*key, undone="reason").unique(key, keep="last")
        return credits.join(undone, on=key).select(*_ORDER, reason="undone")

    equal = by(*_PAIR, *_AMOUNT)
    that_day, is_whole = total.sum().over(*_PAIR, "order_date"), total.is_in(pl.col("wholes"))
    outside = pl.max_horizontal("outside", pl.when(~is_whole).then("before"))
    # A matched invoice has no reason.
    traced = [
        credits.filter(total.is_between(pl.col("wholes").list.max(), "before", "right")).select(
            *_ORDER, "reason"
        ),
        equal,
        credits.join(equal, on=_ORDER, how="anti")
        .filter(that_day.is_between(outside, "matched", "right"))
        .select(*_ORDER, reason=pl.lit(None, pl.String)),
        by(*_PAIR, "reason"),
        by(*_PAIR),
    ]
    found = pl.concat(traced).unique(_ORDER, keep="first")
    return explained.update(found, on=_ORDER, include_nulls=True).drop_nulls("reason")


def _with_invoice_month(explained: pl.DataFrame, orders: pl.DataFrame) -> pl.DataFrame:
    """For a credit: the last month with an invoice of its amount, or else with enough invoiced before it."""
    key, total = (*_PAIR, "reason"), pl.col("total")
    credits = explained.filter(total < 0).with_columns(-pl.col("total", "original_total"))
    invoices = (
        orders.filter(total > 0)
        .join(credits, on=key, how="semi")
        .with_columns(invoice_month=pl.col("order_date").dt.month_start())
    )
    months = invoices.group_by(*key, "invoice_month").agg(invoiced=total.sum(), since=pl.min("order_date"))
    equal = credits.join(invoices.unique([*key, *_AMOUNT, "invoice_month"]), on=(*key, *_AMOUNT))
    enough = credits.join(months, on=key).filter(
        total <= pl.col("invoiced"), pl.col("since") <= pl.col("order_date")
    )
    found = pl.concat(rows.group_by(_ORDER).agg(pl.max("invoice_month")) for rows in (equal, enough))
    return explained.join(found.unique(_ORDER, keep="first"), on=_ORDER, how="left")


def _reissued(orders: pl.DataFrame) -> pl.DataFrame:
    """The invoices that take the place of a marketplace order's, which was credited in full."""
    alike, is_spend = (*_PAIR, "original_currency", pl.col("original_total").abs()), pl.col("is_spend")
    is_credit = pl.col("total") < 0
    rows = orders.filter((is_credit & is_spend).any().over(alike)).sort(
        "order_date", is_spend, ~is_credit, *_ORDER
    )
    follows = (~is_credit & ~is_spend).shift(2) & (is_credit & is_spend).shift()
    return rows.filter(is_spend, ~is_credit, follows.over(alike))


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
        .group_by(_ORDER)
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
