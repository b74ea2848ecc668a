"""Which rows certainly, and which possibly, belong to a set, going by the table's columns alone."""

import numpy as np
from numpy.typing import ArrayLike

from .tables import Mask, Name, Table, certain, classes_of, coded


def lower_approximation(table: Table, members: ArrayLike) -> Mask:
    """(N,) The rows that are like members only. `members` holds a boolean for each row."""
    inside, sure = _membership(table, members)
    return inside & sure


def upper_approximation(table: Table, members: ArrayLike) -> Mask:
    """(N,) The rows that are like some member. `members` holds a boolean for each row."""
    inside, sure = _membership(table, members)
    return inside | ~sure


def positive_region(table: Table, decision: Name) -> Mask:
    """(N,) The rows whose decision follows from the other columns."""
    _, codes, outcomes = coded(table, decision)
    if outcomes is None:
        raise ValueError("A positive region needs a decision. Name its column.")
    return certain(classes_of(codes), outcomes)


def dependency(table: Table, decision: Name) -> float:
    """The share of rows in the positive region: 1 for a consistent table."""
    return float(positive_region(table, decision).mean())


def _membership(table: Table, members: ArrayLike) -> tuple[Mask, Mask]:
    classes, inside = classes_of(coded(table)[1]), np.asarray(members)
    if inside.dtype != bool or inside.shape != classes.shape:
        raise ValueError(f"members must hold True or False for each of the table's {len(classes)} rows.")
    return inside, certain(classes, inside)
