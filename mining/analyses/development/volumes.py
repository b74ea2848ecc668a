"""A month's spend, quantities and orders, so that two years can be compared without reading their lines."""

import polars as pl

from ....schemas.month import Month
from ....schemas.step import Outputs, Read, step
from ....schemas.tables.columns import UNCLASSIFIED
from ....schemas.tables.core import ORDERS
from ....schemas.tables.items import LINES
from ...features.discounts import NET_AMOUNT
from .tables import VOLUMES

_WHO = ("source", "company_id", "supplier_id")
_WHAT = ("category", "article", "unit")


@step(
    reads={
        "orders": Read(ORDERS, (*_WHO, "remainder", "is_activity"), where="is_spend"),
        "lines": Read(LINES, (*_WHO, *_WHAT, "description", "quantity", "price", "amount", "net_share")),
    },
    writes=[VOLUMES],
)
def volumes(month: Month, orders: pl.DataFrame, lines: pl.DataFrame) -> Outputs:
    is_article = pl.col("article").is_not_null()
    # An article is net of its discount. That is added back apart, so that each category keeps its spend.
    discounts = lines.drop_nulls("net_share").group_by(*_WHO, "category")
    discounts = discounts.agg(spend=(pl.col("amount") - NET_AMOUNT).sum(), orders=0)
    bought = (
        lines.group_by(*_WHO, *_WHAT, is_priced=is_article & pl.col("price").is_not_null())
        .agg(pl.min("description"), pl.sum("quantity"), spend=NET_AMOUNT.sum())
        .with_columns(
            description=pl.when(is_article).then("description"),
            quantity=pl.when("is_priced").then("quantity"),
            orders=0,
        )
    )
    placed = orders.group_by(_WHO).agg(
        category=pl.lit(UNCLASSIFIED), spend=pl.sum("remainder"), orders=pl.sum("is_activity")
    )
    return {VOLUMES: pl.concat([bought, discounts, placed], how="diagonal_relaxed")}
