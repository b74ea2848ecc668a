"""The risk of falling silent, from a random forest that is refitted each month, and what drives it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from ....schemas.tables.suppliers import SIGNALS
from ....schemas.wording import counted
from ...algorithms.imports import IMPORTING

TREES = 60
MAX_CASES = 30_000
CASES_PER_TREE = 4_000
CASES_PER_LEAF = 15
"""Enough for a leaf's share of losses to be a probability. Small histories get smaller leaves."""
MIN_LEAVES = 40
MISSING = -1
INDICATORS = ("indicator_1", "indicator_2", "indicator_3")
NO_RISKS = pl.DataFrame(
    schema={"supplier_id": pl.String, "loss_risk": pl.Float64} | dict.fromkeys(INDICATORS, pl.String)
)


@dataclass(frozen=True)
class Theme:
    """Signals that say much the same are credited together, so that three indicators say three things."""

    signals: tuple[str, ...]
    words: Callable[[dict[str, Any]], str]


THEMES = (
    Theme(("silent_days", "gaps_overdue"), lambda s: _recency(s["silent_days"])),
    Theme(
        ("order_days", "order_days_12m"),
        lambda s: f"ordered on {counted(s['order_days_12m'], 'day')} in the past year",
    ),
    Theme(
        ("order_days_3m",),
        lambda s: f"ordered on {counted(s['order_days_3m'], 'day')} in the last three months",
    ),
    Theme(
        ("active_months_6m", "active_months_12m"),
        lambda s: f"ordered in {s['active_months_12m']} of the last 12 months",
    ),
    Theme(
        ("usual_gap_days", "longest_gap_days"),
        lambda s: (
            f"usually {counted(round(s['usual_gap_days']), 'day')} between orders, "
            f"and at most {s['longest_gap_days']}"
        ),
    ),
    Theme(("tenure_days",), lambda s: f"first order seen {counted(s['tenure_days'], 'day')} ago"),
    Theme(
        ("order_days_last_season",),
        lambda s: (
            f"a year ago, the next three months had orders on {counted(s['order_days_last_season'], 'day')}"
        ),
    ),
    Theme(
        ("buyers_12m", "active_buyers", "live_demand"),
        lambda s: (
            f"{counted(s['buyers_12m'], 'known buyer')} in the past year, "
            f"{s['active_buyers']} still ordering from anyone this month"
        ),
    ),
    Theme(
        ("companies_12m",),
        lambda s: f"sold to {counted(s['companies_12m'], 'known company')} in the past year",
    ),
    Theme(
        ("buyer_loyalty",),
        lambda s: f"its buyers repeat {s['buyer_loyalty']:.0%} of their other purchases within three months",
    ),
    Theme(
        ("category_loyalty",),
        lambda s: f"{s['category_loyalty']:.0%} of purchases from others in its category are soon repeated",
    ),
    Theme(("typical_order",), lambda s: f"a typical order is worth {s['typical_order']:,.0f}"),
)
_NAMES = [signal.name for signal in SIGNALS]


def risks(cases: pl.DataFrame, current: pl.DataFrame) -> pl.DataFrame:
    """Each current supplier's `loss_risk` and indicators. `cases` are in a fixed order, of both outcomes."""
    with IMPORTING:
        from sklearn.ensemble import RandomForestClassifier

        from ...algorithms.indicators import contributions, top_indicators

    cases = cases.tail(MAX_CASES)
    drawn = min(len(cases), CASES_PER_TREE)
    forest = RandomForestClassifier(
        TREES,
        min_samples_leaf=min(CASES_PER_LEAF, 1 + drawn // MIN_LEAVES),
        max_samples=drawn,
        random_state=0,
    ).fit(_matrix(cases), cases["fell_silent"].to_numpy())
    average, added = contributions(forest, _matrix(current))
    risk = average + added.sum(axis=1)
    # A safe supplier's indicators say what makes it safe.
    drive = _by_theme(added, current) * np.where(risk >= average, 1, -1)[:, None]
    words = [
        [THEMES[theme].words(supplier) if theme >= 0 else None for theme in themes]
        for supplier, themes in zip(
            current.iter_rows(named=True), top_indicators(drive).tolist(), strict=True
        )
    ]
    return current.select("supplier_id", loss_risk=pl.Series(risk.clip(0, 1))).hstack(
        pl.DataFrame(words, dict.fromkeys(INDICATORS, pl.String), orient="row")
    )


def _matrix(signals: pl.DataFrame) -> np.ndarray:
    return signals.select(pl.col(_NAMES).cast(pl.Float32).fill_null(MISSING)).to_numpy()


def _by_theme(added: np.ndarray, current: pl.DataFrame) -> np.ndarray:
    """(N, themes) A signal that the supplier has no figure for cannot be put in words, so it counts as 0."""
    known = current.select(pl.col(_NAMES).is_not_null()).to_numpy()
    return (added * known) @ np.array([[name in theme.signals for theme in THEMES] for name in _NAMES])


def _recency(days: int) -> str:
    return (
        f"last order {counted(days, 'day')} before the month's end"
        if days
        else "ordered on the month's last day"
    )
