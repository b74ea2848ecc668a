"""Who had a change's trade before it, or took it over, as after a rename or a recoding."""

import polars as pl

from ....schemas.month import Month
from ....schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from ...features.ages import months_since
from .breakdown import scaled_change, side
from .tables import USUAL

HISTORY_MONTHS = 24
# Whoever has had no spend for this many months has stopped.
STOPPED_MONTHS = 3
# Among those who trade now and then, some stop as others start by chance. So both must have traded in this share
# of their months, and the loser in this many, unless it hands over as the history begins.
REGULAR_SHARE, LOSER_MONTHS = 0.75, 6

_CELL = ("who", "category")
_PERIODS = ("sources", "first_month", "earlier_first", "earlier_last", "scale")
_WHOLE = pl.col("whole")
_WAY = pl.when(_WHOLE > 0).then(1).otherwise(-1)


def counterparts(
    changes: pl.DataFrame, own: pl.DataFrame, volumes: pl.DataFrame, monthly: pl.DataFrame, month: Month
) -> pl.DataFrame:
    """Whose opposite change, with the same partners in the same categories, offsets over half of a change.

    The loser must have stopped, and the two changes be of like size. A loser can also go into a larger winner, if that
    began as it ended or has its named partners. Companies that merge or split do so in one month, and count together.
    """
    named = monthly.lazy().filter(pl.col("spend") != 0, pl.col("entity_id") != UNKNOWN)
    pairs = _handovers(changes.lazy().rename({"change": "whole"}), named, month).collect()
    if pairs.is_empty():
        return pairs.select("place", "counterpart_id")
    is_named = pl.col("who") != UNKNOWN
    # A company buys from all sorts, so sharing one says nothing of two suppliers.
    is_telling = (pl.col("category") != UNCLASSIFIED) | (is_named & (pl.col("entity") == "company"))
    cells = (
        own.lazy()
        .join(pairs.lazy(), on="place", how="semi")
        .group_by("place", *_CELL)
        .agg(pl.sum("spend", "earlier_spend"))
        .join(pairs.lazy(), on="place")
        .with_columns(own=scaled_change())
        .filter(pl.col("own") * _WAY > 0, pl.col("is_match") | is_named, pl.col("is_next") | is_telling)
        .drop("spend", "earlier_spend")
    )
    rows = pl.concat(
        side(volumes, entity)
        .filter(pl.col("entity_id").is_in(peers["counterpart_id"].implode()))
        .with_columns(entity=pl.lit(entity))
        for (entity,), peers in pairs.group_by("entity")
    )
    offset = pl.col("offset")
    offsets = (
        _peers_change(cells, rows, _CELL, "own")
        .with_columns(offset=pl.min_horizontal(pl.col("own") * _WAY, -pl.col("peer") * _WAY))
        .filter(offset > 0)
        .group_by("place", "counterpart_id")
        .agg(offset.sum())
        .join(pairs.lazy(), on=("place", "counterpart_id"))
    )
    is_part = (
        (pl.col("entity") == "company")
        & (offset * 2 > pl.col("opposite"))
        & ((_WHOLE > 0) | pl.col("is_next"))
    )
    together = pl.when(is_part).then(offset).sum().over("place", "turn")
    return (
        offsets.filter((offset * 2 > _WHOLE.abs()) | is_part & (together * 2 > _WHOLE.abs()))
        .group_by("place")
        .agg(pl.col("counterpart_id").sort_by(-offset, "counterpart_id").first())
        .collect()
    )


def _handovers(changes: pl.LazyFrame, monthly: pl.LazyFrame, month: Month) -> pl.LazyFrame:
    """Each change with the peers whose timing and size fit. A peer's `turn` is when it stopped or began."""
    spans = (
        monthly.with_columns(age=months_since("month", month))
        .group_by("entity", "entity_id")
        .agg(began=pl.max("age"), ended=pl.min("age"), active=pl.n_unique("age"))
        .filter(pl.col("active") >= REGULAR_SHARE * (pl.col("began") - pl.col("ended") + 1))
    )
    has_grown = _WHOLE > 0
    loser_ended = pl.when(has_grown).then("ended_peer").otherwise("ended")
    winner_began = pl.when(has_grown).then("began").otherwise("began_peer")
    has_stopped = (loser_ended > 0) & (
        (loser_ended >= STOPPED_MONTHS) | (loser_ended >= winner_began) | (pl.col("comparison") == USUAL)
    )
    loser_began, oldest = pl.when(has_grown).then("began_peer").otherwise("began"), HISTORY_MONTHS - 1
    is_lasting = pl.when(has_grown).then("active_peer").otherwise("active") >= LOSER_MONTHS
    is_lasting |= (loser_began == oldest) & (winner_began == loser_ended - 1)
    goes_on = pl.when(has_grown).then("ended").otherwise("ended_peer") < loser_ended
    is_next = (loser_ended - winner_began).abs() <= STOPPED_MONTHS
    turn = pl.when(has_grown).then("ended_peer").otherwise("began_peer")
    timely = (
        changes.join(spans, on=("entity", "entity_id"))
        .join(spans.rename({"entity_id": "counterpart_id"}), on="entity", suffix="_peer")
        .filter(has_stopped, is_lasting, goes_on)
        .select("place", "entity", "counterpart_id", "whole", *_PERIODS, is_next=is_next, turn=turn)
    )
    opposite = -pl.col("peer") * _WAY
    is_alike = opposite < _WHOLE.abs() * 2
    fitting = (
        _peers_change(timely, monthly, (), "is_next", "entity")
        .filter(
            (opposite * 2 > _WHOLE.abs()) | (opposite > 0) & (pl.col("entity") == "company"),
            is_alike | ~has_grown,
        )
        .select(
            "place", "counterpart_id", opposite=opposite, is_match=is_alike | ~has_grown & pl.col("is_next")
        )
    )
    return timely.join(fitting, on=("place", "counterpart_id"))


def _peers_change(pairs: pl.LazyFrame, rows: pl.LazyFrame, by: tuple[str, ...], *kept: str) -> pl.LazyFrame:
    """As `peer`, between the periods of the change that it is paired with."""
    is_now = pl.col("month") >= pl.col("first_month")
    return (
        pairs.explode("sources")
        .with_columns(source=pl.col("sources").cast(pl.Categorical))
        .join(rows.rename({"entity_id": "counterpart_id"}), on=("entity", "counterpart_id", "source", *by))
        .filter(is_now | pl.col("month").is_between("earlier_first", "earlier_last"))
        .with_columns(spend=pl.when(is_now).then("spend"), earlier_spend=pl.when(~is_now).then("spend"))
        .group_by("place", "counterpart_id", *by)
        .agg(pl.sum("spend", "earlier_spend"), pl.first("scale", "whole", *kept))
        .with_columns(peer=scaled_change())
    )
