"""A month's lines summed by price, which leaves far fewer rows for the steps that read a year of them."""

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.items import LINES, PURCHASES
from .discounts import NET_AMOUNT

_WHO = ("company_id", "buyer_id", "supplier_id")
_WHAT = ("category", "description", "article", "is_charge", "unit", "is_activity", "currency", "price")
# A line counted in money has a sum for its quantity, and so no price that another could undercut.
_UNIT = pl.col("unit")
_IS_SUM = _UNIT.str.contains(r"\b(dollars?|euros?|kroner|amount|lump ?sum)\b|^[$€£]$") | (
    _UNIT.eq(pl.col("currency").str.to_lowercase())
)


@step(
    reads={
        "lines": Read(
            LINES,
            (
                *_WHO,
                *_WHAT,
                "net_share",
                "buying_group",
                "category_basis",
                "order_date",
                "quantity",
                "amount",
            ),
        )
    },
    writes=[PURCHASES],
)
def purchases(month: Month, lines: pl.DataFrame) -> Outputs:
    return {
        PURCHASES: lines.remove(net_share=0)
        .with_columns(pl.when(~_IS_SUM).then(pl.col("article", "price")), category="buying_group")
        .group_by(*_WHO, *_WHAT, is_inferred=~pl.col("category_basis").is_in(["given", "rule"]))
        .agg(
            quantity=pl.when(pl.col("quantity").count() > 0).then(pl.col("quantity").sum()),
            spend=NET_AMOUNT.sum(),
            first_day=pl.col("order_date").min(),
            last_day=pl.col("order_date").max(),
        )
        .sort(pl.struct(*_WHO, *_WHAT, "is_inferred"))  # Twice as quick as sorting by each column.
    }
