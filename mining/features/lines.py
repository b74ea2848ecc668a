"""The enriched line: one category, one charge flag and the price really paid, for every later step."""

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.columns import UNCLASSIFIED
from ...schemas.tables.core import ORDER_LINES, ORDERS
from ...schemas.tables.features import LEARNED_CATEGORIES
from ...schemas.tables.items import DESCRIPTIONS, LINES
from .descriptions import meanings
from .discounts import with_net_share
from .wording import NUMBERED

_ORDER = ("source", "order_id")


@step(
    reads={
        "orders": Read(ORDERS, (*_ORDER, "total", "original_total", "original_currency"), where="is_spend"),
        "lines": Read(
            ORDER_LINES,
            ["item_number", *(c for c in LINES.column_names if c in ORDER_LINES.column_names)],
            where="is_spend",
        ),
        "descriptions": Read(DESCRIPTIONS),
        "learned": Read(LEARNED_CATEGORIES),
    },
    writes=[LINES],
)
def lines(
    month: Month, orders: pl.DataFrame, lines: pl.DataFrame, descriptions: pl.DataFrame, learned: pl.DataFrame
) -> Outputs:
    amount, quantity, total, original = (
        pl.col(name).cast(pl.Float64) for name in ("amount", "quantity", "total", "original_total")
    )
    # The amount, unlike the listed unit price, is after the line's own discount.
    net = pl.col("net_share").fill_null(1)
    is_priced = ~pl.col("is_allocated") & (amount * net * quantity > 0) & (total != 0)
    learned = learned.select("supplier_id", "description", learned="category")
    is_bare = pl.col("category") == UNCLASSIFIED
    is_learned = is_bare & pl.col("learned").is_not_null()
    category = pl.when(is_learned).then("learned").otherwise("category")
    # A number makes "Gauze" one thing, but not "Sundries".
    is_numbered = pl.col("item_number").is_not_null() & pl.col("is_thing").fill_null(True)
    return {
        LINES: lines.join(orders.sort(_ORDER).with_row_index("order_place", 1), on=_ORDER, how="left")
        .join(meanings(descriptions), on="description", how="left")
        .join(learned, on=("supplier_id", "description"), how="left", nulls_equal=True)
        # Some credit notes have their minus on the price.
        .with_columns(quantity=pl.when(amount < 0).then(-pl.col("quantity").abs()).otherwise("quantity"))
        .with_columns(pl.col("is_charge").fill_null(False))
        .pipe(with_net_share)
        .with_columns(
            article=pl.coalesce("article", pl.when(is_numbered).then(NUMBERED + pl.col("item_id"))),
            category=category,
            category_basis=pl.when(is_learned)
            .then(pl.lit("learned"))
            .otherwise(pl.col("category_basis").fill_null(UNCLASSIFIED)),
            # So that suppliers of one kind of thing can be compared before it has a category.
            buying_group=pl.coalesce(
                pl.when(is_bare & ~is_learned).then(f"{UNCLASSIFIED}: " + pl.col("suggestion")), category
            ),
            currency="original_currency",
            unit=pl.col("unit").str.to_lowercase().fill_null(""),
            price=pl.when(is_priced).then(amount * net / quantity * (original / total)).round(6),
        )
    }
