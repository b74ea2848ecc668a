"""Findings on how players develop: lost, at risk, channelled, moving, or ready for something new."""

from collections.abc import Iterator

import polars as pl

from ....schemas.step import Read
from ....schemas.tables import supplier_status as loss
from ....schemas.tables.concentration import BUYER_CONCENTRATION
from ....schemas.tables.development import MOVERS
from ....schemas.tables.recommendations import RECOMMENDATIONS
from ....schemas.wording import counted
from .finding import Context, Finder, Finding

# A loss is news for this many months.
NEWS_MONTHS = 3
# Whoever orders in fewer months of the year has no usual level to leave.
REGULAR_MONTHS = 9
SUGGESTIONS = 3


def _supplier_losses(rows: pl.DataFrame, context: Context) -> Iterator[Finding]:
    recent = rows.filter(pl.col("status_since") > (context.month - NEWS_MONTHS).first_day)
    # A supplier that came for one job, or trades on under another name, is no loss.
    real = recent.filter(
        ~pl.col("loss_reason").fill_null("").is_in([loss.SHORT_LIVED, loss.POSSIBLY_RENAMED])
    )
    for row in context.largest(real.filter(status=loss.LOST), "spend_at_stake"):
        why = "; its customers have stopped ordering too" if row["loss_reason"] == loss.CUSTOMERS_LEFT else ""
        if row["successor_id"]:
            why = f"; {context.name('supplier', row['successor_id'])} seems to have taken over"
        sentence = (
            f"{context.players(row)[1]} has had no order since {row['last_order_date']}, after "
            f"{context.money(row['amount'])} in its last year{why}."
        )
        yield Finding("supplier_lost", sentence, row["amount"], supplier_id=row["supplier_id"])
    for row in context.largest(rows.filter(status=loss.MOVED), "spend_at_stake"):
        sentence = (
            f"{context.players(row)[1]} left the marketplace after {row['last_order_date']} with "
            f"{context.money(row['amount'])} of yearly trade, and still invoices outside it."
        )
        yield Finding("supplier_moved", sentence, row["amount"], supplier_id=row["supplier_id"])
    expected = (pl.col("spend_at_stake").cast(pl.Float64) * pl.col("loss_risk")).round(2)
    for row in context.largest(rows.filter(status=loss.AT_RISK), expected):
        sentence = (
            f"{context.players(row)[1]}, worth {context.money(row['spend_at_stake'])} a year, has a "
            f"{row['loss_risk']:.0%} risk of falling silent{f': {why}' if (why := row['indicator_1']) else ''}."
        )
        yield Finding("supplier_at_risk", sentence, row["amount"], supplier_id=row["supplier_id"])


def _channelled(rows: pl.DataFrame, context: Context) -> Iterator[Finding]:
    for row in context.largest(rows.filter("channelled"), "spend_3m"):
        sentence = (
            f"At {context.players(row)[0]}, {row['top_buyers']} buyers now place {row['top_share']:.0%} of the orders, "
            f"up from {row['top_share_before']:.0%}, while {counted(row['dormant_buyers'], 'colleague')} went quiet; "
            f"it spent {context.money(row['amount'])} in three months."
        )
        yield Finding("channelled", sentence, row["amount"], row["company_id"])


def _movers(rows: pl.DataFrame, context: Context) -> Iterator[Finding]:
    # A buyer's move shows in its company's.
    notable = rows.filter(
        "is_unusual", pl.col("entity") != "buyer", pl.col("active_months") >= REGULAR_MONTHS
    )
    # Where a company and a supplier trade only with each other, that is one move.
    once = notable.sort("entity", "rank").unique(["spend", "change"], keep="first")
    for row in context.largest(once, pl.col("change").abs()):
        name, kind = context.name(row["entity"], row["entity_id"]), "rise" if row["change"] > 0 else "fall"
        sentence = (
            f"Spend {'with' if row['entity'] == 'supplier' else 'by'} {name} was {context.money(row['spend'])} this "
            f"month against a usual {context.money(row['usual_spend'])}, far "
            f"{'above' if kind == 'rise' else 'below'} any month of the past year."
        )
        yield Finding(kind, sentence, row["amount"], **{f"{row['entity']}_id": row["entity_id"]})


def _suggestions(rows: pl.DataFrame, context: Context) -> Iterator[Finding]:
    """What buyers would spend on them is unknown, so these have no amount and come last."""
    firsts = rows.filter(rank=1).group_by("item_id").agg(pl.col("buyers").max(), lists=pl.len())
    for row in context.largest(firsts.filter(pl.col("lists") > 1), "lists")[:SUGGESTIONS]:
        sentence = (
            f"“{context.name('item', row['item_id'])}” is the first thing to show {row['lists']:,} buyers who have "
            f"never bought it; {row['buyers']:,} others have."
        )
        yield Finding("suggestion", sentence, None, about=(row["item_id"],))


FINDERS = [
    Finder(Read(loss.SUPPLIER_STATUS), _supplier_losses),
    Finder(Read(BUYER_CONCENTRATION), _channelled),
    Finder(Read(MOVERS), _movers),
    Finder(Read(RECOMMENDATIONS, ("rank", "item_id", "buyers")), _suggestions),
]
