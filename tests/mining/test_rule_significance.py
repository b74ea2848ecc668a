import numpy as np
import pytest
from scipy import stats
from spendtide.mining.algorithms.rule_significance import (
    discoveries,
    fill_rates,
    least_confidence,
    p_values,
    possible_rules,
)


def test_the_test_and_the_bound_are_the_exact_binomial_ones():
    exact = stats.binomtest(9, 24, 0.1, alternative="greater")
    rule = np.array([9]), np.array([9 / 24])
    assert p_values(*rule, np.array([0.1])) == pytest.approx([exact.pvalue])
    assert least_confidence(*rule, 0.01) == pytest.approx([exact.proportion_ci(0.99).low])


def test_discoveries_agree_with_scipy():
    p = np.random.default_rng(0).random(200) ** 4
    assert (discoveries(p * len(p), 0.05) == (stats.false_discovery_control(p) <= 0.05)).all()


def test_four_items_make_twelve_rules_of_two_and_four_of_four():
    assert [possible_rules(4, length) for length in (2, 3, 4, 5)] == [12, 12, 4, 0]


def test_blind_filling_gives_each_item_its_count():
    counts, sizes, baskets = np.array([1, 40, 990]), np.array([1, 5, 2000]), np.array([900, 90, 10])
    rates = fill_rates(counts, sizes, baskets)
    assert (1 - np.exp(-np.outer(rates, sizes))) @ baskets == pytest.approx(counts)
