from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from spendtide.mining.algorithms import rules as rule_module
from spendtide.mining.algorithms.itemsets import TooManyError, eclat, frequent_itemsets
from spendtide.mining.algorithms.itemsets.holders import counts_of, holders_of
from spendtide.mining.algorithms.rules import rules_from_itemsets


def random_baskets(seed):
    rng = np.random.default_rng(seed)
    held = rng.random((rng.integers(1, 200), 8)) < rng.random(8)
    return [np.flatnonzero(row).tolist() for row in held], int(rng.integers(1, 20))


def subsets(items):
    return [part for length in range(len(items) + 1) for part in combinations(items, length)]


def count_by_brute_force(baskets):
    return Counter(part for basket in baskets for part in subsets(basket))


def as_dict(itemsets):
    found = {tuple(items): count for items, count in itemsets.iter_rows()}
    assert len(found) == len(itemsets)
    return found


@pytest.mark.parametrize("seed", range(30))
def test_itemsets_equal_brute_force(seed, monkeypatch):
    monkeypatch.setattr(eclat, "BATCH_CELLS", [1, 40, eclat.BATCH_CELLS][seed % 3])
    baskets, min_count = random_baskets(seed)
    longest = [None, 1, 2, 3, 4][seed % 5]
    assert as_dict(frequent_itemsets(baskets, min_count, longest)) == {
        items: count
        for items, count in count_by_brute_force(baskets).items()
        if count >= min_count and 1 <= len(items) <= (longest or 8)
    }


def rules_by_brute_force(baskets, min_count):
    counts, total = count_by_brute_force(baskets), len(baskets)

    def confidence(antecedent, consequent):
        return Fraction(counts[tuple(sorted((*antecedent, consequent)))], counts[antecedent])

    for items in (items for items, count in counts.items() if count >= min_count and len(items) > 1):
        for consequent in items:
            antecedent = tuple(item for item in items if item != consequent)
            own, usual = confidence(antecedent, consequent), confidence((), consequent)
            measures = {
                "support": Fraction(counts[items], total),
                "confidence": own,
                "lift": own / usual,
                "leverage": Fraction(counts[antecedent], total) * (own - usual),
                "conviction": (1 - usual) / (1 - own) if own < 1 else None,
            }
            redundant = any(own <= confidence(part, consequent) for part in subsets(antecedent)[:-1])
            yield antecedent, consequent, redundant, {k: v and float(v) for k, v in measures.items()}


@pytest.mark.parametrize("seed", range(28))
def test_rules_equal_brute_force(seed):
    baskets, min_count = random_baskets(seed)
    options, passes = [
        ({}, lambda *_: True),
        ({"min_confidence": 0.5}, lambda _, rule: rule["confidence"] >= 0.5),
        ({"max_support": 0.2}, lambda _, rule: rule["support"] <= 0.2),
        ({"min_lift": 1.1}, lambda _, rule: rule["lift"] >= 1.1),
        ({"min_leverage": 0.01}, lambda _, rule: rule["leverage"] >= 0.01),
        ({"min_conviction": 1.2}, lambda _, rule: rule["conviction"] is None or rule["conviction"] >= 1.2),
        ({"min_length": 4}, lambda antecedent, _: len(antecedent) >= 3),
    ][seed % 7]
    keep_redundant = seed % 2 == 1
    expected = {
        (antecedent, consequent): tuple(rule.values())
        for antecedent, consequent, redundant, rule in rules_by_brute_force(baskets, min_count)
        if passes(antecedent, rule) and (keep_redundant or not redundant)
    }
    itemsets = frequent_itemsets(baskets, min_count).sample(fraction=1, shuffle=True, seed=seed)
    rules = rules_from_itemsets(itemsets, len(baskets), keep_redundant=keep_redundant, **options)
    rows = rules.select("antecedent", "consequent", "support", "confidence", "lift", "leverage", "conviction")
    assert {(tuple(row[0]), row[1]): row[2:] for row in rows.iter_rows()} == expected


def test_rules_need_every_part_of_their_itemsets():
    with pytest.raises(ValueError, match="whole result"):
        rules_from_itemsets(frequent_itemsets([["a", "b", "c"]], 1)[1:], 1)


@pytest.mark.parametrize("density", [0.5, 0.8, 1])
def test_an_explosion_suggests_a_threshold_that_works(density):
    held = np.random.default_rng(0).random((100, 40)) < density
    with pytest.raises(TooManyError, match="Try min_count=") as refusal:
        frequent_itemsets(held, 1, max_itemsets=5000)
    assert 500 < len(frequent_itemsets(held, refusal.value.min_count, refusal.value.max_length)) <= 5000


def test_too_many_rules_suggest_the_lowest_count_at_which_they_fit(monkeypatch):
    monkeypatch.setattr(rule_module, "MAX_RULES", 100)
    held = np.random.default_rng(0).random((100, 8)) < 0.6

    def rules(min_count):
        return rules_from_itemsets(frequent_itemsets(held, min_count), 100, keep_redundant=True)

    with pytest.raises(TooManyError) as refusal:
        rules(1)
    assert 0 < len(rules(refusal.value.min_count)) <= 100
    with pytest.raises(TooManyError):
        rules(refusal.value.min_count - 1)


def test_a_boolean_array_has_a_column_for_each_item():
    held = np.array([[True, False, True], [False, False, True]])
    assert as_dict(frequent_itemsets(held, 1)) == {(0,): 1, (2,): 2, (0, 2): 1}


def test_an_item_counts_once_in_a_basket_and_may_be_in_every_one():
    itemsets = frequent_itemsets([["tea", "milk", "tea"], ["tea"], ["milk", "tea", "jam"]], 2)
    assert itemsets.rows() == [(["milk"], 2), (["tea"], 3), (["milk", "tea"], 2)]


def test_a_sparse_matrix_holds_an_item_wherever_it_is_not_zero():
    matrix = sparse.coo_matrix(([3, 0.5, 0, 1, 1], ([0, 0, 1, 1, 1], [0, 2, 0, 2, 2])))
    assert as_dict(frequent_itemsets(matrix, 1)) == {(0,): 1, (2,): 2, (0, 2): 1}


@pytest.mark.parametrize("baskets", [[], [[], []], [["a"], ["b"]], sparse.csr_array((3, 4))])
def test_nothing_frequent_is_a_valid_result(baskets):
    itemsets = frequent_itemsets(baskets, 2)
    assert itemsets.columns == ["items", "count"]
    assert itemsets.is_empty()
    assert rules_from_itemsets(itemsets, 3).is_empty()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([["a"]], 0.05), "not a share"),
        (([["a"]], 1, 0), "max_length is 0"),
        (([["a", 1]], 1), "several types"),
        (([["a", None]], 1), "holds None"),
        (([[1.0, float("nan")]], 1), "NaN"),
        ((["tea", "jam"], 1), "list of items"),
        ((np.eye(2), 1), "ambiguous"),
    ],
)
def test_bad_input_is_refused_with_its_cure(arguments, message):
    with pytest.raises(ValueError, match=message):
        frequent_itemsets(*arguments)


@pytest.mark.parametrize("baskets", [1, 64, 300])
def test_the_holders_of_sets_match_brute_force(baskets):
    rng = np.random.default_rng(baskets)
    held = rng.random((baskets, 6)) < [0, 0.02, 0.3, 0.5, 0.9, 1]
    sets = rng.integers(6, size=(60, 3))
    expected = held[:, sets].all(axis=2).T
    assert (holders_of(sparse.csc_array(held), sets).toarray() == expected).all()
    assert (counts_of(sparse.csc_array(held), sets) == expected.sum(axis=1)).all()


def test_a_boolean_frame_has_a_basket_in_each_row():
    frame = pl.DataFrame({"tea": [True, True, True], "milk": [True, True, False], "jam": [False, None, True]})
    expected = [(["milk"], 2), (["tea"], 3), (["milk", "tea"], 2)]
    assert sorted(frequent_itemsets(frame, 2).rows()) == sorted(expected)
    assert sorted(frequent_itemsets(frame.drop("jam").to_pandas(), 2).rows()) == sorted(expected)
    with pytest.raises(ValueError, match="boolean column"):
        frequent_itemsets(frame.cast(pl.Int8), 2)
