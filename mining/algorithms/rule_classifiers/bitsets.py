"""Sets of rows, 64 to a word."""

from collections.abc import Iterable, Iterator

import numpy as np

# Half a megabyte, which stays in cache.
_BLOCK_WORDS = 2**16


def packed(masks: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """(masks, words)"""
    words = -(-rows // 64)
    octets = b"".join(np.packbits(mask).tobytes().ljust(8 * words, b"\0") for mask in masks)
    return np.frombuffer(octets, dtype=np.uint64).reshape(-1, words)


def sizes(bitsets: np.ndarray) -> np.ndarray:
    return np.bitwise_count(bitsets).sum(axis=-1, dtype=np.int64)


def covers(items: np.ndarray, itemsets: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The rows that have all the items of each itemset, a block at a time, with the block's first place."""
    length = max(1, _BLOCK_WORDS // items.shape[1])
    for start in range(0, len(itemsets), length):
        first, *others = itemsets[start : start + length].T
        block = items[first]
        for item in others:
            block &= items[item]
        yield start, block
