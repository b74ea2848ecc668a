"""Random draws, many at a time."""

import numpy as np


class Choices:
    """Weighted draws of a row within a group. Groups are numbered 0, 1, ..., sorted, and none is empty."""

    def __init__(self, groups: np.ndarray, weights: np.ndarray) -> None:
        self._last_row = np.cumsum(np.bincount(groups)) - 1
        # Each group's shares sum to one, so group g owns the stretch from g to g + 1.
        self._ends = np.cumsum(weights / np.bincount(groups, weights)[groups])

    def draw(self, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        rows = np.searchsorted(self._ends, groups + rng.random(groups.shape))
        first_row = np.concatenate([[0], self._last_row[:-1] + 1])
        return rows.clip(first_row[groups], self._last_row[groups])


def apportion(total: int, weights: np.ndarray) -> np.ndarray:
    """Whole numbers in proportion to `weights` that sum to `total`."""
    return np.diff(np.rint(total * np.cumsum(weights) / weights.sum()), prepend=0).astype(np.int64)


def noise(spread: float, size: int, rng: np.random.Generator) -> np.ndarray:
    """Log-normal factors with a median of one."""
    return rng.lognormal(0, spread, size)


def long_tail(ranks: np.ndarray, steepness: float) -> np.ndarray:
    """Zipf weights for ranks that count from zero."""
    return (ranks + 1.0) ** -steepness
