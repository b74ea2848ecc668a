"""Fuzzy C-Means and UFP-ONC, as scikit-learn estimators. Neither scales its input."""

from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import pdist
from sklearn import config_context
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.utils._param_validation import Interval, StrOptions

from .gaussians import Gaussians, Regularisation
from .model import Fit, best_fit
from .points import Array, Points
from .prototypes import Prototypes
from .search import FuzzyClustering

# Two centres have merged when they are this close, relative to the spread of the rows they share.
MERGED = 0.05
CRISPEST = 1.05


class FuzzyCMeans(FuzzyClustering):
    """Bezdek's Fuzzy C-Means: round clusters, in which every row has some membership.

    Without `n_clusters`, each K from `min_clusters` to `max_clusters` is tried and `criterion` chooses.
    `fuzziness` is the exponent m. In many dimensions m = 2 draws the centres onto one another; it is then
    lowered until they part, and `model_.fuzziness` holds the value used.
    """

    _parameter_constraints: ClassVar[dict[str, list]] = {
        **FuzzyClustering._parameter_constraints,
        "fuzziness": [Interval(Real, 1, None, closed="neither")],
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        max_clusters: int = 10,
        *,
        min_clusters: int = 2,
        criterion: str = "fuzzy_silhouette",
        fuzziness: float = 2.0,
        n_init: int = 5,
        max_iter: int = 300,
        tol: float = 1e-6,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.min_clusters = min_clusters
        self.criterion = criterion
        self.fuzziness = fuzziness
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _fit_clusters(self, points: Points, clusters: int, random: np.random.RandomState) -> Fit:
        seeds = _seeds(points, clusters, self.n_init, random)
        return _fuzzy_c_means(points, seeds, self.fuzziness, self.max_iter, self.tol)


class UFPONC(FuzzyClustering):
    """Gath and Geva's Unsupervised Fuzzy Partition - Optimal Number of Classes.

    A first layer (`init`: "k-means", or "fcm" as published) places the centres, best of `n_init` starts.
    Fuzzy maximum likelihood then gives each cluster its own size and shape, which are in
    `model_.weights` and `model_.covariances`. Without `n_clusters`, each K from `min_clusters` to
    `max_clusters` is tried and `criterion` chooses: by default the lowest BIC among the fits that have a
    valley in density between every two clusters, or among all if none has.

    Three terms keep covariances sound. `pooled_prior` adds that many pseudo-rows per column, with the
    pooled covariance, to each cluster. `shrinkage` moves each covariance that share of the way to the
    pooled one. `ridge` adds that share of each column's variance.
    """

    _parameter_constraints: ClassVar[dict[str, list]] = {
        **FuzzyClustering._parameter_constraints,
        "init": [StrOptions({"k-means", "fcm"})],
        "pooled_prior": [Interval(Real, 0, None, closed="left")],
        "shrinkage": [Interval(Real, 0, 1, closed="both")],
        "ridge": [Interval(Real, 0, None, closed="neither")],
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        max_clusters: int = 10,
        *,
        min_clusters: int = 2,
        criterion: str = "separated_bic",
        init: str = "k-means",
        pooled_prior: float = 1.0,
        shrinkage: float = 0.0,
        ridge: float = 1e-6,
        n_init: int = 5,
        max_iter: int = 300,
        tol: float = 1e-5,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.min_clusters = min_clusters
        self.criterion = criterion
        self.init = init
        self.pooled_prior = pooled_prior
        self.shrinkage = shrinkage
        self.ridge = ridge
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _fit_clusters(self, points: Points, clusters: int, random: np.random.RandomState) -> Fit:
        regularisation = Regularisation(self.shrinkage, self.ridge, self.pooled_prior)
        start = Gaussians.of_partition(self._first_layer(points, clusters, random), points, regularisation)
        return best_fit([start], points, self.max_iter, self.tol)

    def _first_layer(self, points: Points, clusters: int, random: np.random.RandomState) -> Array:
        """(K, N) memberships."""
        if self.init == "fcm":
            seeds = _seeds(points, clusters, self.n_init, random)
            return _fuzzy_c_means(points, seeds, 2.0, self.max_iter, self.tol).model.memberships(points)
        k_means = KMeans(clusters, random_state=random).set_params(n_init=self.n_init)
        return np.eye(clusters)[:, k_means.fit_predict(points.rows)]


def _seeds(points: Points, clusters: int, starts: int, random: np.random.RandomState) -> list[Array]:
    offsets = points.rows - points.origin
    # The rows were checked once; checking them for every start takes as long as the seeding.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return [
            points.rows[kmeans_plusplus(offsets, clusters, random_state=random)[1]] for _ in range(starts)
        ]


def _fuzzy_c_means(
    points: Points, seeds: list[Array], fuzziness: float, max_iter: int, tol: float
) -> Fit[Prototypes]:
    while True:
        fit = best_fit((Prototypes(centres, fuzziness) for centres in seeds), points, max_iter, tol)
        if fuzziness <= CRISPEST or not _merged(fit, points):
            return fit
        fuzziness = (1 + fuzziness) / 2


def _merged(fit: Fit[Prototypes], points: Points) -> bool:
    weight = (fit.model.memberships(points) ** fit.model.fuzziness).sum()
    spread = np.sqrt(np.exp(fit.loss) / weight)
    return bool((pdist(fit.model.centres) < MERGED * spread).any())
