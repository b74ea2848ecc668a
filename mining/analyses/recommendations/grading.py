"""Last month's lists against what was then bought, beside simply showing what is popular."""

import polars as pl

from ....schemas.month import Month
from ....schemas.tables.items import RECENT_DAYS
from ....schemas.tables.shared import MODEL_SCORES

_PAIR = ("buyer_id", "item_id")


def graded(
    month: Month, lists: pl.DataFrame, purchases: pl.DataFrame, sales: pl.DataFrame, length: int
) -> pl.DataFrame:
    """Means over the buyers who had a list and bought something new to them. Empty if there are none."""
    new = purchases.filter(month=month.first_day).join(lists, "buyer_id", "semi")
    if new.is_empty():
        return MODEL_SCORES.empty()
    owned = purchases.filter(pl.col("month") < month.first_day)
    popular = _popular_lists(new.select("buyer_id").unique(), owned, sales, length)
    ours, theirs = _metrics(lists, new, length), _metrics(popular, new, length)
    return pl.DataFrame(
        {"metric": ours.columns, "value": ours.row(0), "baseline_value": theirs.row(0)}
    ).with_columns(
        model=pl.lit("recommendations"),
        predicted_month=(month - 1).first_day,
        baseline=pl.lit(f"popularity in the last {RECENT_DAYS} days"),
        cases=new["buyer_id"].n_unique(),
    )


def _popular_lists(
    buyers: pl.DataFrame, owned: pl.DataFrame, sales: pl.DataFrame, length: int
) -> pl.DataFrame:
    ranked = sales.filter(pl.col("recent_buyers") > 0).sort(-pl.col("recent_buyers"), "item_id")
    places = ranked.select("item_id").with_row_index("place")
    taken = (
        owned.join(buyers, "buyer_id", "semi").join(places, "item_id").group_by("buyer_id").agg(taken="place")
    )
    # A buyer's list ends no further down than its length plus the items that the buyer has.
    skipped = pl.col("taken").fill_null([])
    reach = pl.int_ranges(skipped.list.len() + length, dtype=pl.UInt32)
    return (
        buyers.join(taken, "buyer_id", "left")
        .select("buyer_id", place=reach.list.set_difference(skipped).list.sort().list.head(length))
        .explode("place")
        .join(places, "place")
        .with_columns(rank=pl.col("place").rank("ordinal").over("buyer_id"))
    )


def _metrics(lists: pl.DataFrame, new: pl.DataFrame, length: int) -> pl.DataFrame:
    def gain(rank: pl.Expr) -> pl.Expr:
        return pl.when(rank <= length).then(1 / (rank + 1).log(2))

    per_buyer = (
        new.join(lists.select(*_PAIR, "rank"), _PAIR, "left")
        .with_columns(best=pl.int_range(1, pl.len() + 1).over("buyer_id"))
        .select("buyer_id", gain=gain(pl.col("rank")), ideal=gain(pl.col("best")))
        .group_by("buyer_id")
        .agg(pl.sum("gain", "ideal"))
    )
    return per_buyer.select(
        (pl.col("gain") / pl.col("ideal")).mean().alias(f"ndcg@{length}"),
        (pl.col("gain") > 0).mean().alias(f"hit_rate@{length}"),
    )
