"""Lines with the price that was really paid, in the currency that it was agreed in."""

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.consolidation import PURCHASES
from ...schemas.tables.core import ORDER_LINES, ORDERS

_ORDER = ("source", "order_id")
_WHAT = ("company_id", "buyer_id", "supplier_id", "category", "description", "unit", "is_activity")
_GRAIN = (*_WHAT, "currency", "price")


@step(
    version=1,
    reads={
        "orders": Read(ORDERS, (*_ORDER, "total", "original_total", "original_currency"), where="is_spend"),
        "lines": Read(
            ORDER_LINES,
            (*_ORDER, *_WHAT, "order_date", "quantity", "amount", "is_allocated"),
            where="is_spend",
        ),
    },
    writes=[PURCHASES],
)
def purchases(month: Month, orders: pl.DataFrame, lines: pl.DataFrame) -> Outputs:
    amount, quantity, total, original = (
        pl.col(name).cast(pl.Float64) for name in ("amount", "quantity", "total", "original_total")
    )
    # The amount, unlike the listed unit price, is after any discount.
    is_priced = ~pl.col("is_allocated") & (amount * quantity > 0) & (total != 0)
    return {
        PURCHASES: lines.join(orders, on=_ORDER)
        .with_columns(
            currency="original_currency",
            unit=pl.col("unit").str.to_lowercase().fill_null(""),
            price=pl.when(is_priced).then(amount / quantity * (original / total)).round(6),
        )
        .group_by(_GRAIN)
        .agg(
            quantity=pl.when(pl.col("quantity").count() > 0).then(pl.col("quantity").sum()),
            spend=pl.col("amount").sum(),
            first_day=pl.col("order_date").min(),
            last_day=pl.col("order_date").max(),
        )
        .sort(_GRAIN)
    }
