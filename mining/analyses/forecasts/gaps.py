"""Which of the sources' gaps a forecast estimates, and which count as they were loaded."""

from itertools import groupby

import numpy as np
import polars as pl

from ....schemas.month import Month
from ....schemas.settings.matching import MatchingSettings
from ....schemas.tables.features import MISSING, UNMATCHED
from ...algorithms.forecasting import YEAR, Floats
from ...features.coverage import without_gaps

# This many gaps in a row are more likely an off-season or a pause than lost files.
PAUSE_MONTHS = 3

Gaps = dict[str, list[int]]
"""For each source that has any, their places among the months."""


def gaps_and_pauses(
    coverage: pl.DataFrame, sources: list[str], months: list[Month], matching: MatchingSettings
) -> tuple[Gaps, Gaps]:
    """Those to estimate, and those in pauses. One whose month is excused a year later was an off-season."""
    gaps: Gaps = {}
    pauses: Gaps = {}
    idle, lost = _absent(coverage.filter(pl.col("source").is_in(sources), channel="marketplace"), months)
    # Invoices for the orders that an estimate stands in for must not count as loaded too.
    awaited = [
        lost[max(row - len(matching.reach(month)), 0) : row + 1].sum() for row, month in enumerate(months)
    ]
    for source in sources:
        own = coverage.filter(source=source)
        excused = _places(own.filter(pl.col("present") < 1, pl.col("gap").ne_missing(MISSING)), months)
        paused, unmatched = _paused(own, months), _places(own.filter(gap=UNMATCHED), months)
        for run in _runs(own.drop_nulls("gap"), months):
            for row in (row for row in run if row + YEAR not in excused):
                # An outside source's gap outlasts the marketplace's that causes it.
                is_pause = idle[run].max() > awaited[row] if row in unmatched else row in paused
                (pauses if is_pause else gaps).setdefault(source, []).append(row)
    return gaps, pauses


def short_gaps(coverage: pl.DataFrame, source: str, months: list[Month]) -> list[int]:
    """The gaps in which all that was loaded is spend, since none of it can be an invoice for a missing order."""
    own = coverage.filter(source=source)
    missing = _places(own.filter(gap=MISSING), months)
    if own["channel"][0] == "marketplace":
        return missing
    lost = set(_places(coverage.filter(channel="marketplace", gap=MISSING), months))
    apart = (run for run in _runs(own.drop_nulls("gap"), months) if lost.isdisjoint(run))
    return [row for run in apart for row in run if row in missing]


def outside_gap_starts(coverage: pl.DataFrame, months: list[Month]) -> list[int]:
    return [run[0] for run in _runs(coverage.drop_nulls("gap").filter(channel="outside"), months)]


def _absent(marketplaces: pl.DataFrame, months: list[Month]) -> tuple[Floats, Floats]:
    """For each month, the usual spend of those that pause in it, and of those that have a shorter gap."""
    idle, lost = np.zeros((2, len(months)))
    for own in marketplaces.sort("source").partition_by("source"):
        usual = without_gaps(own).select(pl.col("spend").abs().cast(pl.Float64).mean()).item()
        paused = _paused(own, months)
        for row in _places(own.filter(gap=MISSING), months):
            (idle if row in paused else lost)[row] += usual or 0
    return idle, lost


def _paused(own: pl.DataFrame, months: list[Month]) -> list[int]:
    return [row for run in _runs(own.filter(gap=MISSING), months) if len(run) >= PAUSE_MONTHS for row in run]


def _places(rows: pl.DataFrame, months: list[Month]) -> list[int]:
    """Of those of `months` that have a row."""
    marked = set(rows["month"])
    return [place for place, month in enumerate(months) if month.first_day in marked]


def _runs(rows: pl.DataFrame, months: list[Month]) -> list[list[int]]:
    """Those places in unbroken runs."""
    runs = groupby(range(len(months)), _places(rows, months).__contains__)
    return [list(run) for is_marked, run in runs if is_marked]
