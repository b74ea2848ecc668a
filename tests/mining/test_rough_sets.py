from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris
from spendtide.mining.algorithms.rough_sets import (
    core,
    dependency,
    lower_approximation,
    positive_region,
    reducts,
    upper_approximation,
)

SHOPS = {
    "experience": ["high", "medium", "medium", "low", "medium", "high"],
    "quality": ["good", "good", "good", "medium", "medium", "medium"],
    "location": [False, False, False, False, True, True],
}
PROFIT = [True, False, True, False, False, True]
frames = pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])


def positive(rows, outcomes, columns):
    alike = (rows[:, None, columns] == rows[None, :, columns]).all(axis=2)
    return (~alike | (outcomes[:, None] == outcomes).all(axis=2)).all(axis=1).tolist()


def is_reduct(rows, outcomes, columns):
    whole = positive(rows, outcomes, list(range(rows.shape[1])))
    fewer = (positive(rows, outcomes, [kept for kept in columns if kept != dropped]) for dropped in columns)
    return positive(rows, outcomes, list(columns)) == whole and whole not in fewer


@frames
def test_the_shop_table_has_the_papers_reducts_and_approximations(frame):
    shops = frame(SHOPS)
    assert reducts(shops) == [("experience", "quality"), ("experience", "location")]
    assert core(shops) == ("experience",)
    assert np.flatnonzero(lower_approximation(shops, PROFIT)).tolist() == [0, 5]
    assert np.flatnonzero(upper_approximation(shops, PROFIT)).tolist() == [0, 1, 2, 5]
    assert dependency(frame(SHOPS | {"profit": PROFIT}), "profit") == 4 / 6


def test_every_three_columns_of_iris_are_a_reduct():
    assert reducts(np.column_stack(load_iris(return_X_y=True)), 4) == list(combinations(range(4), 3))


@pytest.mark.parametrize("decided", [True, False])
def test_small_tables_agree_with_brute_force_even_when_inconsistent(decided):
    random = np.random.default_rng(0)
    for _ in range(80):
        width = int(random.integers(1, 7))
        table = random.integers(0, random.integers(1, 5, width + 1), (random.integers(1, 30), width + 1))
        rows = table[:, :width]
        outcomes, given = (table[:, width:], (table, width)) if decided else (rows, (rows,))
        subsets = (subset for size in range(width + 1) for subset in combinations(range(width), size))
        expected = [subset for subset in subsets if is_reduct(rows, outcomes, subset)]
        assert reducts(*given) == expected and reducts(*given).complete
        assert set(core(*given)) == set.intersection(*map(set, expected))
        assert positive_region(table, width).tolist() == positive(rows, table[:, width:], list(range(width)))


def test_a_wide_table_gets_true_reducts_that_ignore_row_order():
    table = np.random.default_rng(0).integers(0, 3, (80, 41))
    found = reducts(table, 40)
    assert found and not found.complete and found == reducts(table[::-1], 40)
    assert all(is_reduct(table[:, :40], table[:, 40:], reduct) for reduct in found)


def test_a_table_too_long_for_a_matrix_of_pairs_gives_up_its_planted_reduct():
    rows = np.random.default_rng(0).integers(0, 8, (100_000, 6))
    assert reducts(np.column_stack([rows, (rows[:, 1] + rows[:, 4]) % 8]), 6) == [(1, 4)]


@frames
def test_missing_values_are_one_value_of_their_own(frame):
    table = frame({"size": [None, np.nan, 0.0, -0.0], "blank": [None] * 4, "class": [None, None, "a", "a"]})
    assert reducts(table, "class") == [("size",)]
    assert not lower_approximation(table, [True, False, True, False]).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: reducts(pl.DataFrame(SHOPS), "profit"), "no column 'profit'"),
        (lambda: reducts(pl.DataFrame(SHOPS).clear()), "empty"),
        (lambda: reducts([1, 2]), "rows and columns"),
        (lambda: reducts(pd.DataFrame([[1, 2]], columns=["a", "a"])), "same name"),
        (lambda: lower_approximation(pl.DataFrame(SHOPS), [0, 5]), "True or False"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
