"""scikit-learn's k-means and Gaussian mixture, with the search over K that the other methods have."""

from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from .gaussians import Gaussians, Regularisation
from .model import Fit
from .points import Points
from .prototypes import CRISP, NEAREST, Prototypes
from .search import FuzzyClustering


class KMeansClustering(FuzzyClustering):
    """k-means, best of `n_init` starts. Every membership is 0 or 1."""

    def __init__(
        self,
        n_clusters: int | None = None,
        max_clusters: int = 10,
        *,
        min_clusters: int = 2,
        criterion: str = "fuzzy_silhouette",
        n_init: int = 5,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.min_clusters = min_clusters
        self.criterion = criterion
        self.n_init = n_init
        self.random_state = random_state

    def _fit_clusters(self, points: Points, clusters: int, random: np.random.RandomState) -> Fit:
        fitted = KMeans(clusters, random_state=random).set_params(n_init=self.n_init).fit(points.rows)
        loss = float(np.log(max(fitted.inertia_ or 0.0, NEAREST)))
        return Fit(Prototypes(fitted.cluster_centers_, CRISP), loss, fitted.n_iter_)


class EMClustering(FuzzyClustering):
    """A mixture of Gaussians with full covariances, best of `n_init` starts.

    `ridge` adds that share of the columns' mean variance to each covariance, so the unit does not matter.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        max_clusters: int = 10,
        *,
        min_clusters: int = 2,
        criterion: str = "bic",
        ridge: float = 1e-6,
        n_init: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.min_clusters = min_clusters
        self.criterion = criterion
        self.ridge = ridge
        self.n_init = n_init
        self.random_state = random_state

    def _fit_clusters(self, points: Points, clusters: int, random: np.random.RandomState) -> Fit:
        ridge = self.ridge * (float((points.variances * points.varying).mean()) or 1.0)
        mixture = GaussianMixture(clusters, reg_covar=ridge, n_init=self.n_init, random_state=random)
        mixture.fit(points.rows - points.origin)
        model = Gaussians(
            np.asarray(mixture.weights_),
            np.asarray(mixture.means_) + points.origin,
            np.asarray(mixture.covariances_),
            Regularisation(ridge=self.ridge),
        )
        return Fit(model, -mixture.lower_bound_, mixture.n_iter_)
