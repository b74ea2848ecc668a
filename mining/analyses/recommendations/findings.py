"""The items that head several buyers' lists."""

from collections.abc import Iterator

import polars as pl

from ....schemas.finding import POSSIBLE, Finder, Finding, Kind, figures, largest_first, lines_where
from ....schemas.month import Month
from ....schemas.step import Read
from .tables import RECOMMENDATIONS

SUGGESTION = Kind(
    "suggestion",
    "None: what buyers would spend on it is unknown",
    "Show it to those buyers; results.recommendations names them.",
    lines_where("o.item_id = (f.figures->>'item_id') AND o.is_activity", role="'comparison'"),
    for_marketplace=True,
)


def _suggestions(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    template = "“{item_id:item}” is the first thing to show {lists:,} buyers who have never bought it."
    firsts = rows.filter(rank=1).group_by("item_id").agg(pl.col("buyers").max(), lists=pl.len())
    for row in largest_first(firsts.filter(pl.col("lists") > 1), "lists"):
        shown = figures(row, "item_id", "lists", "buyers")
        yield Finding(
            SUGGESTION,
            template,
            None,
            shown,
            about=(row["item_id"],),
            first_month=month - 11,
            why="It has been bought by {buyers:count:other}.",
            confidence=POSSIBLE,
        )


FINDERS = [Finder(Read(RECOMMENDATIONS, ("rank", "item_id", "buyers")), _suggestions, [SUGGESTION])]
