"""Batch training: each epoch moves every unit to a weighted mean of the rows that it and its neighbours win."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.decomposition import PCA

from ..clustering.points import Array

CHUNK_SCORES = 100_000  # 400 kB of singles, which stay in cache between the product and the argmin


class Batch:
    """Rows laid out for fast epochs. They should be centred and of about unit size."""

    def __init__(self, rows: Array) -> None:
        self._columns = np.ascontiguousarray(rows.T)
        # Single precision is enough to pick a winner. The sums stay double.
        self._terms = np.ones((len(rows), rows.shape[1] + 1), dtype=np.float32)
        self._terms[:, 1:] = rows

    def epoch(self, units: Array, neighbourhood: Array) -> Array:
        """The next units. `neighbourhood[i, j]` is the pull on unit i of a row that unit j wins."""
        winners = self._winners(units)
        # Summing per winner first makes the neighbourhood cost M² and not N × M.
        sums = np.column_stack([np.bincount(winners, column, len(units)) for column in self._columns])
        mass = (neighbourhood @ np.bincount(winners, minlength=len(units)))[:, None]
        return np.divide(neighbourhood @ sums, mass, out=units.copy(), where=mass > np.finfo(np.float32).tiny)

    def _winners(self, units: Array) -> np.ndarray:
        # |x − u|² less |x|², which is the same for every unit, is (1, x) · (|u|², −2u).
        coefficients = np.vstack([(units**2).sum(axis=1), -2 * units.T]).astype(np.float32, order="C")
        size = max(1, CHUNK_SCORES // len(units))
        scores = np.empty((size, len(units)), dtype=np.float32)
        winners = np.empty(len(self._terms), dtype=np.intp)
        for start in range(0, len(winners), size):
            terms = self._terms[start : start + size]
            np.matmul(terms, coefficients, out=scores[: len(terms)]).argmin(1, winners[start : start + size])
        return winners


def linear_start(rows: Array, grid: Array) -> Array:
    """(M, d) The grid laid on the plane of the first two principal components, so no draw is random."""
    if not np.ptp(rows, axis=0).any():
        return np.tile(rows[0], (len(grid), 1))
    plane = PCA(min(2, *rows.shape), random_state=0).fit(rows)
    axes = np.sqrt(plane.explained_variance_)[:, None] * plane.components_
    places = (grid - grid.mean(axis=0)) / grid.std(axis=0)
    return rows.mean(axis=0) + places[:, : len(axes)] @ axes


def grid_neighbourhood(grid: Array, radius: float) -> Array:
    """(M, M) Kohonen's: a Gaussian of the distance on the sheet."""
    return np.exp(-cdist(grid, grid, "sqeuclidean") / (2 * radius**2))


def rank_neighbourhood(units: Array, reach: float) -> Array:
    """(M, M) Neural gas's: falls with a unit's rank by distance from the winner, wherever it is on the sheet."""
    return np.exp(-(rankdata(cdist(units, units), method="min", axis=0) - 1) / reach)
