"""All frequent itemsets as a frame, or a threshold at which they would fit in one."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict

import numpy as np
import polars as pl

from ..imports import sparse
from .eclat import Found, search
from .incidence import Baskets, incidence

MAX_ITEMSETS = 2_000_000
COMFORTABLE_ITEMSETS = 50_000
"""What a suggested threshold gives at most: quick to try, and few enough to make every rule from."""
THRESHOLDS_TRIED = 128


class TooManyError(ValueError):
    """`min_count`, with `max_length` if there is one, is known to work."""

    def __init__(self, cause: str, min_count: int, max_length: int | None = None) -> None:
        super().__init__(cause, min_count, max_length)
        self.cause, self.min_count, self.max_length = cause, min_count, max_length

    def __str__(self) -> str:
        shorter = f" with max_length={self.max_length}" if self.max_length else ""
        return f"{self.cause} Try min_count={self.min_count}{shorter}."


def frequent_itemsets(
    baskets: Baskets, min_count: int, max_length: int | None = None, *, max_itemsets: int = MAX_ITEMSETS
) -> pl.DataFrame:
    """Every set of items that at least `min_count` baskets hold, shortest first, as `items` and `count`.

    `baskets` is a list of lists, or a sparse matrix, boolean array or boolean frame with a row for each basket,
    whose items are then column numbers or names. An item counts once in a basket. Each `items` list is sorted.
    """
    if not min_count >= 1:
        raise ValueError(f"min_count is {min_count}. Give a number of baskets, 1 or more, not a share.")
    if max_length is not None and max_length < 1:
        raise ValueError(f"max_length is {max_length}. Give 1 or more, or None for no limit.")
    matrix, labels = incidence(baskets, min_count)
    longest = max_length or len(labels)
    by_length = _at_most(max_itemsets, matrix, min_count, longest)
    if by_length is None:
        workable = _workable(min(max_itemsets, COMFORTABLE_ITEMSETS), matrix, min_count, longest)
        raise TooManyError(f"More than {max_itemsets:,} itemsets are frequent.", *workable)
    return pl.concat(_frame(by_length[length], labels) for length in sorted(by_length))


def pair_counts(matrix: sparse.csr_array | sparse.csc_array, min_count: int) -> sparse.coo_array:
    """For a matrix of ones, the upper triangle of how many rows share two columns, from `min_count` up."""
    pairs = sparse.coo_array(matrix.T @ matrix)
    kept = np.flatnonzero((pairs.row < pairs.col) & (pairs.data >= min_count))
    return sparse.coo_array((pairs.data[kept], (pairs.row[kept], pairs.col[kept])), shape=pairs.shape)


def _at_most(
    limit: int, matrix: sparse.csc_array, min_count: int, max_length: int
) -> dict[int, list[Found]] | None:
    """The frequent sets by length, or None as soon as they are known to be more than `limit`."""
    counts = np.diff(matrix.indptr)
    rarest_first = np.argsort(counts, kind="stable").astype(np.min_scalar_type(len(counts)))
    frequent = rarest_first[counts[rarest_first] >= min_count]
    by_length: dict[int, list[Found]] = defaultdict(list)
    total = 0
    for sets, set_counts in search(matrix[:, frequent], min_count, max_length):
        total += len(sets)
        # Every part of a frequent set is frequent, so one long set gives an explosion away.
        if max(total, 2 ** sets.shape[1] - 1 if len(sets) else 0) > limit:
            return None
        by_length[sets.shape[1]].append((frequent.take(sets), set_counts))
    return by_length


def _workable(limit: int, matrix: sparse.csc_array, too_low: int, max_length: int) -> tuple[int, int | None]:
    """A minimum count that was tried and fits. If even the highest does not, a maximum length too."""

    def fits(min_count: int, length: int) -> bool:
        return _at_most(limit, matrix, min_count, length) is not None

    highest = int(np.diff(matrix.indptr).max())
    if fits(highest, max_length):
        counts = np.unique(np.geomspace(too_low, highest, THRESHOLDS_TRIED).round().astype(int)).tolist()
        return counts[bisect_left(counts, True, key=lambda count: fits(count, max_length))], None
    length = next(length for length in range(max_length) if not fits(highest, length + 1))
    return (highest, length) if length else (highest + 1, None)


def _frame(found: list[Found], labels: pl.Series) -> pl.DataFrame:
    sets, counts = (np.concatenate(part) for part in zip(*found, strict=True))
    # numpy vectorises the sorting of 32-bit rows, and sorts 8- and 16-bit keys by radix.
    sets = np.sort(sets.astype(np.uint32), axis=1).astype(sets.dtype)
    order = np.lexsort(sets.T[::-1])
    items = labels.gather(sets.take(order, axis=0).ravel().astype(np.uint32)).reshape(sets.shape)
    return pl.DataFrame({"items": items.arr.to_list(), "count": counts[order].astype(np.int64)})
