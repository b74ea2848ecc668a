"""What an analyst reads about a month's members: each segment's profile, and the moves between them."""

import polars as pl

from .advice import advice
from .tables import INACTIVE, NEW, RETURNED


def profiles(members: pl.DataFrame, entity: str, traits: tuple[str, ...]) -> pl.DataFrame:
    ranged = pl.col("spend", "orders", "order_size").cast(pl.Float64)
    spend = pl.col("spend").cast(pl.Float64).clip(lower_bound=0)
    total = members.select(spend.sum()).item()
    return members.group_by("segment_id", "name").agg(
        pl.col(traits).median().name.prefix("median_"),
        pl.col("orders", "spend").sum(),
        ranged.quantile(0.1, "lower").name.prefix("low_"),
        ranged.quantile(0.9, "higher").name.prefix("high_"),
        spend_share=spend.sum() / (total or 1),
        advice=advice(entity),
        median_spend=pl.col("spend").cast(pl.Float64).median(),
        members=pl.len(),
        member_share=pl.len() / members.height,
    )


def moves(last_month: pl.DataFrame, members: pl.DataFrame, by_old_model: pl.DataFrame) -> pl.DataFrame:
    """A change of segment is a move only if last month's model, given this month's trade, also sees one."""
    before, after = pl.col("from_segment_id"), pl.col("to_segment_id")
    changed = before != after  # null for those who enter or leave, who so count as neither
    old_model_agrees = before != pl.col("without_refit")
    return (
        members.lazy()
        .select("entity_id", "is_new", to_segment_id="segment_id")
        .join(by_old_model.lazy().select("entity_id", without_refit="segment_id"), on="entity_id")
        .join(
            last_month.lazy().select("entity_id", from_segment_id="segment_id"),
            on="entity_id",
            how="full",
            coalesce=True,
        )
        .with_columns(
            before.fill_null(pl.when("is_new").then(pl.lit(NEW)).otherwise(pl.lit(RETURNED))),
            after.fill_null(INACTIVE),
            moved=changed & old_model_agrees,
            regrouped=changed & ~old_model_agrees,
        )
        .collect()
    )


def transitions(moves: pl.DataFrame) -> pl.DataFrame:
    return moves.group_by("from_segment_id", "to_segment_id").agg(
        pl.col("moved", "regrouped").sum(), members=pl.len()
    )


def with_origins(members: pl.DataFrame, moves: pl.DataFrame) -> pl.DataFrame:
    origins = moves.filter("moved").select("entity_id", moved_from="from_segment_id")
    return members.join(origins, on="entity_id", how="left")
