import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from spendtide.mining.algorithms import UFPONC

pytestmark = pytest.mark.reference


def test_one_set_of_defaults_recovers_the_benchmark_labels(reference_data):
    searched, given = [], []
    for path in sorted((reference_data / "clustering").glob("*.csv")):
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        rows, labels = scale(table[:, :-1]), table[:, -1]
        searched.append(adjusted_rand_score(labels, UFPONC(max_clusters=25).fit_predict(rows)))
        given.append(adjusted_rand_score(labels, UFPONC(len(set(labels))).fit_predict(rows)))

    assert len(given) == 9
    assert round(np.mean(searched), 2) >= 0.76
    assert round(np.mean(given), 2) >= 0.81
