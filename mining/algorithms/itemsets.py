"""Exact frequent itemsets.

Pairs are one sparse product. Longer sets are found by Eclat under each item in turn, on bitsets over
only the baskets that hold it. Items are taken rarest first, which keeps those bitsets short.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, cast

import numpy as np
import polars as pl
from scipy import sparse

Baskets = Iterable[Iterable[Any]] | sparse.sparray | sparse.spmatrix
Found = tuple[np.ndarray, np.ndarray]
"""Itemsets of one length, a row each, and their counts."""

WORD_BITS = 64
CHUNK_WORDS = 1 << 17
"""Bitsets are intersected a megabyte at a time, so candidates that fail never fill memory."""


def frequent_itemsets(baskets: Baskets, min_count: int, max_length: int | None = None) -> pl.DataFrame:
    """Every set of items that at least `min_count` baskets hold, shortest first, as `items` and `count`.

    `baskets` is a list of lists, or a sparse matrix with a row for each basket, whose items are then
    column numbers. An item counts once in a basket. Each `items` list is sorted.
    """
    if not min_count >= 1:
        raise ValueError(f"min_count is {min_count}. Give a number of baskets, 1 or more, not a share.")
    if max_length is not None and max_length < 1:
        raise ValueError(f"max_length is {max_length}. Give 1 or more, or None for no limit.")
    matrix, labels = _incidence(baskets)
    counts = np.bincount(matrix.indices, minlength=len(labels))
    rarest_first = np.argsort(counts, kind="stable")
    frequent = rarest_first[counts[rarest_first] >= min_count]

    by_length: dict[int, list[Found]] = defaultdict(list)
    for sets, set_counts in _search(matrix[:, frequent], min_count, max_length or len(frequent)):
        by_length[sets.shape[1]].append((frequent[sets], set_counts))
    return pl.concat(_frame(by_length[length], labels) for length in sorted(by_length))


def pair_counts(matrix: sparse.csr_array, min_count: int) -> sparse.csr_array:
    """For a matrix of ones, the upper triangle of how many rows share two columns, from `min_count` up."""
    pairs = sparse.coo_array(matrix.T @ matrix)
    kept = (pairs.row < pairs.col) & (pairs.data >= min_count)
    return sparse.csr_array((pairs.data[kept], (pairs.row[kept], pairs.col[kept])), shape=pairs.shape)


def _incidence(baskets: Any) -> tuple[sparse.csr_array, pl.Series]:
    """A matrix of ones, baskets by items, and the item of each column, in ascending order."""
    if sparse.issparse(baskets):
        labels = pl.Series(np.arange(baskets.shape[1]))
        return sparse.csr_array(baskets.astype(bool) != 0, dtype=np.int32), labels
    lists = [list(basket) for basket in baskets]
    try:
        items = pl.Series(list(chain.from_iterable(lists)))
    except TypeError as error:
        raise ValueError("The items are of several types. Make them all text or all numbers.") from error
    if items.has_nulls():
        raise ValueError("A basket holds None. Leave missing items out.")
    labels = items.unique().sort() if len(items) else pl.Series(dtype=pl.Int64)
    rows = np.repeat(np.arange(len(lists)), [len(basket) for basket in lists] or 0)
    columns = labels.search_sorted(items.cast(labels.dtype)).to_numpy()
    held = sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=(len(lists), len(labels)))
    return sparse.csr_array(held, dtype=np.int32), labels


def _search(matrix: sparse.csr_array, min_count: int, max_length: int) -> Iterator[Found]:
    holders = matrix.tocsc()
    yield np.arange(len(holders.indptr) - 1)[:, None], np.diff(holders.indptr)
    if max_length < 2:
        return
    pairs = pair_counts(matrix, min_count)
    yield np.column_stack(pairs.tocoo().coords), pairs.data
    if max_length < 3:
        return
    for item in np.flatnonzero(np.diff(pairs.indptr) > 1):
        partners = pairs.indices[pairs.indptr[item] : pairs.indptr[item + 1]]
        rows = holders.indices[holders.indptr[item] : holders.indptr[item + 1]]
        sets = np.column_stack([np.full(len(partners), item), partners])
        yield from _extend(sets, _bitsets(matrix, rows, partners), min_count, max_length)


def _bitsets(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For each of `columns`, a bit for each of `rows`."""
    held = np.zeros((len(columns), -(-len(rows) // WORD_BITS) * WORD_BITS), bool)
    place = np.full(cast(tuple[int, int], matrix.shape)[1], -1, np.int32)
    place[columns] = np.arange(len(columns))
    starts = matrix.indptr[rows]
    row, entry = _ranges(starts, matrix.indptr[rows + 1] - starts)
    column = place[matrix.indices[entry]]
    held[column[column >= 0], row[column >= 0]] = True
    return np.packbits(held, axis=1).view(np.uint64)


def _extend(sets: np.ndarray, bits: np.ndarray, min_count: int, max_length: int) -> Iterator[Found]:
    """Level by level, joins each set with its later siblings: those that differ only in the last item."""
    parent = np.zeros(len(sets), np.int64)
    while len(sets) > 1 and sets.shape[1] < max_length:
        following = np.arange(1, len(sets) + 1)
        left, right = _ranges(following, np.searchsorted(parent, parent, side="right") - following)
        counts = _shared_bits(bits, left, right)
        frequent = counts >= min_count
        parent, sibling = left[frequent], right[frequent]
        sets, bits = np.column_stack([sets[parent], sets[sibling, -1]]), bits[parent] & bits[sibling]
        yield sets, counts[frequent]


def _shared_bits(bits: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    counts = np.empty(len(left), np.int64)
    step = max(1, CHUNK_WORDS // bits.shape[1])
    for start in range(0, len(left), step):
        chunk = slice(start, start + step)
        counts[chunk] = np.bitwise_count(bits[left[chunk]] & bits[right[chunk]]).sum(axis=1)
    return counts


def _ranges(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Runs of consecutive numbers laid end to end: which run each number is from, and the numbers."""
    run = np.repeat(np.arange(len(starts)), lengths)
    return run, np.arange(len(run)) + (starts + lengths - np.cumsum(lengths))[run]


def _frame(found: list[Found], labels: pl.Series) -> pl.DataFrame:
    sets, counts = (np.concatenate(part) for part in zip(*found, strict=True))
    sets.sort(axis=1)
    order = np.lexsort(sets.T[::-1])
    items = labels.gather(sets[order].ravel()).reshape(sets.shape).arr.to_list()
    return pl.DataFrame({"items": items, "count": counts[order].astype(np.int64)})
