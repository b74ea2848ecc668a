"""Earlier rules against the baskets that came after them."""

import numpy as np
import polars as pl

from ....schemas.month import Month
from .baskets import Baskets

HORIZON = 3
"""Rules are scored on this many months."""
KEPT = 0.5
"""A rule holds if it keeps this much of its stated confidence."""
TOP = 20

MEMBERS = pl.concat_list("antecedent", "consequent")


def graded(stated_in: Month, level: str, rules: pl.DataFrame, later: Baskets) -> list[dict[str, object]]:
    """The share of the rules that held, and that would have if their antecedents had told nothing.

    A rule whose antecedent never comes up again fails.
    """
    if rules.is_empty() or not len(later):
        return []
    parts = (MEMBERS, pl.col("antecedent"), pl.concat_list("consequent"))
    sets = pl.concat(rules.select(ids=part) for part in parts).to_series()
    both, antecedent, consequent = later.counts(sets).reshape(len(parts), -1)
    needed = KEPT * rules["confidence"].to_numpy()
    held, held_anyway = both / np.maximum(antecedent, 1) >= needed, consequent / len(later) >= needed
    lists = {"hold_rate": np.ones(len(rules), bool), f"hold_rate@{TOP}": rules["rank"].to_numpy() <= TOP}
    return [
        {
            "model": f"{level}_rules",
            "predicted_month": stated_in.first_day,
            "metric": metric,
            "value": held[listed].mean(),
            "baseline": "any basket",
            "baseline_value": held_anyway[listed].mean(),
            "cases": int(listed.sum()),
        }
        for metric, listed in lists.items()
    ]
