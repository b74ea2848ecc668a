"""Suppliers that are lost, have moved off the marketplace, or are at risk."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import polars as pl

from ....schemas.finding import (
    LIKELY,
    POSSIBLE,
    SURE,
    Finder,
    Finding,
    Kind,
    figures,
    largest_first,
    orders_where,
)
from ....schemas.month import Month
from ....schemas.step import Read
from . import tables
from .tables import SUPPLIER_STATUS

# A loss is news for this many months.
NEWS_MONTHS = 3

_ITS_TRADE = orders_where("o.supplier_id = f.supplier_id AND o.channel = 'marketplace'")
_LAST_YEAR = "Its trade in the twelve months to its last order"
LOST = Kind(
    "supplier_lost",
    _LAST_YEAR,
    "Ask {supplier_id:supplier} why it stopped.",
    _ITS_TRADE,
    for_marketplace=True,
)
MOVED = Kind(
    "supplier_moved",
    _LAST_YEAR,
    "Ask {supplier_id:supplier} what would bring it back.",
    _ITS_TRADE,
    for_marketplace=True,
)
AT_RISK = Kind(
    "supplier_at_risk",
    f"{_LAST_YEAR}, times the risk",
    "Get in touch with {supplier_id:supplier}.",
    _ITS_TRADE,
    for_marketplace=True,
)


_SHOWN = (
    "last_order_date", "successor_id", "spend_at_stake", "loss_risk", "indicator_1", "longest_gap_days", "outside_spend"
)  # fmt: skip
_SILENCE, _LONGEST_GAP = pl.col("silent_days"), pl.col("longest_gap_days")


def _losses(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    is_news = (pl.col("status_since") > (month - NEWS_MONTHS).first_day) | (
        _SILENCE - _LONGEST_GAP <= NEWS_MONTHS * 30
    )
    # A supplier that has paused for longer before, came for one job, or trades on under another name, is no loss.
    lost = rows.filter(
        is_news,
        _SILENCE > _LONGEST_GAP,
        ~pl.col("loss_reason").fill_null("").is_in([tables.SHORT_LIVED, tables.POSSIBLY_RENAMED]),
        status=tables.LOST,
    )
    for row in largest_first(lost, "spend_at_stake"):
        why = "It had never paused for more than {longest_gap_days:.0f} days."
        if row["successor_id"]:
            why += " {successor_id:supplier} seems to have taken over."
        elif row["loss_reason"] == tables.CUSTOMERS_LEFT:
            why += " At the time, its customers stopped ordering from others too."
        # By chance, the last of n gaps is the longest once in n times.
        chance = 1 - 1 / row["order_days"]
        confidence = chance * (SURE if row["silent_days"] > 2 * row["longest_gap_days"] else LIKELY)
        # Later orders may be loaded already, so the sentence says how far it looked.
        words = (
            " had an order on {last_order_date} and no more by the end of "
            f"{month.in_words}, after {{amount:money}} in its last year."
        )
        yield _finding(LOST, row, words, why, confidence)
    for row in largest_first(rows.filter(status=tables.MOVED), "spend_at_stake"):
        words = " left the marketplace after {last_order_date}, with {amount:money} of yearly trade."
        why = "It has lately invoiced {outside_spend:money} outside it." * bool(row["outside_spend"])
        yield _finding(
            MOVED, row, words, why, SURE if row["silent_days"] > row["longest_gap_days"] else POSSIBLE
        )
    expected = (pl.col("spend_at_stake").cast(pl.Float64) * pl.col("loss_risk")).round(2)
    for row in largest_first(rows.filter(status=tables.AT_RISK), expected):
        words = ", worth {spend_at_stake:money} a year, has a {loss_risk:.0%} risk of falling silent."
        why = "The strongest sign: {indicator_1}." * bool(row["indicator_1"])
        yield _finding(AT_RISK, row, words, why, row["loss_risk"], at_stake=row["spend_at_stake"])


def _finding(
    kind: Kind, row: dict[str, Any], words: str, why: str, confidence: float, at_stake: Decimal | None = None
) -> Finding:
    return Finding(
        kind,
        "{supplier_id:supplier}" + words,
        row["amount"],
        figures(row, *_SHOWN),
        supplier_id=row["supplier_id"],
        first_month=Month.of(row["last_order_date"]) - 11,
        why=why,
        confidence=confidence,
        at_stake=at_stake,
        stories=[("less", "supplier", row["supplier_id"])],
    )


FINDERS = [Finder(Read(SUPPLIER_STATUS), _losses, [LOST, MOVED, AT_RISK])]
