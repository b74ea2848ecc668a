"""A few short rules that tell one class from the rest, for reading and not for predicting.

CBA's search and coverage, with another ranking: by confidence first, a sliver that is 100% pure would beat a
rule that is 98% pure and describes the whole class.
"""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from .binning import mdl_cuts
from .bitsets import covers, packed, sizes
from .conditions import Range, numbers
from .search import search

MAX_RULES = 3
MAX_CONDITIONS = 3
SIGNIFICANT_DIGITS = 2
# Halving twice gives a column three thresholds at most.
CUT_DEPTH = 2
# What a rule must describe that no earlier one did: a share of the class, and enough rows to be no accident.
MIN_SHARE, MIN_ROWS = 0.1, 5
# What a condition must add to a rule's F1 score to be worth reading.
CONDITION_COST = 0.03
# A rule must beat the class's share of all rows by this factor, or else get halfway from there to certainty.
MIN_LIFT = 1.5


def portrait(table: pl.DataFrame, members: np.ndarray, min_confidence: float = 0) -> list[tuple[Range, ...]]:
    """Rules for the rows where `members` holds, best first. `table` is numeric. Noise gives none."""
    min_rows = max(MIN_ROWS, math.ceil(MIN_SHARE * members.sum()))
    values = {column.name: numbers(column) for column in table}
    conditions = [
        one for column in table for one in _thresholds(column, values[column.name], members, min_rows)
    ]
    items = packed((one.includes(values[one.column]) for one in conditions), table.height)
    classes = packed([members, ~members], table.height)
    # Asked about the members alone, the search keeps itemsets in which they are a minority too.
    found = search(items, classes[:1], min_rows, min_confidence=0, max_length=MAX_CONDITIONS)
    if not len(found.itemsets):
        return []
    base = float(members.mean())
    choice = _Choice(
        np.vstack([block for _, block in covers(items, found.itemsets)]),
        found.lengths,
        min_rows,
        min_confidence=max(min_confidence, min(MIN_LIFT * base, (1 + base) / 2)),
    )
    return [
        _merged([conditions[item] for item in found.itemsets[place]]) for place in choice.covering(classes)
    ]


@dataclass(frozen=True)
class _Choice:
    covers: np.ndarray
    lengths: np.ndarray
    min_rows: int
    min_confidence: float

    def covering(self, classes: np.ndarray) -> list[int]:
        """Takes the best rule, sets its rows aside, and judges the others on the rows left."""
        chosen, left = [], classes
        for _ in range(MAX_RULES):
            hits, misses = (sizes(self.covers & rows) for rows in left)
            worthy = (hits >= self.min_rows) & (hits >= self.min_confidence * (hits + misses))
            if not worthy.any():
                break
            score = 2 * hits / (hits + misses + sizes(left[0])) - CONDITION_COST * self.lengths
            chosen.append(int(np.where(worthy, score, -np.inf).argmax()))
            left = left & ~self.covers[chosen[-1]]
        return chosen


def _thresholds(column: pl.Series, values: np.ndarray, members: np.ndarray, min_rows: int) -> list[Range]:
    """Both sides of each cut. Cuts are rounded before anything is counted, so figures fit the words."""
    cuts = mdl_cuts(values, members.astype(int), min_rows, CUT_DEPTH)
    if column.dtype.is_integer():
        cuts = [math.ceil(cut) for cut in cuts]
    rounded = sorted({float(f"{cut:.{SIGNIFICANT_DIGITS}g}") for cut in cuts})
    return [side for cut in rounded for side in (Range(column.name, low=cut), Range(column.name, high=cut))]


def _merged(conditions: list[Range]) -> tuple[Range, ...]:
    """One range for each column."""
    ranges: dict[str, Range] = {}
    for new in conditions:
        old = ranges.get(new.column, new)
        ranges[new.column] = Range(new.column, max(old.low, new.low), min(old.high, new.high))
    return tuple(ranges.values())
