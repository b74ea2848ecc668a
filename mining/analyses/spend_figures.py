"""The spend cube, ABC classes, tail spend and HHI."""

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, notes, step
from ...schemas.tables.columns import UNKNOWN
from ...schemas.tables.features import TRADE
from ...schemas.tables.spend import SPEND_CUBE, SUPPLIER_ABC, SUPPLIER_CONCENTRATION

A_PERCENT, B_PERCENT = 80, 95


@step(
    version=1,
    reads={
        "now": Read(TRADE, ("company_id", "supplier_id", "category", "spend", "allocated_spend")),
        "year": Read(TRADE, ("supplier_id", "category", "spend"), months=12),
    },
    writes=[SPEND_CUBE, SUPPLIER_ABC, SUPPLIER_CONCENTRATION],
)
def spend_figures(month: Month, now: pl.DataFrame, year: pl.DataFrame) -> Outputs:
    cube = now.group_by("company_id", "supplier_id", "category").sum()
    known = year.filter(pl.col("supplier_id") != UNKNOWN)
    if known.is_empty():
        return {SPEND_CUBE: cube} | notes(
            {"ABC classes": f"No order in the year to {month} names a supplier."}
        )
    classes = _classes(pl.concat([known, known.with_columns(category=pl.lit(None, pl.String))]))
    tail = pl.col("is_tail")
    concentration = classes.group_by("category").agg(
        pl.col("spend_12m").sum(),
        suppliers=pl.len(),
        hhi=(10_000 * pl.col("share") ** 2).sum(),
        tail_suppliers=tail.sum(),
        tail_spend=pl.col("spend_12m").filter(tail).sum(),
    )
    overall = classes.filter(pl.col("category").is_null()).with_row_index("rank", offset=1)
    return {SPEND_CUBE: cube, SUPPLIER_ABC: overall, SUPPLIER_CONCENTRATION: concentration}


def _classes(trade: pl.DataFrame) -> pl.DataFrame:
    """A supplier's class goes by the spend ranked above it, so one that crosses a boundary takes the higher."""
    spend = pl.col("spend_12m")
    running, whole = spend.cum_sum().over("category"), spend.sum().over("category")
    is_a, is_b = (100 * (running - spend) < percent * whole for percent in (A_PERCENT, B_PERCENT))
    return (
        trade.group_by("category", "supplier_id")
        .agg(spend_12m=pl.col("spend").sum())
        .filter(spend > 0)
        .sort(-spend, "supplier_id")
        .with_columns(
            share=spend.cast(pl.Float64) / whole.cast(pl.Float64),
            cumulative_share=running.cast(pl.Float64) / whole.cast(pl.Float64),
            abc=pl.when(is_a).then(pl.lit("A")).when(is_b).then(pl.lit("B")).otherwise(pl.lit("C")),
            is_tail=~is_a,
        )
    )
