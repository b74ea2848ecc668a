"""Rough sets (Pawlak): what a table's columns can tell apart, and which of them it needs."""

from .approximations import dependency, lower_approximation, positive_region, upper_approximation
from .reduction import Reducts, core, reducts

__all__ = [
    "Reducts",
    "core",
    "dependency",
    "lower_approximation",
    "positive_region",
    "reducts",
    "upper_approximation",
]
