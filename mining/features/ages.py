"""How long ago a day was, or a change of sources, in calendar months."""

from itertools import count

import polars as pl

from ...schemas.month import Month


def months_since(column: str, month: Month) -> pl.Expr:
    """0 for a day in `month`, 1 for one in the month before."""
    then = pl.col(column).dt
    return (month.year - then.year()) * 12 + month.number - then.month().cast(pl.Int32)


def months_alike(coverage: pl.DataFrame, month: Month) -> int:
    """How many months, up to this one, have its sources. One that starts or ends moves any sum by itself."""
    sources = dict(coverage.group_by(months_since("month", month)).agg(pl.col("source").sort()).iter_rows())
    return next(age for age in count() if age not in sources or sources[age] != sources[0])
