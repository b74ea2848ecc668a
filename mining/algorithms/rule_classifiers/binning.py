"""Fayyad and Irani's cuts: split where class entropy falls most, while the split pays for its description."""

import math

import numpy as np
from scipy.special import xlogy


def mdl_cuts(values: np.ndarray, classes: np.ndarray, min_rows: int = 1, depth: int = 8) -> list[float]:
    """Ascending thresholds, with at least `min_rows` rows in each bin. `classes` count from 0."""
    known = np.isfinite(values)
    distinct, place = np.unique(values[known], return_inverse=True)
    if len(distinct) <= 2:
        # A flag may say nothing alone and much beside another column.
        places = list(range(1, len(distinct)))
    else:
        width = classes.max() + 1
        counts = np.bincount(place * width + classes[known], minlength=len(distinct) * width)
        places = _splits(counts.reshape(-1, width), min_rows, depth)
    return [_between(float(distinct[above - 1]), float(distinct[above])) for above in places]


def _splits(counts: np.ndarray, min_rows: int, depth: int) -> list[int]:
    """The places at which bins start, given the class counts of each distinct value."""
    if depth == 0 or len(counts) < 2:
        return []
    whole, below = counts.sum(axis=0), counts.cumsum(axis=0)[:-1]
    above = whole - below
    allowed = np.minimum(below.sum(axis=1), above.sum(axis=1)) >= min_rows
    best = int(np.where(allowed, _bits(below) + _bits(above), np.inf).argmin())
    if not allowed[best] or not _pays(whole, below[best], above[best]):
        return []
    start = best + 1
    lower, upper = (_splits(part, min_rows, depth - 1) for part in (counts[:start], counts[start:]))
    return [*lower, start, *(start + place for place in upper)]


def _bits(counts: np.ndarray) -> np.ndarray:
    """Entropy times rows."""
    rows = counts.sum(axis=-1)
    return (xlogy(rows, rows) - xlogy(counts, counts).sum(axis=-1)) / math.log(2)


def _pays(whole: np.ndarray, below: np.ndarray, above: np.ndarray) -> bool:
    parts = np.array([whole, below, above])
    bits, rows, present = _bits(parts), parts.sum(axis=1), np.count_nonzero(parts, axis=1)
    whole_less_halves = np.array([1, -1, -1])
    cost = math.log2((int(rows[0]) - 1) * (3 ** int(present[0]) - 2))
    return bool(bits @ whole_less_halves > cost - (present * bits / rows) @ whole_less_halves)


def _between(low: float, high: float) -> float:
    """The midpoint, in the fewest digits that still part the two."""
    roundings = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 18))
    return next((cut for cut in roundings if low < cut <= high), high)
