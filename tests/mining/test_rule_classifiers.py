"""CBA and LC against hand-worked cases and a brute-force CBA."""

from datetime import date
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from spendtide.mining.algorithms import CBAClassifier, LCClassifier
from spendtide.mining.algorithms.rule_classifiers.binning import mdl_cuts
from spendtide.mining.algorithms.rule_classifiers.portraits import portrait
from spendtide.mining.algorithms.rule_classifiers.search import MAX_JOINS

both = pytest.mark.parametrize("classifier", [CBAClassifier, LCClassifier])


def brute_force_cba(X, y, min_rows, min_confidence):
    items = [(f"x{j} = {value}", X[:, j] == value) for j in range(X.shape[1]) for value in np.unique(X[:, j])]
    rules = []
    for length in range(1, X.shape[1] + 1):
        for itemset in combinations(items, length):
            rows = np.all([rows for _, rows in itemset], axis=0)
            counts = np.bincount(y[rows], minlength=1)
            label, hits = counts.argmax(), counts.max()  # CBA makes one rule of an itemset.
            if hits >= min_rows and hits / rows.sum() >= min_confidence:
                rules.append((hits / rows.sum(), hits, [name for name, _ in itemset], label, rows))
    left, kept, wrong = np.ones(len(y), bool), [], 0
    errors = [len(y) - np.bincount(y).max()]
    for *_, names, label, rows in sorted(rules, key=lambda rule: (-rule[0], -rule[1])):
        if (y[rows & left] == label).any():
            wrong += (y[rows & left] != label).sum()
            left &= ~rows
            kept.append((names, label))
            errors.append(wrong + left.sum() - np.bincount(y[left], minlength=1).max())
    return kept[: np.argmin(errors)], min(errors)


@pytest.mark.parametrize("seed", range(15))
def test_cba_keeps_the_rules_that_brute_force_keeps(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.choice(list("abc"), (100, 4)), rng.integers(3, size=100)
    rules, errors = brute_force_cba(X, y, min_rows=3, min_confidence=0.4)
    fitted = CBAClassifier(min_support=0.03).fit(X, y)
    assert [([str(one) for one in rule.conditions], rule.outcome) for rule in fitted.rules_] == rules
    assert (fitted.predict(X) != y).sum() == errors


def test_mdl_cuts_between_classes_and_not_in_noise():
    values = np.r_[np.arange(90.0), np.nan]
    assert mdl_cuts(values, np.repeat([0, 1, 0], [30, 30, 31])) == [30, 60]
    assert mdl_cuts(values, np.arange(91) % 2) == []


def test_bins_stay_large_enough_to_be_frequent():
    values = np.arange(4000.0)
    cuts = mdl_cuts(values, np.arange(4000) // 100, min_rows=200)
    assert len(cuts) > 5 and np.diff([0, *cuts, 4000]).min() >= 200


def test_lc_joins_only_within_a_class():
    X, y = [["a", "p"], ["a", "p"], ["a", "q"], ["b", "q"], ["b", "q"], ["b", "p"]], [0, 0, 0, 1, 1, 1]
    assert CBAClassifier().fit(X, y).joins_ == [6, 4]
    assert LCClassifier().fit(X, y).joins_ == [6, 2]


def test_a_group_of_rules_can_outvote_the_best_rule():
    rng = np.random.default_rng(0)
    X, y = rng.choice(list("abc"), (600, 8)), rng.integers(2, size=600)
    fitted = CBAClassifier(min_support=0.02, prediction="group").fit(X, y)
    expected = []
    for row in X:
        met = [
            rule for rule in fitted.rules_ if all(row[int(c.column[1:])] == c.value for c in rule.conditions)
        ]
        means = [np.mean([rule.confidence for rule in met if rule.outcome == one] or [0]) for one in (0, 1)]
        expected.append(np.round(means, 12).argmax() if met else fitted.default_class_)
    assert fitted.predict(X).tolist() == expected
    assert fitted.set_params(prediction="single").predict(X).tolist() != expected


@both
def test_frames_and_arrays_with_gaps_give_the_same_answers(classifier):
    columns = {"size": [1.5, 2.0, 8.0, 9.0, None, 1.0] * 10, "kind": ["a", None, "a", "a", "a", "a"] * 10}
    y = ["small", "odd", "big", "big", "unsized", "small"] * 10
    for X in (pl.DataFrame(columns), pd.DataFrame(columns), np.array([*columns.values()], dtype=object).T):
        fitted = clone(classifier()).fit(X, y)
        assert fitted.predict(X).tolist() == y
        assert fitted.predict(X[4:5]).tolist() == ["unsized"]
        assert fitted.predict_proba(X).sum(axis=1) == pytest.approx(1)


def test_rules_read_as_sentences():
    days = pl.DataFrame({"day": [date(2024, 1, day) for day in (1, 2, 8, 9)] * 5})
    fitted = CBAClassifier().fit(days, ["early", "early", "late", "late"] * 5)
    assert str(fitted.rules_[0]).startswith("if day < 2024-01-0")
    fitted = CBAClassifier().fit(pl.DataFrame({"size": [1, 2, 8, 9] * 5}), ["s", "s", "l", "l"] * 5)
    assert [str(rule) for rule in fitted.rules_] == ["if size < 5 then s (support 50.0%, confidence 100.0%)"]
    assert fitted.default_class_ == "l"


@both
def test_without_any_rule_the_commonest_class_is_predicted(classifier):
    fitted = classifier().fit(np.ones((4, 1)), [0, 1, 1, 1])
    assert fitted.rules_ == []
    assert fitted.predict_proba([[7]]).tolist() == [[2 / 6, 4 / 6]]


@both
def test_a_wide_table_is_searched_within_limits_and_its_cause_is_found(classifier):
    X = np.random.default_rng(0).integers(2, size=(500, 400))
    fitted = classifier().fit(X, X[:, 7] & X[:, 300])
    assert not fitted.is_exhaustive_ and max(fitted.joins_) <= MAX_JOINS
    fresh = np.random.default_rng(1).integers(2, size=(200, 400))
    assert fitted.score(fresh, fresh[:, 7] & fresh[:, 300]) == 1


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({"min_support": 5}, [0, 1], "shares"),
        ({"prediction": "vote"}, [0, 1], "'single' or 'group'"),
        ({}, ["a", None], "no gap"),
        ({}, [0], "each of the 2 rows"),
    ],
)
def test_bad_input_is_refused_with_its_cause(parameters, y, message):
    with pytest.raises(ValueError, match=message):
        CBAClassifier(**parameters).fit([[1], [2]], y)


def test_text_in_a_column_of_numbers_is_refused():
    with pytest.raises(ValueError, match="held numbers in fit"):
        CBAClassifier().fit([[1], [2]], [0, 1]).predict([["one"]])


@pytest.mark.parametrize("seed", range(5))
def test_noise_has_no_portrait(seed):
    rng = np.random.default_rng(seed)
    table = pl.DataFrame(
        {"size": rng.random(300), "count": rng.integers(5, size=300), "flag": rng.integers(2, size=300)}
    )
    assert portrait(table, rng.random(300) < 0.05) == []


@pytest.mark.parametrize("kind", [pl.Decimal(10, 2), pl.Date])
def test_decimals_and_dates_in_pandas_are_quantities(kind):
    values, classes = pl.Series("x", range(100), pl.Int32).cast(kind), [0] * 50 + [1] * 50
    frame = pd.DataFrame({"x": values.to_list()})
    assert CBAClassifier().fit(frame, classes).score(frame, classes) == 1
