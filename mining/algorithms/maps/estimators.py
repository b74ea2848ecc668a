"""The self-organizing map as a clustering estimator: one map, then k-means over its units for each K."""

from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, cast

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.utils._param_validation import Interval

from ..clustering.model import Fit
from ..clustering.points import Array, Points
from ..clustering.search import FuzzyClustering
from .lattice import default_side, hexagonal_grid, u_matrix
from .model import ClusteredMap, Map
from .training import Batch, grid_neighbourhood, linear_start

MAX_SIDE = 50
KMEANS_STARTS = 10
# The neighbourhood's radius as the rough phase starts, as it hands over, and as the fine phase ends.
RADII_PER_SIDE = np.array([1 / 3, 1 / 8, 1 / 15])
LEAST_RADII = np.array([1.0, 0.75, 0.4])


class SelfOrganizingMap(FuzzyClustering):
    """Kohonen's batch map on a hexagonal sheet of `side` × `side` units.

    By default there are about 5√N units, up to 15 × 15. k-means weights each by the rows that it wins, and criteria
    are measured on the rows, in all columns.

    Adds the fitted attributes `map_`, `hits_` (M,), `u_matrix_` (M,), `quantization_error_` and
    `topographic_error_`.
    """

    _parameter_constraints: ClassVar[dict[str, list]] = {
        **FuzzyClustering._parameter_constraints,
        "side": [Interval(Integral, 2, MAX_SIDE, closed="both"), None],
        "rough_epochs": [Interval(Integral, 1, None, closed="left")],
        "fine_epochs": [Interval(Integral, 1, None, closed="left")],
    }

    def __init__(
        self,
        n_clusters: int | None = None,
        max_clusters: int = 10,
        *,
        min_clusters: int = 2,
        criterion: str = "davies_bouldin",
        side: int | None = None,
        rough_epochs: int = 10,
        fine_epochs: int = 30,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.max_clusters = max_clusters
        self.min_clusters = min_clusters
        self.criterion = criterion
        self.side = side
        self.rough_epochs = rough_epochs
        self.fine_epochs = fine_epochs
        self.random_state = random_state

    def _projection(self, rows: Array) -> Array | None:
        """(d, p) Takes rows to the space in which the map measures distance. None leaves them as they are."""
        return None

    def _fine_phase(self, batch: Batch, units: Array, grid: Array, radii: Array) -> Array:
        for radius in radii:
            units = batch.epoch(units, grid_neighbourhood(grid, radius))
        return units

    def _range(self, sorted_rows: Array) -> range:
        """Trains the map that every K shares, since K cannot exceed the number of its units that win rows."""
        wanted = super()._range(sorted_rows)
        self._train(sorted_rows)
        occupied = int(np.count_nonzero(self.hits_))
        if occupied < wanted.start:
            raise ValueError(
                f"{wanted.start} clusters need as many units with rows, and the map has {occupied}. "
                "Raise side, scale the columns or ask for fewer clusters."
            )
        return range(wanted.start, min(wanted.stop, occupied + 1))

    def _train(self, rows: Array) -> None:
        origin, projection = np.median(rows, axis=0), self._projection(rows)
        seen = rows - origin if projection is None else (rows - origin) @ projection
        side = self.side or default_side(len(rows))
        grid = hexagonal_grid(side)
        self._seen_units = units = self._organised(seen, grid, side)
        self.u_matrix_ = u_matrix(grid, units)
        trained = Map(units, grid, self.u_matrix_, metric=None)
        if projection is None:
            self.map_ = replace(trained, units=origin + units)
        else:
            self.map_ = _in_input_space(trained, rows, origin, projection)
        self.hits_, self._sums = _totals(self.map_.best_units(rows), rows, len(grid))
        self.quantization_error_, self.topographic_error_ = self.map_.errors(rows)

    def _organised(self, rows: Array, grid: Array, side: int) -> Array:
        """(M, p) The units after both phases."""
        # Any unit of measure must fit single precision, and a power of two scales without rounding.
        scale = 2.0 ** np.frexp(np.abs(rows).max())[1]
        rows = rows / scale
        widest, middle, narrowest = np.maximum(side * RADII_PER_SIDE, LEAST_RADII)
        batch, units = Batch(rows), linear_start(rows, grid)
        for radius in np.geomspace(widest, middle, self.rough_epochs):
            units = batch.epoch(units, grid_neighbourhood(grid, radius))
        radii = np.geomspace(middle, narrowest, self.fine_epochs + 1)[1:]
        return scale * self._fine_phase(batch, units, grid, radii)

    def _fit_clusters(self, points: Points, clusters: int, random: np.random.RandomState) -> Fit:
        # Units that win nothing lie between clusters. They get a label, but no say in the centres.
        occupied = self.hits_ > 0
        kmeans = KMeans(clusters, n_init=KMEANS_STARTS, tol=0, random_state=random)  # pyright: ignore[reportArgumentType]
        kmeans.fit(self._seen_units[occupied], sample_weight=self.hits_[occupied])
        labels = np.asarray(kmeans.predict(self._seen_units), dtype=np.intp)
        members = np.eye(clusters)[:, labels]
        centres = members @ self._sums / (members @ self.hits_)[:, None]
        model = ClusteredMap(**vars(self.map_), unit_clusters=labels, centres=centres)
        loss = float(np.log(kmeans.inertia_ or np.finfo(float).tiny))
        return Fit(cast(Any, model), loss, self.rough_epochs + self.fine_epochs)


def _totals(winners: np.ndarray, rows: Array, units: int) -> tuple[np.ndarray, np.ndarray]:
    """How many rows each unit wins, and their (M, d) sum."""
    sums = np.column_stack([np.bincount(winners, column, units) for column in rows.T])
    return np.bincount(winners, minlength=units), sums


def _in_input_space(trained: Map, rows: Array, origin: Array, projection: Array) -> Map:
    """In the directions that the projection drops, a unit takes the mean of the nearest occupied unit's rows."""
    hits, sums = _totals(trained.best_units((rows - origin) @ projection), rows, len(trained.units))
    occupied = np.flatnonzero(hits)
    nearest = occupied[cdist(trained.units, trained.units[occupied]).argmin(axis=1)]
    means = sums[nearest] / hits[nearest, None]
    units = means + (trained.units - (means - origin) @ projection) @ np.linalg.pinv(projection)
    return replace(trained, units=units, metric=projection @ projection.T)
