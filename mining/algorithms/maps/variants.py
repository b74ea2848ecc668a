"""Maps that measure distance in fewer dimensions: principal components, or the columns of a reduct."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.decomposition import PCA
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_consistent_length

from ..clustering.points import Array
from ..rough_sets import reducts
from .estimators import SelfOrganizingMap
from .training import Batch, rank_neighbourhood

FEWEST_COMPONENTS = 2
NEGLIGIBLE_VARIANCE = 1e-10  # of the first component's; whitening less would magnify rounding errors
FIRST_REACH_PER_UNIT, LAST_REACH = 0.1, 0.2
DECISION = "decision"


class NeuralGasMap(SelfOrganizingMap):
    """A map of the leading principal components under the Mahalanobis distance, fine-tuned as a neural gas.

    `n_components=None` keeps those of more than average variance, and at least two. Adds `n_components_`.
    Units are ranked by distance from the winning unit, not from the row as in classic neural gas, which saves a sort
    for each row.
    """

    _parameter_constraints: ClassVar[dict[str, list]] = {
        **SelfOrganizingMap._parameter_constraints,
        "n_components": [Interval(Integral, 1, None, closed="left"), None],
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        max_clusters: int = 10,
        *,
        min_clusters: int = 2,
        criterion: str = "davies_bouldin",
        n_components: int | None = None,
        side: int | None = None,
        rough_epochs: int = 10,
        fine_epochs: int = 30,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            n_clusters,
            max_clusters,
            min_clusters=min_clusters,
            criterion=criterion,
            side=side,
            rough_epochs=rough_epochs,
            fine_epochs=fine_epochs,
            random_state=random_state,
        )
        self.n_components = n_components

    def _projection(self, rows: Array) -> Array | None:
        if not np.ptp(rows, axis=0).any():
            self.n_components_ = 0
            return None
        components = PCA().fit(rows - rows[0])  # Far from zero, PCA's covariance loses its digits.
        variances = components.explained_variance_
        variances = variances[variances > NEGLIGIBLE_VARIANCE * variances[0]]
        wanted = self.n_components or max(FEWEST_COMPONENTS, int((variances > variances.mean()).sum()))
        self.n_components_ = kept = min(wanted, len(variances))
        return np.asarray(components.components_)[:kept].T / np.sqrt(variances[:kept])

    def _fine_phase(self, batch: Batch, units: Array, grid: Array, radii: Array) -> Array:
        for reach in np.geomspace(FIRST_REACH_PER_UNIT * len(units), LAST_REACH, len(radii)):
            units = batch.epoch(units, rank_neighbourhood(units, reach))
        return units


class RoughSetMap(SelfOrganizingMap):
    """A map of the columns in a shortest reduct.

    To find reducts, a column of more than `bins` values is cut into `bins` ranges; None compares exact values.
    The map itself sees the values uncut. Adds `reducts_` and the chosen `reduct_`, which hold a frame's column
    names or an array's column numbers.
    """

    _parameter_constraints: ClassVar[dict[str, list]] = {
        **SelfOrganizingMap._parameter_constraints,
        "bins": [Interval(Integral, 2, None, closed="left"), None],
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        max_clusters: int = 10,
        *,
        min_clusters: int = 2,
        criterion: str = "davies_bouldin",
        bins: int | None = 3,
        side: int | None = None,
        rough_epochs: int = 10,
        fine_epochs: int = 30,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            n_clusters,
            max_clusters,
            min_clusters=min_clusters,
            criterion=criterion,
            side=side,
            rough_epochs=rough_epochs,
            fine_epochs=fine_epochs,
            random_state=random_state,
        )
        self.bins = bins

    def fit(self, X: ArrayLike, y: None = None, decision: ArrayLike | None = None) -> Self:
        """With `decision`, a class for each row, the reduct need only tell those classes apart."""
        self._validate_params()
        rows = self._checked(X, reset=True)
        table = pd.DataFrame({number: _cut(column, self.bins) for number, column in enumerate(rows.T)})
        if decision is not None:
            check_consistent_length(rows, decision)
            table[DECISION] = np.asarray(decision)
        found = reducts(table, None if decision is None else DECISION)
        if decision is not None and not found[0]:
            raise ValueError(
                "The decision has one class, or follows from the columns in no row, so its reduct is empty. "
                "Raise bins or leave the decision out."
            )
        self._kept = list(found[0])
        names = list(getattr(self, "feature_names_in_", range(rows.shape[1])))
        found[:] = [tuple(names[column] for column in reduct) for reduct in found]
        self.reducts_, self.reduct_ = found, found[0]
        return super().fit(X)

    def _projection(self, rows: Array) -> Array | None:
        return np.eye(rows.shape[1])[:, self._kept] if self._kept else None


def _cut(column: Array, bins: int | None) -> np.ndarray:
    """Each range holds equally many distinct values, so that ties cannot collapse a column into one."""
    values, ranks = np.unique(column, return_inverse=True)
    return ranks if bins is None else ranks * bins // len(values)
