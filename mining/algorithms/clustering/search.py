"""What the estimators share: checking the input, trying each K, choosing one and labelling rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from .gaussians import Gaussians, Regularisation
from .model import Fit
from .overlap import separate_groups
from .points import Array, Points
from .validity import CRITERIA, Sample, validity


@dataclass(frozen=True)
class Candidate:
    """The best fit for one K."""

    fit: Fit
    sizes: NDArray[np.intp]
    """(K,) The rows that each cluster wins."""
    validity: dict[str, float]
    groups: int
    """How many groups of its clusters have valleys in density between them."""


class FuzzyClustering(ClusterMixin, BaseEstimator, ABC):
    """A subclass supplies `_fit_clusters`.

    Fitted attributes: `n_clusters_`, `cluster_centers_` (K, d), `labels_` (N,), `memberships_` (N, K),
    `n_iter_`, `model_`, and for each K tried `candidates_[K]` and `validity_[K][criterion]`.
    """

    n_clusters: int | None
    min_clusters: int
    max_clusters: int
    criterion: str
    random_state: Any

    _parameter_constraints: ClassVar[dict[str, list]] = {
        "n_clusters": [Interval(Integral, 1, None, closed="left"), None],
        "min_clusters": [Interval(Integral, 2, None, closed="left")],
        "max_clusters": [Interval(Integral, 2, None, closed="left")],
        "criterion": [StrOptions(set(CRITERIA))],
        "n_init": [Interval(Integral, 1, None, closed="left")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    @abstractmethod
    def _fit_clusters(self, points: Points, clusters: int, random: np.random.RandomState) -> Fit: ...

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        self._validate_params()
        given = self._checked(X, reset=True)
        # Sorted rows make every random draw and every sum the same, whatever order they came in.
        rows = given[_row_order(given)]
        points, sample = Points(rows, origin=np.median(rows, axis=0)), Sample(rows)
        self.candidates_ = {
            clusters: self._candidate(points, sample, clusters) for clusters in self._range(rows)
        }
        _add_separated_bic(self.candidates_)
        self.validity_ = {clusters: tried.validity for clusters, tried in self.candidates_.items()}
        self.n_clusters_ = self.ranked()[0]
        if np.count_nonzero(self.candidates_[self.n_clusters_].sizes) == 1 < self.n_clusters_:
            raise ValueError(
                f"{type(self).__name__} put every row in one cluster. Scale the columns, or try another method."
            )
        chosen = self.candidates_[self.n_clusters_].fit
        self.model_, self.n_iter_ = chosen.model, chosen.iterations
        self.cluster_centers_ = self.model_.centres
        self.memberships_ = self._memberships(given)
        self.labels_ = self.memberships_.argmax(axis=1)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """(N,) The cluster in which each row has most membership."""
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: ArrayLike) -> Array:
        """(N, K) Memberships; each row sums to one."""
        check_is_fitted(self)
        return self._memberships(self._checked(X, reset=False))

    def ranked(self) -> list[int]:
        """Each K tried, best first by `criterion`.

        Those for which it is undefined follow, by BIC. Those that leave a cluster without rows come last.
        """
        sign = CRITERIA[self.criterion]

        def rank(clusters: int) -> tuple[bool, bool, float]:
            tried = self.candidates_[clusters]
            values, undefined = tried.validity, self.criterion not in tried.validity
            value = values.get("bic", np.inf) if undefined else sign * values[self.criterion]
            return not tried.sizes.all(), undefined, value

        return sorted(self.candidates_, key=rank)

    def _checked(self, X: Any, reset: bool) -> Array:
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=reset))

    def _memberships(self, rows: Array) -> Array:
        return self.model_.memberships(Points(rows, origin=self.cluster_centers_.mean(axis=0))).T

    def _range(self, sorted_rows: Array) -> range:
        fewest = self.n_clusters or self.min_clusters
        most = self.n_clusters or self.max_clusters
        if fewest > most:
            raise ValueError(f"min_clusters={fewest} is above max_clusters={most}. Lower it.")
        distinct = 1 + int((sorted_rows[1:] != sorted_rows[:-1]).any(axis=1).sum())
        if distinct < fewest:
            raise ValueError(
                f"{fewest} clusters need as many distinct rows, and n_samples={len(sorted_rows)} holds "
                f"{distinct}. Give more rows or ask for fewer clusters."
            )
        # A search stops short of a cluster for every row, which most criteria would call perfect.
        return range(fewest, max(fewest, min(most, distinct, len(sorted_rows) // 2)) + 1)

    def _candidate(self, points: Points, sample: Sample, clusters: int) -> Candidate:
        fit = self._fit_clusters(points, clusters, check_random_state(self.random_state))
        memberships = fit.model.memberships(points)
        shapes = fit.model
        if not isinstance(shapes, Gaussians):
            shapes = Gaussians.of_partition(memberships, points, Regularisation())
        sizes = np.bincount(memberships.argmax(axis=0), minlength=clusters)
        criteria = validity(points, sample, memberships, fit.model.centres, shapes)
        return Candidate(fit, sizes, criteria, separate_groups(memberships, shapes))


def _add_separated_bic(candidates: dict[int, Candidate]) -> None:
    """BIC rewards cutting up a cluster that is not Gaussian, so admit only fits whose clusters stand apart.

    A very coarse fit can pass that test too, so K must be at least half the groups in the lowest BIC's fit.
    """
    scored = {clusters: tried for clusters, tried in candidates.items() if "bic" in tried.validity}
    if not scored:
        return
    groups = min(scored.values(), key=lambda tried: (not tried.sizes.all(), tried.validity["bic"])).groups
    for clusters, tried in scored.items():
        if tried.groups == clusters >= groups / 2:
            tried.validity["separated_bic"] = tried.validity["bic"]


def _row_order(rows: Array) -> NDArray[np.intp]:
    """Lexical, last column first. Where that column has no ties, the others need no sorting."""
    order = rows[:, -1].argsort()
    return order if np.diff(rows[order, -1]).all() else np.lexsort(rows.T)
