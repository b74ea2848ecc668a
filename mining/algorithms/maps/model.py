"""A trained map, and its division into clusters."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..clustering.points import Array, Points
from .lattice import adjacency

CHUNK_ROWS = 512


@dataclass(frozen=True)
class Map:
    units: Array
    """(M, d) In the input's space."""
    grid: Array
    """(M, 2) Each unit's place on the hexagonal sheet."""
    u_matrix: Array
    """(M,) Each unit's mean distance from those it touches."""
    metric: Array | None
    """(d, d) A, such that a row's best-matching unit minimises (x − u)'A(x − u). None is Euclidean."""

    def best_units(self, rows: Array) -> NDArray[np.intp]:
        """(N,) Each row's best-matching unit."""
        return np.concatenate([scores.argmin(axis=1) for _, scores in self._scores(rows)])

    def errors(self, rows: Array) -> tuple[float, float]:
        """The quantization error (the mean distance from a row to its unit) and the topographic error (the
        share of rows whose two best units don't touch)."""
        touching, distance, torn = adjacency(self.grid), 0.0, 0
        for chunk, scores in self._scores(rows):
            best = scores.argmin(axis=1)
            scores[np.arange(len(best)), best] = np.inf
            torn += np.count_nonzero(~touching[best, scores.argmin(axis=1)])
            gaps = chunk - self.units[best]
            distance += np.sqrt(np.maximum((self._weighted(gaps) * gaps).sum(axis=1), 0)).sum()
        return float(distance / len(rows)), float(torn / len(rows))

    def _weighted(self, offsets: Array) -> Array:
        return offsets if self.metric is None else offsets @ self.metric

    def _scores(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """Chunks of rows, with their (n, M) squared distances less a constant for each row."""
        origin = np.median(self.units, axis=0)
        weighted = self._weighted(self.units - origin)
        lengths, slopes = (weighted * (self.units - origin)).sum(axis=1), -2 * weighted.T
        for start in range(0, len(rows), CHUNK_ROWS):
            chunk = rows[start : start + CHUNK_ROWS]
            scores = (chunk - origin) @ slopes
            scores += lengths
            yield chunk, scores


@dataclass(frozen=True)
class ClusteredMap(Map):
    unit_clusters: NDArray[np.intp]
    """(M,)"""
    centres: Array
    """(K, d) The mean of each cluster's rows."""

    def memberships(self, points: Points) -> Array:
        """(K, N) A row belongs wholly to the cluster of its best-matching unit."""
        return np.eye(len(self.centres))[:, self.unit_clusters[self.best_units(points.rows)]]
