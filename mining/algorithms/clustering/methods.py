"""Each clustering method by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ... import algorithms
from .search import FuzzyClustering


def _estimator(name: str, **parameters: Any) -> FuzzyClustering:
    return getattr(algorithms, name)(**parameters)


METHODS: dict[str, Callable[..., FuzzyClustering]] = {
    "ufp-onc": partial(_estimator, "UFPONC"),
    "fcm": partial(_estimator, "FuzzyCMeans"),
    "knn": partial(_estimator, "KNNClustering"),
    "fuzzy-knn": partial(_estimator, "KNNClustering", fuzzy=True),
    "k-means": partial(_estimator, "KMeansClustering"),
    "em": partial(_estimator, "EMClustering"),
    "som": partial(_estimator, "SelfOrganizingMap"),
    "neural-gas": partial(_estimator, "NeuralGasMap"),
    "rough-som": partial(_estimator, "RoughSetMap"),
}
"""Each takes the keywords `n_clusters`, `min_clusters`, `max_clusters` and `random_state`."""
