"""Eclat in batches: wide enough for numpy, and depth first so that memory stays small.

The sets that start with an item get bitsets over only the baskets that hold it. Items come rarest first,
which keeps those bitsets short.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..arrays import batches
from ..imports import sparse

Found = tuple[np.ndarray, np.ndarray]
"""Itemsets of one length, a row each, and their counts."""

WORD_BITS = 64
BATCH_CELLS = 1 << 17
"""About a megabyte for each array of a batch, so that it stays in the processor's cache."""
PAIR_TABLE_SHARE = 4
"""A cell of the table of pair counts costs about this many times less than an occurrence of a pair."""


def search(holders: sparse.csc_array, min_count: int, max_length: int) -> Iterator[Found]:
    """The frequent sets of the columns of `holders`, which are all frequent and come rarest first."""
    counts = np.diff(holders.indptr)
    items = np.arange(len(counts), dtype=np.min_scalar_type(len(counts)))
    yield items[:, None], counts
    if max_length < 2 or len(items) < 2:
        return
    occurrences = _Occurrences.of(holders)
    work = np.add.reduceat(occurrences.later, holders.indptr[:-1], dtype=np.int64)
    for batch in batches(work + items[::-1] // PAIR_TABLE_SHARE, BATCH_CELLS):
        yield from _starting_with(items[batch], occurrences, min_count, max_length)


@dataclass(frozen=True)
class _Occurrences:
    """Each item in each of its baskets, item after item, with the items that follow it in that basket."""

    item_starts: np.ndarray
    contents: np.ndarray
    """The baskets' items, laid end to end."""
    following: np.ndarray
    """Where in `contents` an occurrence's later items start."""
    later: np.ndarray
    """How many they are."""

    @classmethod
    def of(cls, holders: sparse.csc_array) -> _Occurrences:
        baskets = holders.tocsr()
        baskets.data = np.arange(1, baskets.nnz + 1)
        places = baskets.tocsc()
        return cls(
            places.indptr, baskets.indices, places.data, baskets.indptr[1:][places.indices] - places.data
        )


def _starting_with(items: np.ndarray, seen: _Occurrences, min_count: int, max_length: int) -> Iterator[Found]:
    first = int(items[0])
    width = len(seen.item_starts) - 1 - first
    starts = seen.item_starts[first : first + len(items) + 1]
    span, counts = slice(starts[0], starts[-1]), np.diff(starts)
    later = seen.later[span]

    # Every occurrence of a pair, as a cell in a table of these items by the items from the first on.
    cells = np.repeat(np.repeat(np.arange(len(items)) * width - first, counts), later)
    cells += seen.contents.take(_runs(seen.following[span], later))
    table = np.bincount(cells)
    frequent = np.flatnonzero(table >= min_count)
    owner, partner = np.divmod(frequent, width)
    pairs = np.column_stack([items[owner], (partner + first).astype(items.dtype)])
    if max_length < 3 or not (owner[1:] == owner[:-1]).any():
        yield pairs, table[frequent]
        return

    is_companion = table[frequent] == counts[owner]
    companions = pairs[is_companion]
    frequent, owner, pairs = (rows[~is_companion] for rows in (frequent, owner, pairs))
    counted = pairs, table[frequent]
    yield from _with_companions((items[:, None], counts), companions, max_length)

    # The table now says where each pair's bitset starts. Other pairs all write to a spare one.
    words = -(-int(counts.max()) // WORD_BITS)
    table.fill(len(pairs) * words)
    table[frequent] = np.arange(len(pairs)) * words
    word, bit = np.divmod(_runs(np.zeros_like(counts), counts), WORD_BITS)
    bits = np.zeros((len(pairs) + 1, words), np.uint64)
    masks = np.uint64(1) << bit.astype(np.uint64)
    np.add.at(bits.ravel(), table.take(cells) + np.repeat(word, later), np.repeat(masks, later))
    for found in chain([counted], _extend(pairs, bits[:-1], owner, min_count, max_length)):
        yield found
        yield from _with_companions(found, companions, max_length)


def _with_companions(found: Found, companions: np.ndarray, max_length: int) -> Iterator[Found]:
    """An item's companions are in all its baskets, so they join its sets without being counted.

    `companions` holds pairs of an item and a companion, in order.
    """
    if len(companions):
        owners, firsts = companions[:, 0], found[0][:, 0]
        starts, stops = owners.searchsorted(firsts), owners.searchsorted(firsts, side="right")
        yield from _accompanied(found, companions[:, 1], starts, stops, max_length)


def _accompanied(
    found: Found, companions: np.ndarray, starts: np.ndarray, stops: np.ndarray, max_length: int
) -> Iterator[Found]:
    """Each set with every choice of one or more of its `companions`, from its start to its stop."""
    sets, counts = found
    if sets.shape[1] == max_length:
        return
    choices = stops - starts
    for batch in batches(choices, BATCH_CELLS):
        added = _runs(starts[batch], choices[batch])
        if len(added):
            rows = np.repeat(np.arange(batch.start, batch.stop), choices[batch])
            longer = np.column_stack([sets.take(rows, axis=0), companions.take(added)]), counts.take(rows)
            yield longer
            yield from _accompanied(longer, companions, added + 1, stops.take(rows), max_length)


def _extend(
    sets: np.ndarray, bits: np.ndarray, parent: np.ndarray, min_count: int, max_length: int
) -> Iterator[Found]:
    """Joins each set with its later siblings: those that differ only in the last item."""
    rows = np.arange(len(sets))
    siblings = np.cumsum(np.bincount(parent))[parent] - rows - 1
    for batch in batches(siblings * bits.shape[1], BATCH_CELLS):
        left, right = np.repeat(rows[batch], siblings[batch]), _runs(rows[batch] + 1, siblings[batch])
        shared = bits.take(right, axis=0)
        shared &= bits[batch].repeat(siblings[batch], axis=0)
        counts = np.einsum("ij->i", np.bitwise_count(shared), dtype=np.uint32)
        kept = np.flatnonzero(counts >= min_count)
        if not len(kept):
            continue
        left, shared = left[kept], shared.take(kept, axis=0)
        longer = np.column_stack([sets.take(left, axis=0), sets[right[kept], -1]])
        yield longer, counts[kept]
        if longer.shape[1] < max_length and len(kept) > 1:
            yield from _extend(longer, shared, left - left[0], min_count, max_length)


def _runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Runs of consecutive numbers, laid end to end."""
    numbers = np.repeat(starts + lengths - np.cumsum(lengths), lengths)
    numbers += np.arange(len(numbers))
    return numbers
