"""Trade that has moved between sources, by the rule in docs/report.md. `spend_figures.comparison` has it in SQL."""

from collections.abc import Mapping

import polars as pl

from ....schemas.month import Month
from ....schemas.tables.columns import UNKNOWN

# A change says little if a move between sources offsets this much of it.
MOVED_SHARE = 0.5
PAIR = ("company_id", "supplier_id")

LastMonths = Mapping[str, Month]


def began_or_closed(
    coverage: pl.DataFrame, last_months: LastMonths, earlier: pl.Expr, later: pl.Expr
) -> pl.Expr:
    """Of a row's source, between two months. Any other month that it lacks is a gap, and says nothing."""
    source, firsts = pl.col("source"), coverage.group_by("source").agg(pl.min("month"))
    had_begun = ((source == name) & (earlier >= first) for name, first in firsts.iter_rows())
    has_closed = ((source == name) & (later > last.first_day) for name, last in last_months.items())
    return ~pl.any_horizontal(False, *had_begun) | pl.any_horizontal(False, *has_closed)


def moved_trade(alike: pl.LazyFrame, others: pl.LazyFrame, entity: str) -> pl.LazyFrame:
    """For each `entity_id`, how much of its `change` in the compared sources has `moved` to or from the `others`.

    Its pairs are judged together, or chance would cancel only the falls.
    """
    key, change, own = pl.col(f"{entity}_id").alias("entity_id"), pl.col("change"), pl.col("own")
    shared = others.filter(pl.col("supplier_id") != UNKNOWN).join(alike, on=PAIR, how="semi")
    return (
        alike.join(shared, on=PAIR, how="semi")
        .group_by(key)
        .agg(own=change.sum())
        .join(shared.group_by(key).agg(change.sum()), on="entity_id")
        .select("entity_id", moved=(-change).clip(own.clip(None, 0), own.clip(0)))
    )


def is_mostly_moved() -> pl.Expr:
    return pl.col("moved") / pl.col("change").cast(pl.Float64) > MOVED_SHARE
