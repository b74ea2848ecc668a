"""The Fuzzy C-Means model: membership falls with Euclidean distance from each centre."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .points import Array, Points

# Stands in for a distance of zero, so that a row on a centre belongs to it wholly.
NEAREST = 1e-150
# The fuzziness at which each row belongs to its nearest centre alone, as in k-means.
CRISP = 1.0


@dataclass(frozen=True)
class Prototypes:
    centres: Array
    """(K, d)"""
    fuzziness: float = 2.0

    def memberships(self, points: Points) -> Array:
        return np.hstack([memberships for _, memberships in self._chunk_memberships(points)])

    def improved(self, points: Points) -> tuple[Self, float]:
        """One iteration, and the log of the objective J = ΣΣ uᵐ‖x − v‖² before it."""
        sums = np.zeros((len(self.centres), points.width + 2))
        for terms, weights in self._chunk_memberships(points):
            weights **= self.fuzziness
            sums += weights @ terms.T
        objective = max(float(np.vdot(sums, self._distance_coefficients(points))), NEAREST)
        centres = points.origin + sums[:, 1:-1] / np.maximum(sums[:, :1], np.finfo(float).tiny)
        return replace(self, centres=centres), float(np.log(objective))

    def squared_distances(self, rows: Array) -> Array:
        """(K, N) Euclidean, from each centre."""
        return np.array([((rows - centre) ** 2).sum(axis=1) for centre in self.centres])

    def _distance_coefficients(self, points: Points) -> Array:
        """(K, d + 2) Multiplied by the terms (1, x, |x|²), these give ‖x − v‖²."""
        centres = self.centres - points.origin
        return np.column_stack([(centres**2).sum(axis=1), -2 * centres, np.ones(len(centres))])

    def _chunk_memberships(self, points: Points) -> Iterator[tuple[Array, Array]]:
        coefficients = self._distance_coefficients(points)
        for terms in points.chunks():
            yield terms, self._shares(coefficients @ terms)

    def _shares(self, distances: Array) -> Array:
        """Memberships from (K, n) squared distances, which it overwrites."""
        if self.fuzziness == CRISP:
            return (distances.argmin(axis=0) == np.arange(len(distances))[:, None]).astype(float)
        nearest = distances.min(axis=0)
        if nearest.min() < NEAREST:
            np.maximum(distances, NEAREST, out=distances)
            np.maximum(nearest, NEAREST, out=nearest)
        # Ratios to the nearest centre are at most 1, so no exponent can overflow them.
        closeness = np.divide(nearest, distances, out=distances)
        if self.fuzziness != 2:
            closeness **= 1 / (self.fuzziness - 1)
        closeness *= 1 / closeness.sum(axis=0)
        return closeness
