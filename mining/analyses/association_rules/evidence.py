"""Which rules have the evidence to be expected to hold."""

import numpy as np
import polars as pl

from ....schemas.settings.rules import RuleSettings
from ...algorithms.rule_significance import (
    discoveries,
    fill_rates,
    least_confidence,
    p_values,
    possible_rules,
)
from .baskets import Baskets

DOUBT = 0.01
"""The chance that a rule's true confidence is below the bound by which it is judged."""
RECENT_MONTHS = 3

MEMBERS = pl.concat_list("antecedent", "consequent")


def well_founded(rules: pl.DataFrame, baskets: Baskets, settings: RuleSettings) -> pl.DataFrame:
    """The rules that many buyers bear out in many months, beyond chance, each with its `least_confidence`."""
    counts = np.bincount(baskets.matrix.indices, minlength=len(baskets.ids))
    things, lengths = int(np.count_nonzero(counts >= settings.min_baskets)), range(2, settings.max_length + 1)
    # Each length gets an equal part of the risk, or the many triples would drown the pairs.
    tried = {length - 1: possible_rules(things, length) * len(lengths) for length in lengths}
    rules = rules.with_columns(
        tried=pl.col("antecedent").list.len().replace_strict(tried, return_dtype=pl.Float64),
        chance="shorter_confidence",
    )
    # Chance only rises below, so testing early spares counting the baskets of hopeless rules.
    rules = _repeated(_significant(rules, settings), baskets, settings)
    chance = np.maximum(rules["chance"].to_numpy(), _chance_by_size(rules, baskets, counts))
    rules = _significant(rules.with_columns(chance=chance), settings)
    count, confidence = rules["count"].to_numpy(), rules["confidence"].to_numpy()
    # A buyer repeats itself from basket to basket, so a rule must also stand with each as one success.
    witnesses = rules["buyers"].fill_null(rules["count"]).to_numpy()
    stands = p_values(witnesses, confidence, rules["chance"].to_numpy()) < DOUBT
    return rules.with_columns(least_confidence=least_confidence(count, confidence, DOUBT)).filter(stands)


def _significant(rules: pl.DataFrame, settings: RuleSettings) -> pl.DataFrame:
    p = p_values(*(rules[name].to_numpy() for name in ("count", "confidence", "chance")))
    return rules.filter(discoveries(p * rules["tried"].to_numpy(), settings.false_discovery_rate))


def _repeated(rules: pl.DataFrame, baskets: Baskets, settings: RuleSettings) -> pl.DataFrame:
    """Leaves out what one event, a habit that has ended or one buyer's standing order would explain."""
    _, months = np.unique(baskets.months, return_inverse=True)
    groupings = [months] if baskets.buyers is None else [months, baskets.buyers]
    by_month, *by_buyer = baskets.tallies(rules.select(MEMBERS).to_series(), *groupings)
    seen = by_month.toarray() > 0
    kept = np.minimum(seen.mean(axis=1), seen[:, -RECENT_MONTHS:].mean(axis=1)) >= settings.min_month_share
    buyers = pl.lit(None, pl.Int64)
    if by_buyer:
        buyers = np.diff(by_buyer[0].indptr).astype(np.int64)
        top_share = by_buyer[0].max(axis=1).toarray() / rules["count"].to_numpy()
        kept &= (buyers >= settings.min_buyers) & (top_share <= settings.max_buyer_share)
    return rules.with_columns(months=seen.sum(axis=1), buyers=buyers).filter(kept)


def _chance_by_size(rules: pl.DataFrame, baskets: Baskets, counts: np.ndarray) -> np.ndarray:
    """The confidence that each rule would have if the rest of its antecedent's baskets were filled blindly.

    Large baskets hold more of everything, so any two things meet in them more often than their shares imply.
    """
    sizes, size, of_size = np.unique(np.diff(baskets.matrix.indptr), return_inverse=True, return_counts=True)
    consequents, consequent = np.unique(rules["consequent"].to_numpy(), return_inverse=True)
    rates = fill_rates(counts[consequents], sizes, of_size)[consequent]
    held = baskets.tallies(rules["antecedent"], size)[0].tocoo()
    room = sizes[held.col] - rules["antecedent"].list.len().to_numpy()[held.row]
    expected = np.bincount(held.row, held.data * -np.expm1(-rates[held.row] * room), len(rules))
    return expected / rules["antecedent_count"].to_numpy()
