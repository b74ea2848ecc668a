import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale
from spendtide.mining.algorithms import UFPONC

pytestmark = pytest.mark.reference


def peers(rows):
    mixtures = (GaussianMixture(k, random_state=0).fit(rows) for k in range(2, 26))
    partitions = (KMeans(k, n_init=5, random_state=0).fit_predict(rows) for k in range(2, 26))
    return (
        min(mixtures, key=lambda mixture: mixture.bic(rows)).predict(rows),
        max(partitions, key=lambda found: silhouette_score(rows, found, sample_size=2000, random_state=0)),
    )


def test_one_set_of_defaults_recovers_the_benchmark_labels(reference_data):
    searched, given, by_peers = [], [], []
    for path in sorted((reference_data / "clustering").glob("*.csv")):
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        rows, labels = scale(table[:, :-1]), table[:, -1]
        searched.append(adjusted_rand_score(labels, UFPONC(max_clusters=25).fit_predict(rows)))
        given.append(adjusted_rand_score(labels, UFPONC(len(set(labels))).fit_predict(rows)))
        by_peers.append([adjusted_rand_score(labels, found) for found in peers(rows)])

    assert len(given) == 9
    assert round(np.mean(searched), 2) >= 0.76
    assert np.mean(searched) > np.mean(by_peers, axis=0).max()
    assert round(np.mean(given), 2) >= 0.81
