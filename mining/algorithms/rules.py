"""Association rules from frequent itemsets."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from .itemsets import TooManyError

MAX_RULES = 1_000_000

Measures = dict[str, np.ndarray]
"""Rules of one length, a row each. Items go by their places among the sorted labels."""


@dataclass(frozen=True)
class _Level:
    """The itemsets of one length. Each of their items is the consequent of one rule, a cell each."""

    sets: np.ndarray
    counts: np.ndarray
    antecedent_counts: np.ndarray
    shorter_confidence: np.ndarray

    @property
    def confidence(self) -> np.ndarray:
        return self.counts[:, None] / self.antecedent_counts


def rules_from_itemsets(
    itemsets: pl.DataFrame,
    baskets: int,
    min_confidence: float = 0.0,
    *,
    max_support: float = 1.0,
    min_lift: float = 0.0,
    min_leverage: float = -1.0,
    min_conviction: float = 0.0,
    min_length: int = 2,
    keep_redundant: bool = False,
) -> pl.DataFrame:
    """The rules with one consequent in the whole result of `frequent_itemsets` on that many `baskets`.

    A rule is redundant unless its `confidence` is above `shorter_confidence`: the best that any part of
    its antecedent has for the same consequent. The empty part counts, so the others have a `lift` above
    one. `conviction` is null for a rule that never fails. A rule's length counts its consequent.
    """
    for name, share in (("min_confidence", min_confidence), ("max_support", max_support)):
        if not 0 <= share <= 1:
            raise ValueError(f"{name} is {share}. Give a share from 0 to 1.")
    if (itemsets["count"] > baskets).any():
        raise ValueError(f"An itemset is in more than {baskets} baskets. Give the number that was mined.")

    def is_wanted(measures: Measures) -> np.ndarray:
        return (
            (measures["support"] <= max_support)
            & (measures["confidence"] >= min_confidence)
            & (measures["lift"] >= min_lift)
            & (measures["leverage"] >= min_leverage)
            & ~(measures["conviction"] < min_conviction)
            & ((measures["confidence"] > measures["shorter_confidence"]) | keep_redundant)
        )

    lengths = itemsets["items"].list.len()
    singles = itemsets.filter(lengths == 1).select(pl.col("items").list.first(), "count").sort("items")
    labels, item_counts = singles["items"], singles["count"].to_numpy()
    found: list[Measures] = []
    min_count = 0
    for level in _levels(itemsets, labels, baskets):
        length = level.sets.shape[1]
        for place in range(length):
            rules = _measured(level, place, item_counts, baskets)
            kept = is_wanted(rules) & (rules["count"] >= min_count) & (length >= max(min_length, 2))
            found.append(_kept(rules, kept))
        if sum(len(rules["count"]) for rules in found) > MAX_RULES:
            # Only the most frequent rules are followed further, to learn the count at which they fit.
            counts = np.concatenate([rules["count"] for rules in found])
            min_count = int(np.sort(counts)[-MAX_RULES - 1]) + 1
            found = [_kept(rules, rules["count"] >= min_count) for rules in found]
    if min_count:
        cause = f"More than {MAX_RULES:,} rules pass."
        if min_count > baskets:
            raise ValueError(f"{cause} Leave the redundant ones out.")
        raise TooManyError(cause, min_count)
    return _named(found, labels)


def _levels(itemsets: pl.DataFrame, labels: pl.Series, baskets: int) -> Iterator[_Level]:
    """A set's key is the row of its prefix and its last item, so its parts are found by binary search."""
    lengths = itemsets["items"].list.len().to_numpy()
    keys: list[np.ndarray] = []
    shorter_counts, shorter_parts, best = np.array([baskets]), np.empty((1, 0), int), np.empty((1, 0))
    for length in range(1, lengths.max(initial=1) + 1):
        rows = itemsets.filter(lengths == length)
        members = rows["items"].list.explode().drop_nulls()
        sets = _rows(labels, members).astype(np.int32).reshape(-1, length)
        prefix = np.zeros(len(sets), np.int64)
        for place, known in enumerate(keys):
            prefix = _rows(known, prefix * len(labels) + sets[:, place])
        order = np.lexsort((sets[:, -1], prefix))
        sets, prefix, counts = sets[order], prefix[order], rows["count"].to_numpy()[order]

        # parts[row, place] is the row, one level down, of the set without the item at that place.
        others = [_rows(keys[-1], part * len(labels) + sets[:, -1]) for part in shorter_parts[prefix].T]
        parts = np.column_stack([*others, prefix])
        # Each rule one item shorter carries the best of those shorter still, so one step back is enough.
        rivals = np.zeros(sets.shape)
        for place in range(length):
            np.maximum(rivals, np.insert(best[parts[:, place]], place, 0, axis=1), out=rivals)
        level = _Level(sets, counts, shorter_counts[parts], rivals)
        yield level
        keys.append(prefix * len(labels) + sets[:, -1])
        shorter_counts, shorter_parts, best = counts, parts, np.maximum(level.confidence, rivals)


def _rows(keys: Any, wanted: Any) -> np.ndarray:
    """Where `wanted` are among the sorted `keys`. Both are arrays, or both Series, which order text."""
    rows = np.asarray(
        keys.search_sorted(wanted) if isinstance(keys, pl.Series) else keys.searchsorted(wanted)
    )
    if (rows == len(keys)).any() or (keys[rows] != wanted).any():
        raise ValueError("A part of an itemset is missing. Give the whole result of frequent_itemsets.")
    return rows.astype(np.int64)


def _measured(level: _Level, place: int, item_counts: np.ndarray, baskets: int) -> Measures:
    """Each measure is one division of whole numbers, so a rule exactly on a threshold passes it."""
    both, antecedent = level.counts, level.antecedent_counts[:, place]
    consequent = item_counts[level.sets[:, place]]
    failures = np.where(antecedent > both, antecedent - both, np.nan)
    return {
        "antecedent": np.delete(level.sets, place, axis=1),
        "consequent": level.sets[:, place],
        "count": both,
        "antecedent_count": antecedent,
        "consequent_count": consequent,
        "support": both / baskets,
        "confidence": both / antecedent,
        "shorter_confidence": level.shorter_confidence[:, place],
        "lift": both * baskets / (antecedent * consequent),
        "leverage": (both * baskets - antecedent * consequent) / baskets**2,
        "conviction": antecedent * (baskets - consequent) / (failures * baskets),
    }


def _kept(rules: Measures, kept: np.ndarray) -> Measures:
    rows = np.flatnonzero(kept)
    return {name: values.take(rows, axis=0) for name, values in rules.items()}


def _named(found: list[Measures], labels: pl.Series) -> pl.DataFrame:
    """One frame in the order of antecedent and consequent, with labels for places."""
    sets = [rules.pop("antecedent") for rules in found]
    columns = {name: np.concatenate([rules[name] for rules in found]) for name in found[0]}
    lists = [labels.gather(part.ravel()).reshape(part.shape).arr.to_list() for part in sets if len(part)]
    columns |= {
        "consequent": labels.gather(columns["consequent"]),
        "conviction": pl.Series(columns["conviction"], nan_to_null=True),
    }
    antecedents = pl.concat(lists or [pl.Series(dtype=pl.List(labels.dtype))])
    return pl.DataFrame({"antecedent": antecedents, **columns}).sort("antecedent", "consequent")
