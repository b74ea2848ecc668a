"""CBA and LC on the LC paper's data."""

import numpy as np
import pytest
from spendtide.mining.algorithms import CBAClassifier, LCClassifier
from support.classification import SHUFFLES, load, ten_fold_accuracy

pytestmark = pytest.mark.reference


@pytest.mark.parametrize(("classifier", "target"), [(CBAClassifier, 0.83), (LCClassifier, 0.80)])
def test_mean_held_out_accuracy_on_the_thirteen_sets(classifier, target, reference_data):
    sets = [
        load(path) for path in reference_data.glob("classification/*.csv") if path.stem != "breast-cancer"
    ]
    assert len(sets) == 13
    scores = [ten_fold_accuracy(classifier, X, y, seed) for X, y in sets for seed in range(SHUFFLES)]
    assert np.mean(scores) >= target


@pytest.mark.parametrize(
    ("name", "classifier", "joins"),
    [
        ("balloon", LCClassifier, [14, 14, 12, 4]),
        ("balloon", CBAClassifier, [14, 24, 32, 16]),
        ("contact-lenses", LCClassifier, [23, 23, 28]),
        ("contact-lenses", CBAClassifier, [23, 30, 44]),
        ("weather", CBAClassifier, [19, 35, 44, 14]),
        ("led7", LCClassifier, [140, 21, 24, 16, 6, 1]),
    ],
)
def test_joins_match_the_papers_table_in_every_iteration(name, classifier, joins, reference_data):
    assert classifier().fit(*load(reference_data / f"classification/{name}.csv")).joins_ == joins
