"""Which months can be held against each other, as sources start and end."""

from itertools import count

import polars as pl

from ...schemas.month import Month
from ...schemas.tables.features import MISSING
from .ages import months_since

LACKING = pl.when(pl.col("gap") == MISSING).then(1 - pl.col("present")).otherwise(0)
"""The part of a row of `source_months` that a rate must not be spread over."""


def months_alike(coverage: pl.DataFrame, month: Month) -> int:
    """How many months, up to this one, have its sources. One that starts or ends moves any sum by itself."""
    sources = dict(coverage.group_by(months_since("month", month)).agg(pl.col("source").sort()).iter_rows())
    return next(age for age in count() if age not in sources or sources[age] != sources[0])


def without_gaps(source_months: pl.DataFrame) -> pl.DataFrame:
    return source_months.filter(pl.col("gap").is_null())


def comparable_with(month: Month, coverage: pl.DataFrame) -> pl.DataFrame:
    """Invoices for marketplace orders are not spend, so an outside source shrinks when a marketplace starts."""
    is_marketplace = pl.col("channel") == "marketplace"
    has_marketplace = is_marketplace.any().over("month")
    is_alike = has_marketplace == (is_marketplace & (pl.col("month") == month.first_day)).any()
    return coverage.filter(is_marketplace | is_alike)
