"""The items that head several buyers' lists."""

from collections.abc import Iterator

import polars as pl

from ....schemas.finding import Finder, Finding, figures, largest_first, lines_where
from ....schemas.month import Month
from ....schemas.step import Read
from .tables import RECOMMENDATIONS


def _suggestions(rows: pl.DataFrame, month: Month) -> Iterator[Finding]:
    """What buyers would spend on them is unknown, so these have no amount and come last."""
    template = (
        "“{item_id:item}” is the first thing to show {lists:,} buyers who have never bought it; "
        "{buyers:,} others have."
    )
    firsts = rows.filter(rank=1).group_by("item_id").agg(pl.col("buyers").max(), lists=pl.len())
    for row in largest_first(firsts.filter(pl.col("lists") > 1), "lists"):
        shown = figures(row, "item_id", "lists", "buyers")
        yield Finding("suggestion", template, None, shown, about=(row["item_id"],), first_month=month - 11)


_LINES = lines_where("o.item_id = (f.figures->>'item_id') AND o.is_activity", role="'comparison'")
FINDERS = [Finder(Read(RECOMMENDATIONS, ("rank", "item_id", "buyers")), _suggestions, {"suggestion": _LINES})]
