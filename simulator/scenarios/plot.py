"""Puts the scenarios together: which fit a simulation, and how they change each month's trade."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
import polars as pl

from ...schemas.month import Month
from ..systems import MARKETPLACE, Period
from ..trade import Trade, combined, make_trade
from ..world import World
from . import channelling, consolidation, development, off_marketplace, recommendations, suppliers
from .stage import Stage, scripted_trade

FEWEST_MONTHS, FEWEST_MONTHLY_ORDERS = 12, 1_000
"""Smaller simulations have only the invoices and the freight."""
SUPPLIER_CASES, CHANNELLED_CASES = 3, 2
"""At the smallest scale."""
FIXED_ROWS, ROWS_PER_SCALE = 145, 70
"""About how many orders and invoices the scripts add to a month."""


@dataclass(frozen=True)
class Size:
    orders: int
    months: int

    @property
    def scale(self) -> float:
        """From 1, or 0 if scripted cases don't fit. They grow more slowly than the trade around them."""
        volume = self.orders / self.months / FEWEST_MONTHLY_ORDERS
        return sqrt(volume) if volume >= 1 and self.months >= FEWEST_MONTHS else 0

    @property
    def background_orders(self) -> int:
        scripted = FIXED_ROWS + ROWS_PER_SCALE * self.scale if self.scale else 0
        return self.orders - round(scripted * self.months)


class Plot:
    """Ask for the months in order, each one's marketplace first: invoices follow orders."""

    def __init__(
        self, background: World, calendar: list[Month], scale: float, rng: np.random.Generator
    ) -> None:
        stage = Stage(background, calendar, rng)
        supplier_cases = round(SUPPLIER_CASES * scale)
        self._freight = recommendations.plant(stage)
        self._takeovers = suppliers.Takeovers(stage, supplier_cases)
        self._suppliers = self._takeovers.cases
        self._cases = {
            "savings": consolidation.NO_CASES,
            "movers": development.NO_CASES,
            "channelled": channelling.NO_CASES,
        }
        if scale:
            self._suppliers = pl.concat([self._suppliers, suppliers.plant(stage, supplier_cases)])
            self._cases = {
                "savings": consolidation.plant(stage),
                "movers": development.plant(stage, scale),
                "channelled": channelling.plant(stage, round(CHANNELLED_CASES * scale)),
            }
        self._invoicing = off_marketplace.Invoicing(stage)
        self.world, self._script = stage.world(), stage.script()
        self._background, self._last_day = background, stage.last_day
        self._order_days: list[pl.DataFrame] = []
        self._invoices: list[dict[str, object]] = []

    def trade(self, period: Period, rng: np.random.Generator) -> Trade:
        """Everything that the system records in the month."""
        background = self._takeovers.apply(make_trade(self._background, period, rng))
        background = recommendations.with_freight(background, self._freight, rng)
        purchases = combined(period, [background, scripted_trade(self.world, self._script, period)])
        self._order_days.append(suppliers.order_days(purchases))
        if period.source == MARKETPLACE:
            return self._invoicing.invoice(purchases, rng)
        mirrored = self._invoicing.due(period)
        self._invoices += off_marketplace.tally(purchases, mirrored)
        return combined(period, [purchases, mirrored])

    def answers(self) -> dict[str, pl.DataFrame]:
        """By their names in `Truth`, with entities as row numbers and money in øre."""
        fates = suppliers.with_chance_cases(self._suppliers, pl.concat(self._order_days), self._last_day)
        lost = fates.filter(kind=suppliers.LOST)["supplier"]
        return self._cases | {
            "off_marketplace": pl.DataFrame(self._invoices),
            "supplier_fates": fates,
            "never_recommended": recommendations.never_recommended(self.world.items, self._freight, lost),
        }
