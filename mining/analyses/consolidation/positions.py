"""A position is what one company bought of one kind of goods, in one category, from one supplier.

A purchase belongs to one position, and a position moves to one target: nothing is saved twice.
"""

import polars as pl

from ...features.credits import is_correction
from .prices import GOODS, GROUP, numbered, within

_POSITION = (*GROUP, "supplier_id", "article", "goods", "is_charge")
# What is undone is not among the `bought`, so it offsets its own returns.
_IS_CREDITED = (pl.col("quantity") < 0) | pl.col("is_undone")


def with_position(purchases: pl.DataFrame, medians: pl.LazyFrame, max_ratio: float) -> pl.DataFrame:
    goods = purchases.lazy().select(GOODS).join(medians, on=GOODS, how="left", maintain_order="left")
    purchases = purchases.hstack(goods.drop(GOODS).collect(engine="streaming"))
    is_comparable = pl.col("is_priced") & within(max_ratio, "price", "median_price")
    purchases = numbered(purchases.with_columns(is_comparable=is_comparable), "position", _POSITION)
    return purchases.with_columns(is_rebate=_is_rebate(purchases, max_ratio))


def _is_rebate(purchases: pl.DataFrame, max_ratio: float) -> pl.Expr:
    """A credit at a fraction of the usual price, or at half of any that was paid, gives back no goods."""
    price, position = pl.col("price").cast(pl.Float64), pl.col("position")
    # Few positions have a credit, so leaving out the others first is quicker than a window.
    has_credit = position.is_in(position.filter(_IS_CREDITED).implode())
    paid = (
        purchases.lazy()
        .filter(pl.col("is_comparable") & has_credit)
        .group_by(position)
        .agg(price.min())
        .collect()
    )
    lowest = position.replace_strict(*paid, default=None, return_dtype=pl.Float64)
    is_low = (max_ratio * price < pl.col("median_price")) | is_correction(price, lowest)
    return (_IS_CREDITED & is_low).fill_null(False)


def by_position(purchases: pl.DataFrame) -> pl.DataFrame:
    """`bought` is the comparable quantity before returns. `buying` numbers a group's goods."""
    positions = (
        purchases.lazy()
        .group_by("position")
        .agg(
            pl.sum("spend"),
            inferred_spend=pl.when("is_inferred").then("spend").sum(),
            returned=-pl.when(_IS_CREDITED & ~pl.col("is_rebate")).then("quantity").sum(),
            bought=pl.when("is_comparable").then("quantity").sum(),
            paid=pl.when(pl.col("is_comparable") | pl.col("is_rebate")).then("worth").sum(),
            last_month=pl.when("is_priced").then("month").max(),
            is_current=(pl.col("is_priced") & pl.col("is_recent")).any(),
        )
        .collect(engine="streaming")
    )
    positions = positions.hstack(purchases.select(_POSITION)[positions["position"]])
    return numbered(positions, "buying", (*GROUP, "goods"))
