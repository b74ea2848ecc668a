"""Rows laid out so that an iteration is a few matrix products over chunks that stay in cache."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]

MAX_CHUNK_ROWS = 4000
MIN_CHUNK_ROWS = 32
CHUNK_VALUES = 130_000  # a megabyte of doubles


class Points:
    """Holds each row x as a column of terms (1, x, |x|²), with x measured from `origin`.

    Squared distances are then one product. Expanding the square cancels digits far from zero, which is
    why `origin` should lie among the rows.
    """

    def __init__(self, rows: Array, origin: Array) -> None:
        self.rows = rows
        self.origin = origin
        self.count, self.width = rows.shape
        self._terms = np.empty((self.width + 2, self.count))
        self._terms[0] = 1
        self.offsets = np.subtract(rows.T, origin[:, None], out=self._terms[1:-1])
        np.einsum("ij,ij->j", self.offsets, self.offsets, out=self._terms[-1])

    @cached_property
    def varying(self) -> NDArray[np.bool_]:
        """(d,) Which columns hold more than one value."""
        return np.ptp(self.rows, axis=0) > 0

    @cached_property
    def variances(self) -> Array:
        """(d,) Each column's variance, or 1 for a constant one."""
        return np.where(self.varying, self.rows.var(axis=0), 1.0)

    def chunks(self, size: int = MAX_CHUNK_ROWS) -> Iterator[Array]:
        """(d + 2, n) The terms 1, x and |x|² of successive rows."""
        for start in range(0, self.count, size):
            yield self._terms[:, start : start + size]

    def quadratic_chunks(self) -> Iterable[Array]:
        """The terms 1, x and xᵢxⱼ for i ≤ j. Each chunk overwrites the one before."""
        return self._only_quadratic_chunk or self._new_quadratic_chunks()

    @cached_property
    def _only_quadratic_chunk(self) -> list[Array]:
        """Terms that fit in one chunk are worked out once, not in every iteration."""
        chunks = list(islice(self._new_quadratic_chunks(), 2))
        return chunks if len(chunks) == 1 else []

    def _new_quadratic_chunks(self) -> Iterator[Array]:
        linear = 1 + self.width
        height = linear + self.width * linear // 2
        size = min(self.count, MAX_CHUNK_ROWS, max(MIN_CHUNK_ROWS, CHUNK_VALUES // height))
        buffer = np.empty((height, size))
        for chunk in self.chunks(size):
            terms = buffer[:, : chunk.shape[1]]
            terms[:linear] = chunk[:linear]
            start = linear
            for column in range(1, linear):
                end = start + linear - column
                np.multiply(terms[column], terms[column:linear], out=terms[start:end])
                start = end
            yield terms
