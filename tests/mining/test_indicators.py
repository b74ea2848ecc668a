import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from spendtide.mining.algorithms.comparison import held_out, scores
from spendtide.mining.algorithms.indicators import contributions, top_indicators


def test_contributions_sum_to_the_forests_probability():
    random = np.random.default_rng(0)
    rows, classes = random.normal(size=(300, 5)), random.integers(3, size=300)
    rows[random.random(rows.shape) < 0.1] = np.nan
    forest = RandomForestClassifier(20, random_state=0).fit(rows[:200], classes[:200])
    base, added = contributions(forest, rows[200:], target=2)
    assert base + added.sum(axis=1) == pytest.approx(forest.predict_proba(rows[200:])[:, 2], abs=1e-12)


def test_the_top_indicator_names_the_planted_cause_of_rows_the_forest_never_saw():
    random, size = np.random.default_rng(1), 1500
    cause = random.choice(["delay", "price", "carrier", "none"], size, p=[0.1, 0.1, 0.1, 0.7])
    table = pl.DataFrame(
        {
            "size": random.lognormal(size=size),
            "region": random.choice(list("nsew"), size),
            "delay": random.normal(size=size) + 4 * (cause == "delay"),
            "price": random.normal(size=size) - 4 * (cause == "price"),
            "carrier": np.where(cause == "carrier", "slow", random.choice(list("abc"), size)),
            "age": random.normal(size=size),
        }
    )
    lost = (random.random(size) < np.where(cause == "none", 0.05, 0.9)).astype(int)
    result = held_out("forest", table, lost, folds=3, positive=1, seed=0)
    named = np.array(table.columns)[top_indicators(result.contributions)[:, 0]]
    assert (named == cause)[cause != "none"].mean() >= 0.9


def test_only_what_raises_the_probability_is_an_indicator():
    assert top_indicators(np.array([[0.1, -0.4], [0.2, 0.3]])).tolist() == [[0, -1, -1], [1, 0, -1]]


@pytest.mark.parametrize("model", ["logistic", "cart", "cba"])
def test_noise_scores_as_chance_so_nothing_leaks_into_the_folds(model):
    random = np.random.default_rng(2)
    table, classes = pl.DataFrame(random.normal(size=(400, 30))), random.integers(2, size=400)
    result = held_out(model, table, classes, folds=5, positive=1, seed=0)
    assert scores(result, classes, np.ones(400, dtype=bool))["roc_auc"] == pytest.approx(0.5, abs=0.1)
