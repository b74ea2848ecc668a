"""Spend by company, buyer, supplier and category."""

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.columns import UNCLASSIFIED
from ...schemas.tables.core import ORDERS
from ...schemas.tables.features import TRADE
from ...schemas.tables.items import LINES

_WHO = ("source", "channel", "company_id", "buyer_id", "supplier_id")


@step(
    reads={
        "orders": Read(ORDERS, (*_WHO, "remainder", "lines"), where="is_spend"),
        "lines": Read(LINES, (*_WHO, "category", "amount", "is_allocated", "is_activity")),
    },
    writes=[TRADE],
)
def trade(month: Month, orders: pl.DataFrame, lines: pl.DataFrame) -> Outputs:
    remainders = orders.filter((pl.col("remainder") != 0) | (pl.col("lines") == 0)).select(
        *_WHO, category=pl.lit(UNCLASSIFIED), amount="remainder", is_allocated=False, is_activity=False
    )
    return {
        TRADE: pl.concat([lines, remainders], how="diagonal")
        .group_by(*_WHO, "category")
        .agg(
            lines=pl.col("is_activity").sum(),
            spend=pl.col("amount").sum(),
            allocated_spend=pl.col("amount").filter("is_allocated").sum(),
        )
    }
