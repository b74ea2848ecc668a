"""Tells two clusters that touch from one cluster cut in two, by the valley in density between them."""

import numpy as np

from .gaussians import Gaussians
from .points import Array

RIDGELINE_STEPS = 41
# Two like Gaussians have a valley this deep when their centres are about 3.1 standard deviations apart.
SHALLOWEST_VALLEY = 0.6
# A pair that shares less of a row than this is apart, and its ridgeline need not be traced.
FEWEST_SHARED_ROWS = 0.01


def separate_groups(memberships: Array, shapes: Gaussians) -> int:
    """How many clusters remain when those with no valley between them are joined."""
    groups = np.arange(len(memberships))
    for pair in np.argwhere(np.triu(memberships @ memberships.T, 1) > FEWEST_SHARED_ROWS):
        first, second = groups[pair]
        if first != second and ridgeline_ratio(shapes, pair) >= SHALLOWEST_VALLEY:
            groups[groups == second] = first
    return len(np.unique(groups))


def ridgeline_ratio(shapes: Gaussians, pair: np.ndarray) -> float:
    """The density in the valley between two Gaussians over that at the lower peak: 1 with no valley.

    Every peak and saddle of their mixture lies on one curve between the centres, Ray and Lindsay's ridgeline.
    """
    precisions = np.linalg.inv(shapes.covariances[pair])
    centres = shapes.centres[pair] - shapes.centres[pair[0]]
    shares = np.linspace([1, 0], [0, 1], RIDGELINE_STEPS)
    blended = np.einsum("sk,kij->sij", shares, precisions)
    pulls = np.einsum("sk,kij,kj->si", shares, precisions, centres)
    offsets = np.linalg.solve(blended, pulls[..., None]).mT - centres
    distances = np.einsum("ski,kij,skj->sk", offsets, precisions, offsets)
    heights = np.log(shapes.weights[pair]) + np.linalg.slogdet(precisions)[1] / 2
    logs = np.logaddexp.reduce(heights - distances / 2, axis=1)
    lower_peak = np.minimum(np.maximum.accumulate(logs), np.maximum.accumulate(logs[::-1])[::-1])
    return float(np.exp((logs - lower_peak).min()))
