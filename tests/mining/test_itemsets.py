from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from spendtide.mining.algorithms.itemsets import frequent_itemsets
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
def test_itemsets_equal_brute_force(seed):
    baskets, min_count = random_baskets(seed)
    longest = [None, 1, 2, 3, 4][seed % 5]
    assert as_dict(frequent_itemsets(baskets, min_count, longest)) == {
        items: count
        for items, count in count_by_brute_force(baskets).items()
        if count >= min_count and 1 <= len(items) <= (longest or 8)
    }


@pytest.mark.parametrize("seed", range(12))
def test_rules_equal_brute_force(seed):
    baskets, min_count = random_baskets(seed)
    counts = count_by_brute_force(baskets)

    def confidence(antecedent, consequent):
        return Fraction(counts[tuple(sorted((*antecedent, consequent)))], counts[antecedent])

    expected = {}
    for items in (items for items, count in counts.items() if count >= min_count and len(items) > 1):
        for consequent in items:
            antecedent = tuple(item for item in items if item != consequent)
            own = confidence(antecedent, consequent)
            if own >= 0.5 and all(own > confidence(part, consequent) for part in subsets(antecedent)[:-1]):
                measures = (counts[items] / len(baskets), own, own / confidence((), consequent))
                expected[antecedent, consequent] = pytest.approx([float(value) for value in measures])

    rules = rules_from_itemsets(frequent_itemsets(baskets, min_count), len(baskets), min_confidence=0.5)
    rows = rules.select("antecedent", "consequent", "support", "confidence", "lift").iter_rows()
    assert {(tuple(antecedent), consequent): rest for antecedent, consequent, *rest in rows} == expected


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
    ],
)
def test_bad_input_is_refused_with_its_cure(arguments, message):
    with pytest.raises(ValueError, match=message):
        frequent_itemsets(*arguments)
