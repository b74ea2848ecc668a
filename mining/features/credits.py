"""Tells a credit that corrects a price from one that returns goods."""

import polars as pl

CORRECTION_RATIO = 2
"""Goods come back at about their price, so a credit that is this many times lower a unit returns none."""

HAS_NO_QUANTITY = pl.col("quantity").fill_null(0) == 0
"""Some systems write zero on a credit that moves no goods."""


def is_correction(credited: pl.Expr, price: pl.Expr) -> pl.Expr:
    """`price` is the least at which the goods could have come back."""
    return CORRECTION_RATIO * credited <= price
