"""Which suppliers other analyses should take as gone."""

import polars as pl

from .tables import GONE


def gone_suppliers(statuses: pl.DataFrame) -> pl.Series:
    """By the last of each one's `statuses`, so those of a marketplace system that has closed stay gone."""
    latest = statuses.filter(pl.col("month") == pl.max("month").over("supplier_id"))
    return latest.filter(pl.col("status").is_in(GONE))["supplier_id"]
