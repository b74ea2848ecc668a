"""The two systems that record orders, and when they do."""

from dataclasses import dataclass

import numpy as np

from ..schemas.month import Month
from .chance import apportion

MARKETPLACE = "marketplace"
EPROCUREMENT = "eprocurement"
SOURCES = (MARKETPLACE, EPROCUREMENT)

MARKETPLACE_SHARE = 150 / 215
"""Of all orders, as in Arnth-Jensen's thesis (2006)."""
OUTSIDE_SHARE = 0.4 * (1 - MARKETPLACE_SHARE)
"""Purchases that only e-procurement sees. Its other invoices repeat marketplace orders."""
MONTHLY_SHARES = {MARKETPLACE: MARKETPLACE_SHARE, EPROCUREMENT: 2 * OUTSIDE_SHARE}
"""Of an average month's orders, in a month that the system covers."""

USUAL_START = Month(2025, 1)
LATEST_END = Month(2026, 6)
SEASON = {7: 0.8, 8: 0.93, 12: 0.86}


@dataclass(frozen=True)
class Period:
    """One system's month."""

    source: str
    month: Month
    orders: int
    """Those of the background, before scenarios add theirs."""


def periods(orders: int, months: int) -> list[Period]:
    """The marketplace covers every month, and e-procurement the later half. Oldest first."""
    start = USUAL_START
    while start + (months - 1) > LATEST_END:
        start -= 12
    calendar = start.through(start + (months - 1))
    both = [
        *_spread(MARKETPLACE, round(orders * MARKETPLACE_SHARE), calendar),
        *_spread(EPROCUREMENT, round(orders * OUTSIDE_SHARE), calendar[-max(1, months // 2) :]),
    ]
    return sorted(both, key=lambda period: period.month)


def _spread(source: str, orders: int, calendar: list[Month]) -> list[Period]:
    counts = apportion(orders, np.array([SEASON.get(month.number, 1.0) for month in calendar]))
    return [Period(source, month, int(count)) for month, count in zip(calendar, counts, strict=True)]
