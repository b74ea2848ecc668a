"""Baskets in any form become one sparse matrix."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

Baskets = Iterable[Iterable[Any]] | np.ndarray | sparse.sparray | sparse.spmatrix


def incidence(baskets: Any) -> tuple[sparse.csc_array, pl.Series]:
    """Which baskets hold which items, and the item of each column, in ascending order."""
    if isinstance(baskets, np.ndarray) and baskets.ndim == 2 and baskets.dtype.kind in "biuf":
        if baskets.dtype != bool:
            raise ValueError(
                "An array of numbers is ambiguous. Give `array > 0`, or `array.tolist()` of items."
            )
        baskets = sparse.csc_array(baskets)
    if sparse.issparse(baskets):
        return sparse.csc_array(baskets.astype(bool) != 0), pl.Series(np.arange(baskets.shape[1]))
    return _from_lists([basket if type(basket) is list else _listed(basket) for basket in baskets])


def _listed(basket: Iterable[Any]) -> list[Any]:
    if isinstance(basket, str):
        raise ValueError(f"The basket {basket!r} is text. Give each basket as a list of items.")
    return list(basket)


def _from_lists(baskets: list[list[Any]]) -> tuple[sparse.csc_array, pl.Series]:
    ends = np.cumsum(np.fromiter(chain([0], map(len, baskets)), np.int64))
    numbers: dict[Any, int] = defaultdict(count().__next__)
    columns = np.fromiter(map(numbers.__getitem__, chain.from_iterable(baskets)), np.int32, ends[-1])
    try:
        labels = pl.Series(list(numbers)) if numbers else pl.Series(dtype=pl.Int64)
    except TypeError as error:
        raise ValueError("The items are of several types. Make them all text or all numbers.") from error
    if labels.has_nulls() or (labels.dtype.is_float() and labels.is_nan().any()):
        raise ValueError("A basket holds None or NaN. Leave missing items out.")
    order = labels.arg_sort().to_numpy()
    held = (np.ones(len(columns), bool), np.argsort(order)[columns], ends)
    matrix = sparse.csc_array(sparse.csr_array(held, shape=(len(baskets), len(labels))))
    matrix.sum_duplicates()
    return matrix, labels.gather(order)
