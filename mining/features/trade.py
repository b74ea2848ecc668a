"""Spend by company, buyer, supplier and category."""

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.columns import UNCLASSIFIED
from ...schemas.tables.core import ORDER_LINES, ORDERS
from ...schemas.tables.features import TRADE

_PLAYERS = ("source", "channel", "company_id", "buyer_id", "supplier_id")


@step(
    version=1,
    reads={
        "orders": Read(ORDERS, (*_PLAYERS, "remainder", "lines"), where="is_spend"),
        "lines": Read(
            ORDER_LINES, (*_PLAYERS, "category", "amount", "is_allocated", "is_activity"), where="is_spend"
        ),
    },
    writes=[TRADE],
)
def trade(month: Month, orders: pl.DataFrame, lines: pl.DataFrame) -> Outputs:
    remainders = orders.filter((pl.col("remainder") != 0) | (pl.col("lines") == 0)).select(
        *_PLAYERS, category=pl.lit(UNCLASSIFIED), amount="remainder", is_allocated=False, is_activity=False
    )
    return {
        TRADE: pl.concat([lines, remainders], how="diagonal")
        .group_by(*_PLAYERS, "category")
        .agg(
            lines=pl.col("is_activity").sum(),
            spend=pl.col("amount").sum(),
            allocated_spend=pl.col("amount").filter("is_allocated").sum(),
        )
    }
