"""Baskets in any form become one sparse matrix."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from operator import iadd
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from ..imports import sparse

Baskets: TypeAlias = "Iterable[Iterable[Any]] | np.ndarray | sparse.sparray | sparse.spmatrix"


def incidence(baskets: Any, min_count: int) -> tuple[sparse.csc_array, pl.Series]:
    """Which baskets hold which items, and the item of each column, in ascending order.

    Items that occur fewer than `min_count` times may be left out.
    """
    if hasattr(baskets, "columns"):
        return _from_frame(pl.DataFrame(baskets))
    if isinstance(baskets, np.ndarray) and baskets.ndim == 2 and baskets.dtype.kind in "biuf":
        if baskets.dtype != bool:
            raise ValueError(
                "An array of numbers is ambiguous. Give `array > 0`, or `array.tolist()` of items."
            )
        baskets = sparse.csc_array(baskets)
    if sparse.issparse(baskets):
        return sparse.csc_array(baskets.astype(bool) != 0), pl.Series(np.arange(baskets.shape[1]))
    baskets = list(baskets)
    if set(map(type, baskets)) != {list}:
        baskets = [_listed(basket) for basket in baskets]
    return _from_lists(baskets, min_count)


def _from_frame(frame: pl.DataFrame) -> tuple[sparse.csc_array, pl.Series]:
    if set(frame.dtypes) != {pl.Boolean}:
        raise ValueError("A frame of baskets has a boolean column for each item. Or give lists of items.")
    ordered = frame[sorted(frame.columns)].fill_null(False)
    return sparse.csc_array(ordered.to_numpy()), pl.Series(ordered.columns)


def _listed(basket: Iterable[Any]) -> list[Any]:
    if isinstance(basket, str):
        raise ValueError(f"The basket {basket!r} is text. Give each basket as a list of items.")
    return list(basket)


def _from_lists(baskets: list[list[Any]], min_count: int) -> tuple[sparse.csc_array, pl.Series]:
    items = _end_to_end(baskets)
    numbers, labels = _numbered(items)
    common = np.bincount(numbers, minlength=len(labels)) >= min_count
    kept = np.flatnonzero(common.take(numbers))
    rows = np.repeat(np.arange(len(baskets), dtype=np.int32), np.fromiter(map(len, baskets), np.int64))
    columns = (np.cumsum(common, dtype=np.int32) - 1).take(numbers.take(kept))
    held = (np.ones(len(kept), bool), (rows.take(kept), columns))
    return sparse.csc_array(held, shape=(len(baskets), int(common.sum()))), labels.filter(common)


def _end_to_end(baskets: list[list[Any]]) -> pl.Series:
    try:
        items = pl.Series(reduce(iadd, baskets, []))
    except TypeError as error:
        raise ValueError("The items are of several types. Make them all text or all numbers.") from error
    if items.has_nulls() or (items.dtype.is_float() and items.is_nan().any()):
        raise ValueError("A basket holds None or NaN. Leave missing items out.")
    return items if len(items) else pl.Series(dtype=pl.Int64)


def _numbered(items: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Each item's place among ascending labels. Small whole numbers are their own places."""
    if items.dtype == pl.Int64 and items.is_between(0, len(items) - 1).all():
        numbers = items.to_numpy()
        return numbers, pl.Series(np.arange(numbers.max(initial=0) + 1))
    labels = items.unique().sort()
    return items.replace_strict(labels, np.arange(len(labels))).to_numpy(), labels
