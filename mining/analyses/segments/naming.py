"""Plain-language names, such as "frequent small orders". A segment's id is its name without spaces."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from .model import Scaling

# Each word, and the z-score that it stands for.
PACES = {"rare": -1.4, "occasional": -0.7, "regular": 0.0, "frequent": 0.9, "very frequent": 2.0}
SIZES = {"very small": -2.0, "small": -1.0, "mid-sized": 0.0, "large": 1.0, "very large": 2.0}
DETAILS = {
    "many {others}": ("counterparties", 1),
    "few {others}": ("counterparties", -1),
    "many lines": ("lines_per_order", 1),
    "few lines": ("lines_per_order", -1),
}
# A detail is true from this z-score on, and is added to tell two segments apart.
DETAIL_FROM = 0.3
DETAIL_COST = 0.2
FALSE_DETAIL_COST = 100.0
# An old name is kept while it costs no more than this over the best one.
LEEWAY = 0.4
# Beyond this much over the best name, a name misleads: about one and a half words out.
MISLEADING = 1.5
# The share of two segments' members that they must have in common to be the same segment.
LEAST_OVERLAP = 0.25

Position = Mapping[str, float]


@dataclass(frozen=True)
class Name:
    pace: str
    size: str
    detail: str

    def text(self, entity: str) -> str:
        detail = self.detail.format(others="buyers" if entity == "supplier" else "suppliers")
        return f"{self.pace} {self.size} orders" + (f", {detail}" if detail else "")

    def cost(self, position: Position) -> float:
        """How badly it describes a segment at `position`, in squared z-scores."""
        cost = _miss(PACES, self.pace, position["orders_per_year"])
        cost += _miss(SIZES, self.size, position["order_size"])
        if not self.detail:
            return cost
        trait, direction = DETAILS[self.detail]
        strength = direction * position.get(trait, 0.0)
        return cost + (DETAIL_COST / (1 + strength) if strength >= DETAIL_FROM else FALSE_DETAIL_COST)


NAMES = [Name(*words) for words in product(PACES, SIZES, ["", *DETAILS])]


def segment_id(name: str) -> str:
    return re.sub(r"\W+", "-", name)


def named(
    centres: pl.DataFrame, members: pl.DataFrame, scaling: Scaling, entity: str, old_names: pl.Series | None
) -> pl.DataFrame:
    """`centres` with names and ids in place of the numbers by which they and `members` know segments."""
    positions = _positions(members, scaling)
    numbers, segment = np.unique(members["segment_id"], return_inverse=True)
    overlaps = pl.DataFrame({"segment": segment, "old_name": old_names}).drop_nulls()
    names = lasting_names([positions[number] for number in numbers], entity, overlaps)
    return centres.with_columns(
        segment_id=pl.col("segment_id").replace_strict(numbers, [segment_id(name) for name in names]),
        name=pl.col("segment_id").replace_strict(numbers, names),
    )


def any_name_misleads(members: pl.DataFrame, scaling: Scaling, entity: str) -> bool:
    """Whether some segment's pace or order size is now far from what its name says."""
    by_text = {name.text(entity): name for name in NAMES}
    for text, position in _positions(members, scaling).items():
        pace = min(PACES, key=lambda word: _miss(PACES, word, position["orders_per_year"]))
        size = min(SIZES, key=lambda word: _miss(SIZES, word, position["order_size"]))
        best = Name(pace, size, "").cost(position)
        if replace(by_text[text], detail="").cost(position) > best + MISLEADING:
            return True
    return False


def lasting_names(positions: Sequence[Position], entity: str, overlaps: pl.DataFrame) -> list[str]:
    """A distinct name for each segment: that of the old one it continues, if still true, else the best free.

    `overlaps` has a row for each member of both models: its `segment` by number, and its `old_name`.
    """
    from scipy.optimize import linear_sum_assignment  # slow to load, and needed only in a refit

    texts = [name.text(entity) for name in NAMES]
    costs = np.array([[name.cost(position) for name in NAMES] for position in positions])
    shared = np.zeros_like(costs)
    for segment, old_name, members in overlaps.group_by("segment", "old_name").len().iter_rows():
        shared[segment, texts.index(old_name)] = members
    jaccard = shared / np.maximum(shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared, 1)
    inherits = (jaccard >= LEAST_OVERLAP) & (costs <= costs.min(axis=1, keepdims=True) + LEEWAY)
    # A name that can be inherited beats any that cannot, and goes to the heir with the most in common.
    _, chosen = linear_sum_assignment(np.where(inherits, -FALSE_DETAIL_COST * jaccard, costs))
    return [texts[index] for index in chosen]


def _positions(members: pl.DataFrame, scaling: Scaling) -> dict[Any, Position]:
    """Each segment's medians, by its name. They describe members better than a centre does."""
    scores, names = scaling.apply(members), members["name"]
    return {
        name: dict(zip(scaling.traits, np.median(scores[(names == name).to_numpy()], axis=0), strict=True))
        for name in names.unique()
    }


def _miss(words: Mapping[str, float], word: str, score: float) -> float:
    within_range = min(max(score, min(words.values())), max(words.values()))
    return float(within_range - words[word]) ** 2
