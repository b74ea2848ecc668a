"""Which of the sources' gaps a forecast estimates, and which count as they were loaded."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np
import polars as pl

from ....schemas.month import Month
from ....schemas.settings.matching import MatchingSettings
from ....schemas.tables.features import MISSING, UNMATCHED
from ...algorithms.forecasting import YEAR, Floats, filled
from ...features.coverage import without_gaps

# This many gaps in a row are more likely an off-season or a pause than lost files.
PAUSE_MONTHS = 3

Places = dict[str, list[int]]
"""For each source that has any, their places among the months."""


class Gaps:
    """Those of `sources` in `months`. One whose month is excused a year later was an off-season."""

    def __init__(
        self, coverage: pl.DataFrame, sources: list[str], months: list[Month], matching: MatchingSettings
    ) -> None:
        self.estimated: Places = {}
        self.paused: Places = {}
        # For an outside source's gaps beside a pause, the most trade that it can have moved there.
        self._movable: dict[tuple[str, int], float] = {}
        self._invoicing = set(coverage.filter(pl.col("matched") > 0)["source"])
        self._short = {source: _short_gaps(coverage, source, months) for source in sources}
        outside = coverage.drop_nulls("gap").filter(channel="outside")
        self._outside_starts = [run[0] for run in _runs(outside, months)]
        self._in_reach = [
            range(max(row - len(matching.reach(month)), 0), row + 1) for row, month in enumerate(months)
        ]
        marketplaces = coverage.filter(pl.col("source").is_in(sources), channel="marketplace")
        self._marketplaces = set(marketplaces["source"])
        idle, lost = _absent(marketplaces, months)
        for source in sources:
            self._sort(source, coverage.filter(source=source), months, idle, lost)

    def _sort(
        self, source: str, own: pl.DataFrame, months: list[Month], idle: Floats, lost: set[int]
    ) -> None:
        excused = _places(own.filter(pl.col("present") < 1, pl.col("gap").ne_missing(MISSING)), months)
        paused, unmatched = _paused(own, months), _places(own.filter(gap=UNMATCHED), months)
        for run in _runs(own.drop_nulls("gap"), months):
            # Invoices for orders from before these months are in them only once.
            if run[0] == 0 and set(run) <= set(unmatched) - lost and not idle[run].any():
                continue
            for row in (row for row in run if row + YEAR not in excused):
                # An outside source's gap outlasts the marketplace's that causes it.
                is_beside_pause = row in unmatched and idle[run].any()
                if row in paused or (is_beside_pause and lost.isdisjoint(self._in_reach[row])):
                    self.paused.setdefault(source, []).append(row)
                else:
                    self.estimated.setdefault(source, []).append(row)
                    if is_beside_pause:
                        self._movable[source, row] = idle[run].max()

    def totals(self, loaded: Mapping[str, Floats], others: Floats) -> tuple[Floats, Floats]:
        """All spend as loaded, and with the gaps filled. `loaded` has that of each source with one: a row a month."""
        estimates = {source: self._estimate(source, spend) for source, spend in loaded.items()}
        lost = np.zeros(others.shape)
        for source in sorted(self._marketplaces.intersection(loaded)):
            lost += np.maximum(estimates[source] - loaded[source], 0)
        for (source, row), movable in self._movable.items():
            if source not in loaded:
                continue
            # Its excess is invoices as far as orders were lost, and then trade that the pause has moved.
            usual, rest = estimates[source][row], loaded[source][row]
            if source in self._invoicing:
                for ordered in self._in_reach[row]:
                    invoiced = (rest - usual).clip(0, lost[ordered])
                    rest, lost[ordered] = rest - invoiced, lost[ordered] - invoiced
            estimates[source][row] = np.minimum(rest, usual + movable)
        actual, history = sum(loaded.values(), others), sum(estimates.values(), others.copy())
        # An outside source's excess has been spent too, but in later months it is the missing orders' invoices.
        history[self._outside_starts] = np.maximum(actual, history)[self._outside_starts]
        return actual, history

    def _estimate(self, source: str, spend: Floats) -> Floats:
        estimate, short = filled(spend, self.estimated[source]), self._short[source]
        estimate[short] = np.maximum(spend, estimate)[short]
        return estimate


def _short_gaps(coverage: pl.DataFrame, source: str, months: list[Month]) -> list[int]:
    """The gaps in which all that was loaded is spend, since none of it can be an invoice for a missing order."""
    own = coverage.filter(source=source)
    missing = _places(own.filter(gap=MISSING), months)
    if own["channel"][0] == "marketplace":
        return missing
    lost = set(_places(coverage.filter(channel="marketplace", gap=MISSING), months))
    apart = (run for run in _runs(own.drop_nulls("gap"), months) if lost.isdisjoint(run))
    return [row for run in apart for row in run if row in missing]


def _absent(marketplaces: pl.DataFrame, months: list[Month]) -> tuple[Floats, set[int]]:
    """For each month, the usual spend of those that pause in it; and the months in which one has a shorter gap."""
    idle, lost = np.zeros(len(months)), set()
    for own in marketplaces.sort("source").partition_by("source"):
        paused = _paused(own, months)
        idle[paused] += without_gaps(own).select(pl.col("spend").abs().cast(pl.Float64).mean()).item() or 0
        lost |= set(_places(own.filter(gap=MISSING), months)).difference(paused)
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
