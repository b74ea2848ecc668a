"""Companies whose ordering has moved to a few buyers."""

from collections.abc import Iterator

import polars as pl

from ....schemas.finding import SURE, Finder, Finding, Kind, figures, largest_first, orders_where
from ....schemas.month import Month
from ....schemas.step import Read
from .tables import BUYER_CONCENTRATION

CHANNELLED = Kind(
    "channelled",
    "The company's marketplace orders of three months",
    "Ask {company_id:company} whether it has centralised its ordering, or whether the quiet buyers need help.",
    orders_where("o.company_id = f.company_id AND o.channel = 'marketplace' AND o.is_activity"),
    for_marketplace=True,
)


def _channelled(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    for row in largest_first(rows.filter("channelled"), "spend_3m"):
        who, before = "the busiest {top_buyers:count:buyer}", ""
        if row["active_buyers"] < row["top_buyers"]:
            who, before = "{active_buyers:count:buyer}", " for the busiest {top_buyers}"
        template = (
            f"At {{company_id:company}}, {who} placed {{top_share:.0%}} of the last three months' orders, "
            f"up from {{top_share_before:.0%}}{before} in the three to {{reference_month}}; "
            "all those orders came to {amount:money}."
        )
        yield Finding(
            CHANNELLED,
            template,
            row["amount"],
            figures(row, "active_buyers", "top_buyers", "top_share", "top_share_before", "dormant_buyers")
            | {"reference_month": str(Month.of(row["reference_month"]))},
            row["company_id"],
            first_month=month - 2,
            why="{dormant_buyers:count:colleague} went quiet since then, while its volume held up.",
            confidence=SURE,
            # Only the share that changed hands depends on the few.
            at_stake=4 * float(row["amount"]) * (row["top_share"] - row["top_share_before"]),
        )


FINDERS = [Finder(Read(BUYER_CONCENTRATION), _channelled, [CHANNELLED])]
