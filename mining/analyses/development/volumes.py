"""A month's spend, quantities and orders, so that two years can be compared without reading their lines."""

import polars as pl

from ....schemas.month import Month
from ....schemas.step import Outputs, Read, step
from ....schemas.tables.columns import UNCLASSIFIED
from ....schemas.tables.core import ORDERS
from ....schemas.tables.items import LINES
from ...features.discounts import NET_AMOUNT
from .tables import CURRENCY_TOTALS, VOLUMES

_WHO = ("source", "company_id", "supplier_id")
_WHAT = ("category", "article", "unit")


@step(
    reads={
        "orders": Read(
            ORDERS,
            (*_WHO, "remainder", "is_activity", "total", "original_total", "original_currency"),
            where="is_spend",
        ),
        "lines": Read(LINES, (*_WHO, *_WHAT, "description", "quantity", "price", "amount", "net_share")),
    },
    writes=[VOLUMES, CURRENCY_TOTALS],
    settings=["currency"],
)
def volumes(month: Month, currency: str, orders: pl.DataFrame, lines: pl.DataFrame) -> Outputs:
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
    return {
        VOLUMES: pl.concat([bought, discounts, placed], how="diagonal_relaxed"),
        CURRENCY_TOTALS: _currency_totals(orders, currency),
    }


def _currency_totals(orders: pl.DataFrame, currency: str) -> pl.DataFrame:
    is_foreign, total = pl.col("currency") != currency, pl.col("total")
    totals = orders.group_by(*_WHO, currency="original_currency").agg(
        spend=total.sum(), original=pl.sum("original_total"), credits=total.filter(total < 0).sum()
    )
    return totals.filter(is_foreign | (pl.col("credits") < 0)).with_columns(
        pl.when(is_foreign).then("original")
    )
