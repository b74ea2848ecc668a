"""Discounts that stand on a line of their own, and lower the prices of their order's goods."""

import polars as pl

_DISCOUNT = "(?i)discount|rebate|rabat|descuento|remise"


def with_discounts(lines: pl.DataFrame) -> pl.DataFrame:
    """Adds `kept` to the goods and the discount lines of such orders: the share of its price that each then costs.

    That is 0 for the discount, so the order's sum stays the same. Other lines have null.
    """
    is_charge, amount = pl.col("is_charge"), pl.col("amount")
    names = lines["description"].filter(lines["is_charge"]).unique()
    if (names := names.filter(names.str.contains(_DISCOUNT))).is_empty():
        return lines.with_columns(kept=pl.lit(None, pl.Float64))
    is_discount = pl.col("description").is_in(names.implode()).fill_null(False)
    discounts, goods = (amount.filter(part).sum().cast(pl.Float64) for part in (is_discount, ~is_charge))
    shares = lines.group_by("order_place").agg(kept=1 + discounts / goods)
    shares = shares.filter(pl.col("kept").is_between(0, 1, closed="none"))
    kept = pl.when(is_discount).then(0 * pl.col("kept")).when(~is_charge).then("kept")
    return lines.join(shares, on="order_place", how="left", maintain_order="left").with_columns(kept=kept)
