"""Cluster validity criteria: the evidence for one number of clusters over another."""

import numpy as np
from scipy.spatial.distance import cdist, pdist
from scipy.special import entr

from .gaussians import Gaussians
from .points import Array, Points

SILHOUETTE_ROWS = 1000

LOWEST, HIGHEST = 1, -1
CRITERIA = {
    "bic": LOWEST,
    "separated_bic": LOWEST,  # compares fits, so the search adds it
    "fuzzy_hypervolume": LOWEST,
    "partition_density": HIGHEST,
    "average_partition_density": HIGHEST,
    "partition_coefficient": HIGHEST,
    "modified_partition_coefficient": HIGHEST,
    "partition_entropy": LOWEST,
    "xie_beni": LOWEST,
    "fukuyama_sugeno": LOWEST,
    "kwon": LOWEST,
    "davies_bouldin": LOWEST,
    "calinski_harabasz": HIGHEST,
    "fuzzy_silhouette": HIGHEST,
}
"""Which value is best, as the sign that makes it the lowest."""


class Sample:
    """The rows that the silhouette is taken over. Their distances serve every K."""

    def __init__(self, rows: Array) -> None:
        self.places = np.random.default_rng(0).choice(
            len(rows), min(len(rows), SILHOUETTE_ROWS), replace=False
        )
        self.distances = cdist(rows[self.places], rows[self.places])


def validity(
    points: Points, sample: Sample, memberships: Array, centres: Array, shapes: Gaussians
) -> dict[str, float]:
    """Each criterion that is defined for these (K, N) memberships: one cluster has no separation, say."""
    with np.errstate(all="ignore"):
        values = {
            **_of_shapes(points, memberships, shapes),
            **_of_memberships(memberships),
            **_of_separation(points.rows, memberships, centres),
            **_of_labels(points, sample, memberships),
        }
    return {name: float(value) for name, value in values.items() if np.isfinite(value)}


def _of_shapes(points: Points, memberships: Array, shapes: Gaussians) -> dict[str, float]:
    volumes = np.exp(shapes.factors()[1])
    central = memberships.sum(axis=1, where=shapes.squared_distances(points.rows) < 1)
    width = points.varying.sum()
    parameters = len(memberships) * (1 + width + width * (width + 1) / 2) - 1
    return {
        "bic": parameters * np.log(points.count) - 2 * shapes.log_likelihood(points),
        "fuzzy_hypervolume": volumes.sum(),
        "partition_density": central.sum() / volumes.sum(),
        "average_partition_density": (central / volumes).mean(),
    }


def _of_memberships(memberships: Array) -> dict[str, float]:
    clusters, count = memberships.shape
    coefficient = np.vdot(memberships, memberships) / count
    return {
        "partition_coefficient": coefficient,
        "modified_partition_coefficient": 1 - clusters * (1 - coefficient) / (clusters - 1),
        "partition_entropy": entr(memberships).sum() / count,
    }


def _of_separation(rows: Array, memberships: Array, centres: Array) -> dict[str, float]:
    if len(centres) == 1:
        return {}
    weights = memberships**2
    compactness = np.vdot(weights, cdist(centres, rows, "sqeuclidean"))
    closest = pdist(centres, "sqeuclidean").min()
    from_mean_centre = ((centres - centres.mean(axis=0)) ** 2).sum(axis=1)
    from_mean_row = ((centres - rows.mean(axis=0)) ** 2).sum(axis=1)
    return {
        "xie_beni": compactness / (len(rows) * closest),
        "fukuyama_sugeno": compactness - weights.sum(axis=1) @ from_mean_centre,
        "kwon": (compactness + from_mean_row.mean()) / closest,
    }


def _of_labels(points: Points, sample: Sample, memberships: Array) -> dict[str, float]:
    won, labels = np.unique(memberships.argmax(axis=0), return_inverse=True)
    clusters, count = len(won), points.count
    if not 1 < clusters < count:
        return {}
    sizes, offsets = np.bincount(labels), points.offsets
    means = np.array([np.bincount(labels, column) for column in offsets]) / sizes
    within = sum((column - mean[labels]) ** 2 for column, mean in zip(offsets, means, strict=True))
    between = sizes @ ((means.T - offsets.mean(axis=1)) ** 2).sum(axis=1)
    spreads = np.bincount(labels, np.sqrt(within)) / sizes
    apart = cdist(means.T, means.T)
    np.fill_diagonal(apart, np.inf)
    return {
        "davies_bouldin": ((spreads + spreads[:, None]) / apart).max(axis=1).mean(),
        "calinski_harabasz": between * (count - clusters) / (np.sum(within) * (clusters - 1)),
        "fuzzy_silhouette": _fuzzy_silhouette(sample, memberships, labels),
    }


def _fuzzy_silhouette(sample: Sample, memberships: Array, labels: np.ndarray) -> float:
    own = labels[sample.places] == np.unique(labels[sample.places])[:, None]
    sizes = own.sum(axis=1, keepdims=True)
    means = own @ sample.distances / (sizes - own)
    inside, outside = means.sum(axis=0, where=own), means.min(axis=0, where=~own, initial=np.inf)
    # By convention, a row alone in its cluster scores 0.
    silhouettes = np.nan_to_num((outside - inside) / np.maximum(inside, outside))
    second, first = np.sort(memberships[:, sample.places], axis=0)[-2:]
    return (first - second) @ silhouettes / (first - second).sum()
