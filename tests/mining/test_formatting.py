import numpy as np
import polars as pl
import pytest
from spendtide.mining.algorithms.formatting import Kinds, formatter


def matrix(values, **kinds):
    table = pl.DataFrame({"x": values})
    return formatter(table, Kinds(**kinds)).fit_transform(table)


def test_quantities_are_z_scores_with_the_median_for_a_gap():
    assert matrix([1.0, None, 3.0, float("inf")]).ravel() == pytest.approx([-(2**0.5), 0, 2**0.5, 0])


def test_categories_get_a_column_each_and_so_does_a_gap():
    assert matrix(["b", "a", None]).tolist() == [[0, 0, 1], [0, 1, 0], [1, 0, 0]]
    assert matrix([10, 20], categorical=["x"]).tolist() == [[1, 0], [0, 1]]


def test_ordinals_follow_the_given_order_and_not_the_alphabet():
    ranks = matrix(["high", "low", "mid", None], ordinal={"x": ["low", "mid", "high"]})
    assert ranks.ravel() == pytest.approx([2**0.5, -(2**0.5), 0, 0])
    with pytest.raises(ValueError, match="lacks 'mid'"):
        matrix(["low", "mid"], ordinal={"x": ["low", "high"]})


def test_the_ends_of_a_cycle_meet():
    assert matrix([0, 6, 24, None], cyclic={"x": 24}) == pytest.approx(
        np.array([[0, 1], [1, 0], [0, 1], [0, 0]])
    )


def test_sets_get_a_column_for_each_member_as_lists_or_as_text():
    expected = [[1, 1], [0, 1], [0, 0]]
    assert matrix([["b", "a"], ["b", "b"], None]).tolist() == expected
    assert matrix(["b; a", "b ,b", None], sets=["x"]).tolist() == expected


def test_a_constant_column_is_zeros():
    assert matrix([5, 5, 5]).tolist() == [[0], [0], [0]]
