"""How spend spreads over suppliers: shares, ABC classes, the tail and HHI."""

from collections.abc import Sequence

import polars as pl

from ...schemas.tables.columns import UNKNOWN

A_PERCENT, B_PERCENT = 80, 95


def supplier_shares(rows: pl.DataFrame, group: Sequence[str]) -> pl.DataFrame:
    """Each group's named suppliers with net `spend`, largest first. `place` counts from 0.

    A supplier's class goes by the spend ranked above it, so one that crosses a boundary takes the higher.
    """
    spend = pl.col("spend")
    running, whole = pl.col("running"), pl.col("whole")
    is_a, is_b = (100 * (running - spend) < percent * whole for percent in (A_PERCENT, B_PERCENT))
    return (
        rows.filter(pl.col("supplier_id") != UNKNOWN)
        .group_by(*group, "supplier_id")
        .agg(spend.sum())
        .filter(spend > 0)
        .sort("spend", "supplier_id", descending=[True, False])
        .with_columns(
            place=pl.int_range(pl.len()).over(group),
            running=spend.cum_sum().over(group),
            whole=spend.sum().over(group),
        )
        .with_columns(
            share=spend.cast(pl.Float64) / whole.cast(pl.Float64),
            cumulative_share=running.cast(pl.Float64) / whole.cast(pl.Float64),
            abc=pl.when(is_a).then(pl.lit("A")).when(is_b).then(pl.lit("B")).otherwise(pl.lit("C")),
            is_tail=~is_a,
        )
        .drop("running", "whole")
    )


def hhi(spend: pl.Expr) -> pl.Expr:
    """The sum of squared shares, from 0 to 10,000."""
    return 10_000 * (spend.cast(pl.Float64) ** 2).sum() / spend.sum().cast(pl.Float64) ** 2


SPREAD = {
    "suppliers": pl.len(),
    "hhi": hhi(pl.col("spend")),
    "tail_suppliers": pl.col("is_tail").sum(),
    "tail_spend": pl.col("spend").filter("is_tail").sum(),
}
"""What to aggregate a group's `supplier_shares` to."""
