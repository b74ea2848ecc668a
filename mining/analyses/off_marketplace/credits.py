"""Which invoice each credit undoes."""

import polars as pl

from .keys import AMOUNT, MATCH, ORDER, PAIR


def with_credits_traced(explained: pl.DataFrame, orders: pl.DataFrame, older: pl.DataFrame) -> pl.DataFrame:
    """A credit takes the reason of the invoice that it undoes. One for a marketplace order is no outside trade.

    That invoice is one of the same amount, or else an outside one with the credit's own reason, or else the latest,
    outside ones first. A credit that exceeds all of them, but not the `older` outside trade, keeps its own reason.
    A day's credits that only the matched invoices can cover are for those.
    """
    total, is_spend = pl.col("total"), pl.col("is_spend")
    invoices = orders.filter(total > 0, pl.col("reason").is_not_null() | ~is_spend)
    invoices = invoices.sort("is_spend", "order_date", *ORDER)
    whole = pl.when(is_spend).then(total).otherwise(total.sum().over("source", *MATCH))
    sums = (
        invoices.with_columns(whole=whole)
        .group_by(PAIR)
        .agg(
            wholes="whole",
            outside=total.filter(is_spend).sum(),
            matched=total.filter(~is_spend).sum(),
        )
    )
    before = older.group_by(PAIR).agg(before=pl.sum("spend")).cast({pl.Categorical: pl.String})
    credits = explained.filter(total < 0).with_columns(-pl.col("total", "original_total"))
    credits = credits.join(sums, on=PAIR).join(before, on=PAIR, how="left")

    def by(*key: str) -> pl.DataFrame:
        undone = invoices.select(*key, undone="reason").unique(key, keep="last")
        return credits.join(undone, on=key).select(*ORDER, reason="undone")

    equal = by(*PAIR, *AMOUNT)
    that_day, is_whole = total.sum().over(*PAIR, "order_date"), total.is_in(pl.col("wholes"))
    outside = pl.max_horizontal("outside", pl.when(~is_whole).then("before"))
    # A matched invoice has no reason.
    traced = [
        credits.filter(total.is_between(pl.col("wholes").list.max(), "before", "right")).select(
            *ORDER, "reason"
        ),
        equal,
        credits.join(equal, on=ORDER, how="anti")
        .filter(that_day.is_between(outside, "matched", "right"))
        .select(*ORDER, reason=pl.lit(None, pl.String)),
        by(*PAIR, "reason"),
        by(*PAIR),
    ]
    found = pl.concat(traced).unique(ORDER, keep="first")
    return explained.update(found, on=ORDER, include_nulls=True).drop_nulls("reason")


def with_invoice_month(explained: pl.DataFrame, orders: pl.DataFrame) -> pl.DataFrame:
    """For a credit: the last month with an invoice of its amount, or else with enough invoiced before it."""
    key, total = (*PAIR, "reason"), pl.col("total")
    credits = explained.filter(total < 0).with_columns(-pl.col("total", "original_total"))
    invoices = (
        orders.filter(total > 0)
        .join(credits, on=key, how="semi")
        .with_columns(invoice_month=pl.col("order_date").dt.month_start())
    )
    months = invoices.group_by(*key, "invoice_month").agg(invoiced=total.sum(), since=pl.min("order_date"))
    equal = credits.join(invoices.unique([*key, *AMOUNT, "invoice_month"]), on=(*key, *AMOUNT))
    enough = credits.join(months, on=key).filter(
        total <= pl.col("invoiced"), pl.col("since") <= pl.col("order_date")
    )
    found = pl.concat(rows.group_by(ORDER).agg(pl.max("invoice_month")) for rows in (equal, enough))
    return explained.join(found.unique(ORDER, keep="first"), on=ORDER, how="left")


def reissued(orders: pl.DataFrame) -> pl.DataFrame:
    """The invoices that take the place of a marketplace order's, which was credited in full."""
    alike, is_spend = (*PAIR, "original_currency", pl.col("original_total").abs()), pl.col("is_spend")
    is_credit = pl.col("total") < 0
    rows = orders.filter((is_credit & is_spend).any().over(alike)).sort(
        "order_date", is_spend, ~is_credit, *ORDER
    )
    follows = (~is_credit & ~is_spend).shift(2) & (is_credit & is_spend).shift()
    return rows.filter(is_spend, ~is_credit, follows.over(alike))
