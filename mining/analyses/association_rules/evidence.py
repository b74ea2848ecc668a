"""Which rules have the evidence to be expected to hold."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from ....schemas.settings.rules import RuleSettings
from ...algorithms.imports import sparse, special
from ...algorithms.itemsets.holders import holders_of
from ...algorithms.rule_significance import (
    design_effects,
    discoveries,
    fill_rates,
    least_confidence,
    p_values,
    possible_rules,
)
from .baskets import Baskets, padded_places, renumbered, tallied, tallied_densely

DOUBT = 0.01
"""The chance that a rule's true confidence is below the bound by which it is judged."""
RECENT_MONTHS = 3
SURE_SHARE = 0.8
"""Among a rule's current buyers, the bound must reach this share of `min_confidence`."""


@dataclass(frozen=True)
class _Sets:
    """Distinct sets of columns: the baskets that hold each, and how many of them each buyer has."""

    holders: sparse.csr_array
    buyers: np.ndarray
    by_buyer: sparse.csr_array

    @classmethod
    def among(cls, sets: np.ndarray, baskets: Baskets) -> tuple[_Sets, np.ndarray]:
        """Also returns the number of each row's set. Numbers follow the order of the rows' values."""
        places = renumbered(sets)
        keys = np.ravel_multi_index(tuple(places.T), (places.max() + 1,) * sets.shape[1])
        _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
        holders = holders_of(baskets.matrix, sets[first])
        buyers = np.zeros(len(baskets), np.int32) if baskets.buyers is None else baskets.buyers
        return cls(holders, buyers, tallied(holders, buyers)), numbers


def well_founded(rules: pl.DataFrame, baskets: Baskets, settings: RuleSettings) -> pl.DataFrame:
    """The rules that many buyers bear out in many months, beyond chance, each with its `least_confidence`.

    `whole` numbers the set of a rule's members, and `part` its antecedent, in the order of antecedents. `usual`
    is the consequent's share of baskets with the same range as the antecedent's.
    """
    counts = np.diff(baskets.matrix.indptr)
    things, lengths = int(np.count_nonzero(counts >= settings.min_baskets)), range(2, settings.max_length + 1)
    # Each length gets an equal part of the risk, or the many triples would drown the pairs.
    tried = np.array([0, *(possible_rules(things, length) * len(lengths) for length in lengths)])
    rules = rules.with_columns(tried=tried[rules["antecedent"].list.len()], chance="shorter_confidence")
    # Chance only rises below, so testing early spares counting the baskets of hopeless rules.
    if (rules := _significant(rules, settings)).is_empty():
        return rules
    months = renumbered(baskets.months)
    members = np.sort(np.column_stack([_antecedents(rules), rules["consequent"]]))
    # A padded pair is spelled one way, whichever of the two was repeated.
    members[:, 1] = np.where(members[:, 0] == members[:, 1], members[:, -1], members[:, 1])
    wholes, whole = _Sets.among(members, baskets)
    if (rules := _repeated(rules.with_columns(whole=whole), wholes, months, baskets, settings)).is_empty():
        return rules
    parts, part = _Sets.among(_antecedents(rules), baskets)
    usual = _chance_by_range(rules, parts, part, baskets)
    chance = np.max([rules["chance"].to_numpy(), usual, _chance_by_size(rules, parts, part, baskets)], axis=0)
    rules = _significant(rules.with_columns(part=part, usual=usual, chance=chance), settings)

    confidence, chance = rules["confidence"].to_numpy(), rules["chance"].to_numpy()
    # A buyer repeats itself from basket to basket, so a rule must also stand with each as one success.
    witnesses = rules["buyers"].fill_null(rules["count"]).to_numpy()
    rules = rules.filter(p_values(witnesses, confidence, chance) < DOUBT)

    held, part = wholes.by_buyer[rules["whole"].to_numpy()], rules["part"].to_numpy()
    independent = rules["count"].to_numpy() / design_effects(held, parts.by_buyer, part)
    bound = least_confidence(independent, rules["confidence"].to_numpy(), DOUBT)
    is_current = _is_current(held, parts, part, months, SURE_SHARE * settings.min_confidence)
    return rules.with_columns(least_confidence=bound).filter(is_current)


def _antecedents(rules: pl.DataFrame) -> np.ndarray:
    return rules["antecedent"].explode().to_numpy()[padded_places(rules["antecedent"])]


def _significant(rules: pl.DataFrame, settings: RuleSettings) -> pl.DataFrame:
    p = p_values(*(rules[name].to_numpy() for name in ("count", "confidence", "chance")))
    return rules.filter(discoveries(p * rules["tried"].to_numpy(), settings.false_discovery_rate))


def _repeated(
    rules: pl.DataFrame, wholes: _Sets, months: np.ndarray, baskets: Baskets, settings: RuleSettings
) -> pl.DataFrame:
    """Leaves out what one event, a habit that has ended or one buyer's standing order would explain."""
    whole = rules["whole"].to_numpy()
    seen = tallied_densely(wholes.holders, months)[whole] > 0
    kept = np.minimum(seen.mean(axis=1), seen[:, -RECENT_MONTHS:].mean(axis=1)) >= settings.min_month_share
    buyers = pl.lit(None, pl.Int64)
    if baskets.buyers is not None:
        buyers = np.diff(wholes.by_buyer.indptr).astype(np.int64)[whole]
        top_share = wholes.by_buyer.max(axis=1).toarray()[whole] / rules["count"].to_numpy()
        kept &= (buyers >= settings.min_buyers) & (top_share <= settings.max_buyer_share)
    return rules.with_columns(months=seen.sum(axis=1), buyers=buyers).filter(kept)


def _is_current(
    held: sparse.csr_array, parts: _Sets, part: np.ndarray, months: np.ndarray, floor: float
) -> np.ndarray:
    """Whether the confidence is surely above `floor` for the buyers who have lately had the antecedent.

    The next baskets will mostly be theirs, so those who have stopped are no evidence.
    """
    is_recent = months > months.max() - RECENT_MONTHS
    current = tallied(parts.holders[:, is_recent], parts.buyers[is_recent])
    current.data[:] = 1
    current.resize(parts.by_buyer.shape)
    chances = parts.by_buyer.multiply(current).sum(axis=1)[part]
    successes = held.multiply(current[part]).sum(axis=1)
    # The binomial test that goes with `least_confidence`, which also takes a count of zero.
    return (floor == 0) | (special.bdtrc(successes - 1, chances, floor) <= DOUBT)


def _chance_by_range(rules: pl.DataFrame, parts: _Sets, part: np.ndarray, baskets: Baskets) -> np.ndarray:
    """Any two items of one supplier, or suppliers of one source, meet often merely by sharing its baskets."""
    consequents, consequent = np.unique(rules["consequent"].to_numpy(), return_inverse=True)
    held = tallied(sparse.csr_array(baskets.matrix[:, consequents].T), baskets.ranges)
    shares = sparse.csr_array(held / np.bincount(baskets.ranges).clip(1))
    expected = tallied(parts.holders, baskets.ranges)[part].multiply(shares[consequent]).sum(axis=1)
    return (expected / rules["antecedent_count"].to_numpy()).clip(max=1)


def _chance_by_size(rules: pl.DataFrame, parts: _Sets, part: np.ndarray, baskets: Baskets) -> np.ndarray:
    """The confidence that each rule would have if the rest of its antecedent's baskets were filled blindly.

    Large baskets hold more of everything, so any two things meet in them more often than their shares imply.
    """
    size = np.bincount(baskets.matrix.indices)
    of_size = np.bincount(size)
    sizes = np.flatnonzero(of_size)
    consequents, consequent = np.unique(rules["consequent"].to_numpy(), return_inverse=True)
    rates = fill_rates(np.diff(baskets.matrix.indptr)[consequents], sizes, of_size[sizes])[consequent]
    held = sparse.csr_array(tallied_densely(parts.holders, renumbered(size)))[part].tocoo()
    room = sizes[held.col] - rules["antecedent"].list.len().to_numpy()[held.row]
    expected = np.bincount(held.row, held.data * -np.expm1(-rates[held.row] * room), len(rules))
    return expected / rules["antecedent_count"].to_numpy()
