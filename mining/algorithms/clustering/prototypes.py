"""The Fuzzy C-Means model: membership falls with Euclidean distance from each centre."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .points import Array, Points

# Stands in for a distance of zero, so that a row on a centre belongs to it wholly.
NEAREST = 1e-150
# Stands in for a weight of zero, so that a centre without rows can be divided by it.
LIGHTEST = np.finfo(float).tiny
# The fuzziness at which each row belongs to its nearest centre alone, as in k-means.
CRISP = 1.0


@dataclass(frozen=True)
class Prototypes:
    centres: Array
    """(K, d)"""
    fuzziness: float = 2.0

    def memberships(self, points: Points) -> Array:
        coefficients = self._distance_coefficients(points)
        return np.hstack([self._shares(coefficients @ terms) for terms in points.chunks()])

    def improved(self, points: Points) -> tuple[Self, float]:
        """One iteration, and the log of the objective J = ΣΣ uᵐ‖x − v‖² before it."""
        coefficients = self._distance_coefficients(points)
        sums = np.zeros(coefficients.shape)
        for terms in points.chunks():
            weights = self._shares(coefficients @ terms)
            weights **= self.fuzziness
            sums += weights @ terms.T
        objective = max(float(np.vdot(sums, coefficients)), NEAREST)
        centres = points.origin + sums[:, 1:-1] / np.maximum(sums[:, :1], LIGHTEST)
        return replace(self, centres=centres), float(np.log(objective))

    def squared_distances(self, rows: Array) -> Array:
        """(K, N) Euclidean, from each centre."""
        return np.array([((rows - centre) ** 2).sum(axis=1) for centre in self.centres])

    def _distance_coefficients(self, points: Points) -> Array:
        """(K, d + 2) Multiplied by the terms (1, x, |x|²), these give ‖x − v‖²."""
        centres = self.centres - points.origin
        coefficients = np.ones((len(centres), points.width + 2))
        coefficients[:, 0] = (centres**2).sum(axis=1)
        coefficients[:, 1:-1] = -2 * centres
        return coefficients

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
