"""kNN clustering and fuzzy kNN: one pass over the rows, with no random start."""

from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from .model import Fit
from .points import Array, Points
from .prototypes import CRISP, Prototypes
from .search import FuzzyClustering


class KNNClustering(FuzzyClustering):
    """Each centre is the mean of an outlying row and its nearest neighbours, N / K rows in all.

    The first such row is the furthest from the mean, and each later one the furthest from the centre before.
    Every row then goes to its nearest centre. `fuzzy` adds one iteration of Fuzzy C-Means. The method
    expects clusters of like size. It draws nothing, so `random_state` has no effect.
    """

    _parameter_constraints: ClassVar[dict[str, list]] = {
        **FuzzyClustering._parameter_constraints,
        "fuzzy": ["boolean"],
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        max_clusters: int = 10,
        *,
        min_clusters: int = 2,
        criterion: str = "fuzzy_silhouette",
        fuzzy: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.min_clusters = min_clusters
        self.criterion = criterion
        self.fuzzy = fuzzy
        self.random_state = random_state

    def _fit_clusters(self, points: Points, clusters: int, random: np.random.RandomState) -> Fit:
        centres = _neighbourhood_means(points, clusters)
        if self.fuzzy:
            return Fit(*Prototypes(centres).improved(points), iterations=1)
        model = Prototypes(centres, CRISP)
        return Fit(model, model.improved(points)[1], iterations=1)


def _neighbourhood_means(points: Points, clusters: int) -> Array:
    """(K, d) Equal rows stay together, or a much repeated row would become several centres."""
    firsts = np.flatnonzero(np.r_[True, (points.rows[1:] != points.rows[:-1]).any(axis=1)])
    rows, repeats = points.rows[firsts], np.diff(firsts, append=points.count)
    groups = np.full(len(rows), -1)
    centres = [points.rows.mean(axis=0)]
    for cluster in range(clusters):
        free = np.flatnonzero(groups < 0)
        candidates = rows[free]
        outlier = candidates[cdist([centres[-1]], candidates).argmax()]
        nearest = free[np.argsort(cdist([outlier], candidates)[0], kind="stable")]
        wanted = 1 + np.searchsorted(repeats[nearest].cumsum(), round(points.count / clusters))
        spare = len(free) - (clusters - 1 - cluster)
        group = nearest[: min(wanted, spare)]
        groups[group] = cluster
        centres.append(np.average(rows[group], axis=0, weights=repeats[group]))
    groups[groups < 0] = cdist(rows[groups < 0], centres[1:]).argmin(axis=1)
    return np.array([np.average(rows, axis=0, weights=repeats * (groups == k)) for k in range(clusters)])
