import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import scale
from spendtide.mining.algorithms import UFPONC

pytestmark = pytest.mark.reference


def k_means_by_silhouette(rows):
    partitions = (KMeans(k, n_init=5, random_state=0).fit_predict(rows) for k in range(2, 26))
    return max(partitions, key=lambda found: silhouette_score(rows, found, sample_size=1000, random_state=0))


def test_one_set_of_defaults_recovers_the_benchmark_labels(reference_data):
    paths = sorted(reference_data.glob("clustering*/*.csv"), key=lambda path: path.name)
    tables = [np.loadtxt(path, delimiter=",", skiprows=1) for path in paths]
    sets = [(scale(table[:, :-1]), table[:, -1]) for table in tables]
    untuned = slice(1, None, 2)

    searched = [
        adjusted_rand_score(labels, UFPONC(max_clusters=25).fit_predict(rows)) for rows, labels in sets
    ]
    given = [adjusted_rand_score(labels, UFPONC(len(set(labels))).fit_predict(rows)) for rows, labels in sets]
    by_peer = [adjusted_rand_score(labels, k_means_by_silhouette(rows)) for rows, labels in sets[untuned]]

    assert len(sets) == 21
    assert np.mean(searched) >= 0.81
    assert np.mean(given) >= 0.81
    assert np.mean(searched[untuned]) > np.mean(by_peer)
