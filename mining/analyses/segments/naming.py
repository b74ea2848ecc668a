"""Gives each segment a name that is true of its members and of their money, and keeps it while it is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, product
from typing import Any

import numpy as np
import polars as pl

from .words import DETAILS, PACES, SIZES, SPENDS, Name, Word, numbered, parsed, segment_id


@dataclass(frozen=True)
class Leeway:
    spend: float
    """The share of a segment's spend that its name may be untrue of."""
    members: float
    median: float
    """The factor by which a median may lie outside its word's range."""


# A name is harder to get than to keep, so that one on a border does not change every month.
TO_GET = Leeway(spend=0.06, members=0.15, median=1)
TO_KEEP = Leeway(spend=0.08, members=0.2, median=1.5)
# The share of two segments' members that they must have in common to be the same segment.
LEAST_OVERLAP = 0.25
_COLUMNS = {"spend_per_year", *(word.column for word in (*SPENDS, *PACES, *SIZES, *DETAILS))}


class Segment:
    """Its members, as far as names go."""

    def __init__(self, columns: list[str], rows: np.ndarray) -> None:
        self.values = dict(zip(columns, rows.T, strict=True))
        self.medians = dict(zip(columns, np.median(rows, axis=0), strict=True))
        self.spend = self.values["spend_per_year"]

    def suggests(self, word: Word, factor: float = 1) -> bool:
        low, high = word.median
        return low / factor <= self.medians.get(word.column, np.nan) < high * factor

    def bears(self, name: Name, leeway: Leeway) -> bool:
        untrue = np.zeros(len(self.spend), bool)
        for word in name.words:
            if not self.suggests(word, leeway.median):
                return False
            untrue |= (self.values[word.column] < word.member[0]) | (
                self.values[word.column] > word.member[1]
            )
        return untrue.mean() <= leeway.members and self.spend[untrue].sum() <= leeway.spend * self.spend.sum()

    def fullest_name(self) -> Name:
        """Where not all three words are true together, size goes first and spend last."""
        choices = ([*filter(self.suggests, words), None] for words in (SPENDS, PACES, SIZES))
        return next(name for words in product(*choices) if self.bears(name := Name(*words), TO_GET))


def names_hold(members: pl.DataFrame, entity: str) -> bool:
    return all(_keeps(segment, text, entity) for text, segment in _segments(members).items())


def renamed(rows: pl.DataFrame, names: dict[Any, str]) -> pl.DataFrame:
    """Centres or members, with the new `names` and their ids in place of the old."""
    ids = {label: segment_id(text) for label, text in names.items()}
    return rows.with_columns(
        segment_id=pl.col("name").replace_strict(ids), name=pl.col("name").replace_strict(names)
    )


def lasting_names(members: pl.DataFrame, entity: str, old_names: pl.Series | None) -> dict[Any, str]:
    """A distinct name for each segment: that of the old one it continues, if still true, else its fullest."""
    segments = _segments(members)
    fullest = {label: segment.fullest_name() for label, segment in segments.items()}
    names: dict[Any, str] = {}
    for label, old in _heirs(members["name"], old_names):
        name = parsed(old, entity)
        says_enough = name and not name.is_vaguer_than(fullest[label])
        is_free = label not in names and old not in names.values()
        if is_free and says_enough and _keeps(segments[label], old, entity):
            names[label] = old
    for label in sorted(segments.keys() - names.keys(), key=lambda one: (-segments[one].spend.mean(), one)):
        twins = [segments[other] for other in segments if other != label and fullest[other] == fullest[label]]
        text = _told_apart(fullest[label], segments[label], twins).text(entity)
        names[label] = next(one for n in count(1) if (one := numbered(text, n)) not in names.values())
    return names


def _segments(members: pl.DataFrame) -> dict[Any, Segment]:
    columns = [column for column in members.columns if column in _COLUMNS]
    parts = members[["name", *columns]].partition_by("name", as_dict=True, include_key=False)
    return {label: Segment(columns, rows.to_numpy()) for (label,), rows in parts.items()}


def _keeps(segment: Segment, text: str, entity: str) -> bool:
    name = parsed(text, entity)
    return name is not None and segment.bears(name, TO_KEEP)


def _heirs(labels: pl.Series, old_names: pl.Series | None) -> Iterator[tuple[Any, str]]:
    """Each segment with an old name whose members it shares, closest first by Jaccard's index."""
    if old_names is None:
        return
    shared = pl.col("len")
    overlaps = pl.DataFrame({"label": labels, "old": old_names}).group_by("label", "old").len()
    overlaps = overlaps.with_columns(
        shared / (shared.sum().over("label") + shared.sum().over("old") - shared)
    )
    yield from overlaps.filter(shared >= LEAST_OVERLAP).sort(-shared, "label", "old").drop("len").iter_rows()


def _told_apart(name: Name, segment: Segment, twins: list[Segment]) -> Name:
    """With a detail that is true of `segment` and of none of its `twins`, if it has any."""
    for word in DETAILS if twins else ():
        detailed = replace(name, detail=word)
        if segment.bears(detailed, TO_GET) and not any(twin.suggests(word) for twin in twins):
            return detailed
    return name
