"""The enriched line: one category, one charge flag and the price really paid, for every later step."""

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.columns import UNCLASSIFIED
from ...schemas.tables.core import ORDER_LINES, ORDERS
from ...schemas.tables.items import DESCRIPTIONS, GIVEN, LINES

_ORDER = ("source", "order_id")


@step(
    reads={
        "orders": Read(ORDERS, (*_ORDER, "total", "original_total", "original_currency"), where="is_spend"),
        "lines": Read(
            ORDER_LINES, [c for c in LINES.column_names if c in ORDER_LINES.column_names], where="is_spend"
        ),
        "descriptions": Read(DESCRIPTIONS),
    },
    writes=[LINES],
)
def lines(month: Month, orders: pl.DataFrame, lines: pl.DataFrame, descriptions: pl.DataFrame) -> Outputs:
    meanings = descriptions.select(
        "description",
        inferred="category",
        inferred_basis="category_basis",
        article=pl.when(pl.col("kind") == "article").then("wording"),
        is_charge=pl.col("kind") == "charge",
    )
    amount, quantity, total, original = (
        pl.col(name).cast(pl.Float64) for name in ("amount", "quantity", "total", "original_total")
    )
    # The amount, unlike the listed unit price, is after any discount.
    is_priced = ~pl.col("is_allocated") & (amount * quantity > 0) & (total != 0)
    is_given = pl.col("category") != UNCLASSIFIED
    # A description that has a category elsewhere gives this line only an inferred one.
    basis = pl.col("inferred_basis").replace({GIVEN: "same wording", "none": None}).fill_null(UNCLASSIFIED)
    return {
        LINES: lines.join(orders, on=_ORDER)
        .join(meanings, on="description", how="left")
        .with_columns(
            pl.col("is_charge").fill_null(False),
            category=pl.when(is_given).then("category").otherwise(pl.col("inferred").fill_null(UNCLASSIFIED)),
            category_basis=pl.when(is_given).then(pl.lit(GIVEN)).otherwise(basis),
            currency="original_currency",
            unit=pl.col("unit").str.to_lowercase().fill_null(""),
            price=pl.when(is_priced).then(amount / quantity * (original / total)).round(6),
        )
    }
