"""Which orders and repeats the credits have cancelled."""

import polars as pl

from .likeness import ORDER, REFERENCE, SAME, with_references

_ACCOUNT = ("company_id", "supplier_id", "original_currency")
_BILL = (*_ACCOUNT, "bill")
_NO_BILL = pl.lit("")


def unrefunded(orders: pl.DataFrame) -> pl.DataFrame:
    """Each credit cancels the last equal order before it that still stands."""
    bought = orders.filter(pl.col("total") > 0)
    credits = _credits(orders)
    events = pl.concat([bought.join(credits, on=SAME, how="semi"), credits])
    standing = pl.when(pl.col("total") > 0).then(1).otherwise(-1).cum_sum()
    refunded = events.sort("order_date", pl.col("total") < 0, *ORDER).filter(
        (standing.cum_min(reverse=True) < standing).over(SAME)
    )
    return bought.join(refunded, on=ORDER, how="anti")


def uncredited(repeats: pl.DataFrame, orders: pl.DataFrame, invoiced: pl.DataFrame) -> pl.DataFrame:
    """A credit that names a known `bill` is for its repeats alone. Any other may put any repeat right."""
    credits = _credits(orders).join(repeats, on=_ACCOUNT, how="semi")
    if credits.is_empty():
        return repeats
    bought = pl.concat([orders, invoiced]).filter(pl.col("total") > 0).join(credits, on=_ACCOUNT, how="semi")
    bought, credits = (with_references(rows).with_columns(bill=REFERENCE) for rows in (bought, credits))
    credits = (
        credits.join(bought.select(*_BILL, is_named=True).unique(), on=_BILL, how="left")
        .join(bought.select(*SAME, refunds=True).unique(), on=SAME, how="left")
        .with_columns(pl.when("is_named").then("bill").otherwise(_NO_BILL))
    )
    for bill in (REFERENCE, pl.coalesce("earlier_stated", "earlier_number"), _NO_BILL):
        before = repeats.with_columns(bill=bill)
        repeats = _beyond(before, credits)
        # A credit serves only once.
        credits = credits.join(before.join(repeats, on=ORDER, how="anti"), on=_BILL, how="anti")
    return repeats.drop("bill")


def _beyond(repeats: pl.DataFrame, credits: pl.DataFrame) -> pl.DataFrame:
    """The repeats that the later credits of their `bill` do not come to.

    A credit that `refunds` no single order may be for several of them or, if it names their bill, for any part.
    """
    key, amount, credit = (*SAME, "bill"), pl.col("original_total"), pl.col("original_total_credit")
    sets = repeats.group_by(key).agg(since=pl.min("earlier_order_date"), orders=pl.len() + 1)
    may_fit = pl.col("refunds").is_null() & (credit <= pl.col("orders") * amount)
    credited = (
        sets.join(credits, on=_BILL, suffix="_credit")
        .filter(
            pl.col("order_date") >= pl.col("since"),
            (credit == amount) | (may_fit & ((credit % amount == 0) | (pl.col("bill") != _NO_BILL))),
        )
        .group_by(key)
        .agg(credited=credit.sum())
    )
    counted = repeats.join(credited, on=key, how="left", maintain_order="left")
    return counted.filter(amount.cum_sum().over(key) > pl.col("credited").fill_null(0)).drop("credited")


def _credits(orders: pl.DataFrame) -> pl.DataFrame:
    """Turned round, so that each is the `SAME` as an order that it cancels."""
    return orders.filter(pl.col("total") < 0).with_columns(-pl.col("original_total"))
