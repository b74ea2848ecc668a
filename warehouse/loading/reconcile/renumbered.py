"""An earlier file's orders that come again under other ids, as when those gain a prefix or are row numbers."""

import polars as pl

from ....schemas.wording import counted
from ..reviews import Doubt
from .books import apart_from, old, old_side
from .pairing import IDENTICAL, pair
from .periods import FEW, SEVERAL, period_of
from .posting import Posting

_WITH_ID = (*IDENTICAL, "number")
# `spend` tells apart headers without a total, and a cancelled order from the one raised in its place.
_WITHOUT_ID = (*IDENTICAL, "spend")


def may_be_renumbered(versions: pl.LazyFrame) -> bool:
    """A cheap test on staged `versions`: whether nearly all days and amounts of one file come again."""
    is_repeated = ~pl.struct("order_date", "total", "amount", "content").hash().is_last_distinct()
    loads = versions.select("load_id", is_repeated=is_repeated).group_by("load_id").mean()
    return loads.select((pl.col("is_repeated") >= 1 - FEW).any()).collect().item()


def settle_renumbered(posting: Posting) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Returns the new and the standing versions that are still to be held against each other by id."""
    if (pairs := _renumbered_pairs(posting)).is_empty():
        return posting.new, posting.books.standing
    earlier = posting.books.standing.filter(pl.col("load_id").is_in(pairs["load_id_old"].implode()))
    period = period_of(posting.new, earlier, pairs["version_old"])
    lacking = apart_from(earlier, pairs["version_old"]).filter(period.holds())
    moved = pairs.filter(pl.col("number") != old("number"))
    posting.supersede(apart_from(pairs, moved["version"]))
    replaced = pl.concat([old_side(moved), lacking])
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
        leaving={"merge": replaced},
    )
    if posting.ask(doubt) == "merge":
        posting.supersede(moved)
        posting.books.remove(lacking["version"])
    return apart_from(posting.new, pairs["version"]), apart_from(posting.books.standing, replaced["version"])


def _renumbered_pairs(posting: Posting) -> pl.DataFrame:
    """Those with each file that the new one has nearly all of, and mostly under other ids."""
    new, standing = posting.new, posting.books.standing
    near = standing.filter("has_id", pl.col("order_date").is_in(new["order_date"].unique().implode()))
    if (~near["fingerprint"].is_in(new["fingerprint"].implode())).sum() < SEVERAL:
        return near.clear()
    # An order that stands under its own id, in whichever file, is not another's under a new one.
    pairs = pair(new, near, [_WITH_ID, _WITHOUT_ID])
    equal, moved = pl.col("equal"), pl.col("moved")
    loads = (
        pairs.group_by(load_id="load_id_old")
        .agg(equal=pl.len(), moved=(pl.col("number") != old("number")).sum())
        .join(standing.group_by("load_id").len(), on="load_id")
        .filter(equal >= (1 - FEW) * pl.col("len"), 2 * moved > equal, moved >= SEVERAL)
    )
    return pairs.filter(old("load_id").is_in(loads["load_id"].implode()))
