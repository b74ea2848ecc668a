"""One that stops on a day while a like one starts on the next, with the same buyers, has been renamed."""

from collections.abc import Callable

import polars as pl

from .stems import RARE
from .words import FILLERS, KINDS, LEGAL_FORMS, OUTLETS, commonness

FEWEST_ORDERS = 8
# Orders that were posted late may overlap by some days, and a quiet week may lie between.
OVERLAP_DAYS, QUIET_DAYS, QUIET_GAPS = 10, 7, 3
SAME_BUYERS = 0.6
# A word that more names have says little, and comparing them all would take long.
MOST_NAMES = 50

BuyersOf = Callable[[pl.DataFrame], pl.DataFrame]
"""For some mentions, each with a source and a group: the `first_orders` and `last_orders` by `group` and `buyer`."""


def renames(mentions: pl.DataFrame, buyers_of: BuyersOf) -> list[tuple[str, str]]:
    """Pairs of groups, the new one first."""
    words = pl.col("name").str.to_lowercase().str.extract_all(r"\p{L}{3,}")
    words = words.list.eval(
        pl.element().filter(~pl.element().is_in([*FILLERS, *KINDS, *LEGAL_FORMS, *OUTLETS]))
    )
    active = (
        mentions.drop_nulls("name")
        .group_by("group")
        .agg(
            pl.col("name").sort_by("orders", "name").last(),
            first=pl.min("first_date"),
            last=pl.max("last_date"),
            orders=pl.sum("orders"),
        )
        .filter(pl.col("orders") >= FEWEST_ORDERS)
        .with_columns(words=words)
    )
    by_word = active.with_columns(word="words").explode("word").filter(pl.len().over("word") <= MOST_NAMES)
    gap = (pl.col("first_new") - pl.col("last")).dt.total_days()
    usual_gap = (pl.col("last") - pl.col("first")).dt.total_days() / pl.col("orders")
    shared, sizes = (
        pl.col("words").list.set_intersection("words_new").list.len(),
        pl.col("words", "words_new").list.len(),
    )
    # One shared word for a trade, as in Alder Paper and Birch Paper, marks a rival.
    is_alike = (shared > 1) | (shared == pl.min_horizontal(sizes))
    begins_alike = pl.col("words").list.first() == pl.col("words_new").list.first()
    pairs = by_word.join(by_word, on="word", suffix="_new").filter(
        gap.is_between(-OVERLAP_DAYS, pl.max_horizontal(QUIET_DAYS, QUIET_GAPS * usual_gap)),
        pl.col("first") < pl.col("first_new") - pl.duration(days=2 * OVERLAP_DAYS),
        pl.col("last_new") > pl.col("last") + pl.duration(days=OVERLAP_DAYS),
        is_alike | begins_alike,
    )
    if (
        pairs := pairs.select(
            "group", "group_new", is_alike=is_alike, first_word=pl.col("words").list.first()
        ).unique()
    ).is_empty():
        return []
    pairs = pairs.with_columns(pl.col("is_alike") | (commonness(pairs["first_word"]) < RARE))
    orders = buyers_of(mentions.filter(pl.col("group").is_in([*pairs["group"], *pairs["group_new"]])))

    def shares(count: pl.Expr) -> pl.DataFrame:
        return orders.filter(count > 0).select("group", "buyer", share=count / count.sum().over("group"))

    kept = (
        pairs.join(shares(pl.col("last_orders")), on="group")
        .join(
            shares(pl.col("first_orders")),
            left_on=["group_new", "buyer"],
            right_on=["group", "buyer"],
            suffix="_new",
        )
        .group_by("group_new", "group")
        # One buyer may well go from City Taxis to City Plumbing.
        .agg(pl.sum("share", "share_new"), is_borne_out=pl.first("is_alike") | (pl.len() > 1))
        .filter("is_borne_out", pl.min_horizontal("share", "share_new") >= SAME_BUYERS)
    )
    # One that splits in two, or two that merge, are not renamed.
    sole = kept.filter(pl.col("group").is_unique(), pl.col("group_new").is_unique())
    return sole.select("group_new", "group").sort("group").rows()
