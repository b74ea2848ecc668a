"""Exact frequent itemsets."""

from .frequent import TooManyError, frequent_itemsets, pair_counts

__all__ = ["TooManyError", "frequent_itemsets", "pair_counts"]
