"""How long ago a day was, in calendar months."""

import polars as pl

from ...schemas.month import Month


def months_since(column: str, month: Month) -> pl.Expr:
    """0 for a day in `month`, 1 for one in the month before."""
    then = pl.col(column).dt
    return (month.year - then.year()) * 12 + month.number - then.month().cast(pl.Int32)
