"""Index arithmetic that several algorithms share."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np


def batches(work: np.ndarray, size: int) -> Iterator[slice]:
    """Neighbours whose `work`, apart from the first one's, adds up to less than `size`."""
    cuts = np.flatnonzero(np.diff(work.cumsum() // size)) + 1
    return (slice(start, stop) for start, stop in pairwise([0, *cuts, len(work)]))


def places_within(groups: np.ndarray) -> np.ndarray:
    """0, 1, 2... for the entries of each group, in their order."""
    order = groups.argsort(kind="stable")
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return places
