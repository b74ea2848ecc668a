"""Companies whose ordering has moved to a few buyers."""

from collections.abc import Iterator

import polars as pl

from ....schemas.finding import Finder, Finding, Kind, figures, largest_first, orders_where
from ....schemas.month import Month
from ....schemas.step import Read
from .tables import BUYER_CONCENTRATION

CHANNELLED = Kind(
    "channelled",
    "The company's spend in three months",
    "Ask {company_id:company} whether it has centralised its ordering, or whether the quiet buyers need help.",
    orders_where(
        "o.company_id = f.company_id AND o.channel = 'marketplace' AND o.is_activity AND o.buyer_id <> '(unknown)'"
    ),
    for_marketplace=True,
)


def _channelled(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    template = (
        "At {company_id:company}, {top_buyers} buyers now place {top_share:.0%} of the orders, up from "
        "{top_share_before:.0%}, while {dormant_buyers:count:colleague} went quiet; it spent "
        "{amount:money} in three months."
    )
    for row in largest_first(rows.filter("channelled"), "spend_3m"):
        shown = figures(row, "top_buyers", "top_share", "top_share_before", "dormant_buyers")
        yield Finding(CHANNELLED, template, row["amount"], shown, row["company_id"], first_month=month - 2)


FINDERS = [Finder(Read(BUYER_CONCENTRATION), _channelled, [CHANNELLED])]
