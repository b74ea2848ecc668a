"""Suppliers that are lost, have moved off the marketplace, or are at risk."""

from collections.abc import Iterator

import polars as pl

from ....schemas.finding import Finder, Finding, Kind, figures, largest_first, orders_where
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


def _losses(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    def finding(kind: Kind, template: str, row: dict) -> Finding:
        shown = figures(row, "last_order_date", "successor_id", "spend_at_stake", "loss_risk", "indicator_1")
        since = Month.of(row["last_order_date"]) - 11
        return Finding(
            kind,
            "{supplier_id:supplier}" + template,
            row["amount"],
            shown,
            supplier_id=row["supplier_id"],
            first_month=since,
        )

    recent = rows.filter(pl.col("status_since") > (month - NEWS_MONTHS).first_day, status=tables.LOST)
    # A supplier that came for one job, or trades on under another name, is no loss.
    real = recent.filter(
        ~pl.col("loss_reason").fill_null("").is_in([tables.SHORT_LIVED, tables.POSSIBLY_RENAMED])
    )
    for row in largest_first(real, "spend_at_stake"):
        why = "; its customers have stopped ordering too" * (row["loss_reason"] == tables.CUSTOMERS_LEFT)
        if row["successor_id"]:
            why = "; {successor_id:supplier} seems to have taken over"
        template = " has had no order since {last_order_date}, after {amount:money} in its last year"
        yield finding(LOST, f"{template}{why}.", row)
    for row in largest_first(rows.filter(status=tables.MOVED), "spend_at_stake"):
        template = " left the marketplace after {last_order_date} with {amount:money} of yearly trade"
        yield finding(MOVED, f"{template}, and still invoices outside it.", row)
    expected = (pl.col("spend_at_stake").cast(pl.Float64) * pl.col("loss_risk")).round(2)
    for row in largest_first(rows.filter(status=tables.AT_RISK), expected):
        template = ", worth {spend_at_stake:money} a year, has a {loss_risk:.0%} risk of falling silent"
        yield finding(AT_RISK, template + (": {indicator_1}." if row["indicator_1"] else "."), row)


FINDERS = [Finder(Read(SUPPLIER_STATUS), _losses, [LOST, MOVED, AT_RISK])]
