"""The level-wise search for class association rules, as CBA and LC do it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..arrays import places_within
from .bitsets import covers, sizes

# An iteration's limits. Past them only the itemsets with most leverage are joined.
MAX_JOINS = 50_000
MAX_JOINED_WORDS = 50_000_000


@dataclass(frozen=True)
class Candidates:
    """Rules in CBA's order: by confidence, then support, then the shorter, then the earlier found."""

    itemsets: np.ndarray
    """(rules, longest); a shorter itemset repeats its last item."""
    lengths: np.ndarray
    counts: np.ndarray
    """(rules, classes): the rows that each covers. It predicts the commonest class, the first of equals."""
    joins: list[int]
    is_exhaustive: bool


def search(
    items: np.ndarray,
    classes: np.ndarray,
    min_rows: int,
    min_confidence: float,
    max_length: int,
    within_class: bool = False,
) -> Candidates:
    """`items` and `classes` are bitsets. An itemset keeps only its commonest class, the first of equals.
    LC is `within_class`: it joins only itemsets of one class."""
    itemsets = np.arange(len(items))[:, None]
    counts = _class_counts(items, itemsets, classes)
    budget = min(MAX_JOINS, MAX_JOINED_WORDS // classes.shape[1])
    joins, levels, is_exhaustive = [int(np.count_nonzero(counts))], [], True
    while True:
        frequent = counts.max(axis=1) >= min_rows
        if levels and frequent.any():
            joins.append(int(counts.any(axis=1).sum()))
        itemsets, counts = itemsets[frequent], counts[frequent]
        confident = counts.max(axis=1) / counts.sum(axis=1) >= min_confidence
        levels.append((itemsets[confident], counts[confident]))
        if not frequent.any() or len(levels) == max_length:
            return _ranked(levels, joins, is_exhaustive)
        merit = _leverage(counts, sizes(classes))
        if within_class:
            itemsets, is_whole = _joined_within_class(itemsets, counts.argmax(axis=1), merit, budget)
        else:
            itemsets, is_whole = _joined(itemsets, merit, budget)
        is_exhaustive &= is_whole
        counts = _class_counts(items, itemsets, classes)


def _class_counts(items: np.ndarray, itemsets: np.ndarray, classes: np.ndarray) -> np.ndarray:
    counts = np.zeros((len(itemsets), len(classes)), dtype=np.int64)
    for start, block in covers(items, itemsets):
        for label, members in enumerate(classes):
            counts[start : start + len(block), label] = sizes(block & members)
    return counts


def _leverage(counts: np.ndarray, class_sizes: np.ndarray) -> np.ndarray:
    """The most rows of any class that each itemset has beyond what chance would give it."""
    return (counts - counts.sum(axis=1, keepdims=True) * class_sizes / class_sizes.sum()).max(axis=1)


def _joined_within_class(
    itemsets: np.ndarray, labels: np.ndarray, merit: np.ndarray, budget: int
) -> tuple[np.ndarray, bool]:
    """The two parents that share a class may differ in any item, so each item takes a turn as the last."""
    length = itemsets.shape[1]
    turns = [
        np.column_stack([labels, np.delete(itemsets, last, axis=1), itemsets[:, last]])
        for last in range(length)
    ]
    unions, is_whole = _joined(np.vstack(turns), np.tile(merit, length), budget)
    return pl.DataFrame(np.sort(unions[:, 1:]), orient="row").unique().sort(pl.all()).to_numpy(), is_whole


def _joined(itemsets: np.ndarray, merit: np.ndarray, budget: int) -> tuple[np.ndarray, bool]:
    """The unions of itemsets that differ in their last item only, and whether the budget allowed them all."""
    order = np.lexsort(itemsets.T[::-1])
    itemsets, prefixes = itemsets[order], itemsets[order, :-1]
    family = np.r_[0, (prefixes[1:] != prefixes[:-1]).any(axis=1).cumsum()]
    kept = _affordable(family, merit[order], budget)
    itemsets, family = itemsets[kept], family[kept]
    later = np.searchsorted(family, family, side="right") - np.arange(len(family)) - 1
    left = np.repeat(np.arange(len(family)), later)
    right = left + 1 + places_within(left)
    return np.column_stack([itemsets[left], itemsets[right, -1]]), bool(kept.all())


def _affordable(family: np.ndarray, merit: np.ndarray, budget: int) -> np.ndarray:
    """Admits itemsets best first. Each costs one join with every better member of its family."""
    best_first = np.argsort(-merit, kind="stable")
    cost = np.empty_like(family)
    cost[np.lexsort((-merit, family))] = places_within(family)
    kept = np.empty(len(family), dtype=bool)
    kept[best_first] = cost[best_first].cumsum() <= budget
    return kept


def _ranked(levels: list[tuple[np.ndarray, np.ndarray]], joins: list[int], is_exhaustive: bool) -> Candidates:
    places = np.arange(len(levels))
    itemsets = np.vstack([sets[:, places.clip(max=sets.shape[1] - 1)] for sets, _ in levels])
    lengths = np.repeat(places + 1, [len(sets) for sets, _ in levels])
    counts = np.vstack([counts for _, counts in levels])
    hits = counts.max(axis=1)
    order = np.lexsort((lengths, -hits, -hits / counts.sum(axis=1)))
    return Candidates(itemsets[order], lengths[order], counts[order], joins, is_exhaustive)
