"""The Gath-Geva model: each cluster has a prior and a covariance of its own, fitted by EM."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from .points import Array, Points

# Further down, exp() and the products after it meet subnormal numbers, which are many times slower.
LOWEST_LOG_RATIO = -300.0


@dataclass(frozen=True)
class Regularisation:
    """What keeps a covariance from collapsing onto a few rows, or onto tied values."""

    shrinkage: float = 0.0
    ridge: float = 1e-6
    pooled_prior: float = 0.0

    def apply(self, covariances: Array, sizes: Array, points: Points) -> Array:
        pooled = (covariances * sizes[:, None, None]).sum(axis=0) / sizes.sum()
        pseudo_rows = self.pooled_prior * points.varying.sum()
        own = ((1 - self.shrinkage) * sizes / (sizes + pseudo_rows))[:, None, None]
        return own * covariances + (1 - own) * pooled + np.diag(self.ridge * points.variances)


@dataclass(frozen=True)
class Gaussians:
    weights: Array
    """(K,)"""
    centres: Array
    """(K, d)"""
    covariances: Array
    """(K, d, d)"""
    regularisation: Regularisation = Regularisation()

    @classmethod
    def of_partition(cls, memberships: Array, points: Points, regularisation: Regularisation) -> Self:
        """The Gaussians that describe the given (K, N) memberships."""
        moments, start = 0.0, 0
        for terms in points.quadratic_chunks():
            end = start + terms.shape[1]
            moments += memberships[:, start:end] @ terms.T
            start = end
        return cls._of_moments(np.asarray(moments), points, regularisation)

    def memberships(self, points: Points) -> Array:
        return np.hstack([posteriors for _, posteriors, _ in self._expectations(points)])

    def log_likelihood(self, points: Points) -> float:
        return sum(log_likelihood for _, _, log_likelihood in self._expectations(points))

    def improved(self, points: Points) -> tuple[Self, float]:
        """One iteration, and the mean negative log-likelihood before it."""
        moments, total = 0.0, 0.0
        for terms, posteriors, log_likelihood in self._expectations(points):
            moments += posteriors @ terms.T
            total += log_likelihood
        return self._of_moments(np.asarray(moments), points, self.regularisation), -total / points.count

    def factors(self) -> tuple[Array, Array]:
        """(K, d, d) matrices W with ‖W(x − v)‖ the Mahalanobis distance, and (K,) log √det F."""
        cholesky = np.linalg.cholesky(self.covariances)
        return np.linalg.inv(cholesky), np.log(np.diagonal(cholesky, axis1=1, axis2=2)).sum(axis=1)

    def squared_distances(self, rows: Array) -> Array:
        """(K, N) Mahalanobis, from each centre."""
        pairs = zip(self.centres, self.factors()[0], strict=True)
        return np.array([(((rows - centre) @ whitening.T) ** 2).sum(axis=1) for centre, whitening in pairs])

    def _expectations(self, points: Points) -> Iterator[tuple[Array, Array, float]]:
        """Chunk by chunk: the quadratic terms, the posteriors and the log-likelihood."""
        coefficients = self._log_density_coefficients(points)
        for terms in points.quadratic_chunks():
            logs = coefficients @ terms
            highest = logs.max(axis=0)
            logs -= highest
            posteriors = np.exp(np.maximum(logs, LOWEST_LOG_RATIO, out=logs), out=logs)
            totals = posteriors.sum(axis=0)
            posteriors *= 1 / totals
            yield terms, posteriors, float((highest + np.log(totals)).sum())

    def _log_density_coefficients(self, points: Points) -> Array:
        """log(prior × density) is a quadratic in x: these are its coefficients, a row for each cluster."""
        whitening, log_volumes = self.factors()
        precisions = whitening.mT @ whitening
        centres = self.centres - points.origin
        linear = np.einsum("kij,kj->ki", precisions, centres)
        normaliser = log_volumes + points.width * np.log(2 * np.pi) / 2
        constant = np.log(self.weights) - normaliser - (linear * centres).sum(axis=1) / 2
        i, j = _column_pairs(points.width)
        return np.column_stack([constant, linear, precisions[:, i, j] * np.where(i == j, -0.5, -1.0)])

    @classmethod
    def _of_moments(cls, moments: Array, points: Points, regularisation: Regularisation) -> Self:
        """`moments` are each cluster's weighted sums of the quadratic terms."""
        width = points.width
        sizes = moments[:, 0] + np.finfo(float).eps
        means = moments[:, 1:] / sizes[:, None]
        centres = means[:, :width]
        products = np.empty((len(sizes), width, width))
        i, j = _column_pairs(width)
        products[:, i, j] = products[:, j, i] = means[:, width:]
        covariances = regularisation.apply(products - centres[:, :, None] * centres[:, None], sizes, points)
        return cls(sizes / sizes.sum(), centres + points.origin, covariances, regularisation)


@cache
def _column_pairs(width: int) -> tuple[np.ndarray, np.ndarray]:
    return np.triu_indices(width)
