"""Database coverage: Liu, Hsu and Ma's way from ranked rules to a classifier."""

from collections.abc import Iterator

import numpy as np

from .bitsets import covers, sizes
from .search import Candidates


def pruned(candidates: Candidates, items: np.ndarray, classes: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The places of the rules kept, and the class counts behind the default for rows that meet none.

    The list ends at the first point where it and its default make the fewest errors in training.
    """
    kept, defaults, right, right_by_rules = [], [sizes(classes)], [sizes(classes).max()], 0
    for place, hits, left in _covering(candidates, items, classes):
        right_by_rules += hits
        kept.append(place)
        defaults.append(left if left.any() else defaults[0])
        right.append(right_by_rules + left.max())
    length = int(np.argmax(right))
    return kept[:length], defaults[length]


def _covering(
    candidates: Candidates, items: np.ndarray, classes: np.ndarray
) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each rule that is right on rows no better rule took: its place, how many, and each class's rows left."""
    labels, left = candidates.counts.argmax(axis=1), classes.copy()
    for start, block in covers(items, candidates.itemsets):
        useful = np.arange(len(block))
        while len(useful := useful[(block[useful] & left[labels[start + useful]]).any(axis=1)]):
            place, cover = start + int(useful[0]), block[useful[0]]
            hits = int(sizes(cover & left[labels[place]]))
            left &= ~cover
            yield place, hits, sizes(left)
        if not left.any():
            return
