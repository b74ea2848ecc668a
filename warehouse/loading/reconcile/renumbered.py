"""An earlier file's orders that come again under other ids, as when those gain a prefix or are row numbers."""

import polars as pl

from ....schemas.wording import counted
from ..reviews import Doubt
from .books import apart_from, old, old_side
from .pairing import IDENTICAL, pair
from .periods import FEW, SEVERAL, period_of
from .posting import Posting

_WITH_ID = (*IDENTICAL, "number")


def may_be_renumbered(versions: pl.LazyFrame) -> bool:
    """A cheap test on staged `versions`: whether nearly all days and amounts of one file come again."""
    is_repeated = ~pl.struct("order_date", "total", "amount", "content").hash().is_last_distinct()
    loads = versions.select("load_id", is_repeated=is_repeated).group_by("load_id").mean()
    return loads.select((pl.col("is_repeated") >= 1 - FEW).any()).collect().item()


def settle_renumbered(posting: Posting) -> pl.DataFrame:
    """Returns the new versions that are still to be held against the known ids."""
    if (earlier := _renumbered_files(posting)).is_empty():
        return posting.new
    pairs = pair(posting.new, earlier, [_WITH_ID, IDENTICAL])
    period = period_of(posting.new, earlier, pairs["version_old"])
    lacking = apart_from(earlier, pairs["version_old"]).filter(period.holds())
    moved = pairs.filter(pl.col("number") != old("number"))
    posting.supersede(apart_from(pairs, moved["version"]))
    doubt = Doubt(
        "renumbered",
        posting.delivery,
        f"{posting.delivery.file} has {counted(moved.height, 'order')} of {posting.names(earlier['load_id'])} "
        "again, under other ids.",
        choices={
            "add": "They are separate: count both",
            "merge": "They are the same: on its days, the newer file replaces the older",
        },
        rows=old_side(moved).with_columns(beside=moved["version"]),
        leaving={"merge": pl.concat([old_side(moved), lacking])},
    )
    if posting.ask(doubt) == "merge":
        posting.supersede(moved)
        posting.books.remove(lacking["version"])
    return apart_from(posting.new, pairs["version"])


def _renumbered_files(posting: Posting) -> pl.DataFrame:
    """The standing versions of each file that the new one has nearly all of, and mostly under other ids."""
    new, standing = posting.new, posting.books.standing

    def is_in_new(columns: tuple[str, ...]) -> pl.Expr:
        likeness = pl.struct(columns).hash()
        return likeness.is_in(new.select(likeness).to_series().implode())

    near = standing.filter("has_id", pl.col("order_date").is_in(new["order_date"].unique().implode()))
    equal, moved = pl.col("equal"), pl.col("equal") - pl.col("kept")
    loads = (
        near.select("load_id", equal=is_in_new(IDENTICAL), kept=is_in_new(_WITH_ID))
        .group_by("load_id")
        .sum()
        .join(standing.group_by("load_id").len(), on="load_id")
        .filter(equal >= (1 - FEW) * pl.col("len"), 2 * moved > equal, moved >= SEVERAL)
    )
    return standing.filter(pl.col("load_id").is_in(loads["load_id"].implode()))
