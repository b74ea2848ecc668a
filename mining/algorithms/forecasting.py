"""Simple forecasts of many monthly series at once, chosen and given intervals by a rolling backtest.

Arrays are indexed by origin (the last month known), series and months ahead, in that order.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

Floats = NDArray[np.float64]

YEAR = 12
FEWEST_MONTHS = 4
LAST_MONTH, YEAR_MEAN = "last month", "twelve-month mean"
# The weight of the newest month. A tie goes to the earlier method, so the safest comes first.
_SMOOTHING = {"smoothing": 0.5, "slow smoothing": 0.25, "fast smoothing": 0.75}
_SEASONAL = "smoothing with month effects"
METHODS = (*_SMOOTHING, _SEASONAL, LAST_MONTH, YEAR_MEAN)

_TAIL = 0.1
# Another method replaces the first only on a year's evidence, and if its error is under this share of the first's.
_CLEARLY_BETTER = 0.95
# With fewer errors or origins than these, their quantiles are mostly chance.
_FEWEST_ERRORS, _FEWEST_ORIGINS = 19, 3


@dataclass(frozen=True)
class Forecast:
    value: Floats
    low: Floats
    high: Floats


class Backtest:
    """Every method's forecasts from every month of `history`, which has a row a month and a column a series.

    The series share one method and one distribution of scaled errors, as each alone has too few to tell by.
    """

    def __init__(self, history: Floats) -> None:
        if len(history) < FEWEST_MONTHS:
            raise ValueError(f"A forecast takes {FEWEST_MONTHS} months, and there are {len(history)}.")
        self._history = history
        self._next = np.empty((len(METHODS), *history.shape))
        self._chosen = np.empty((*history.shape, YEAR))
        self._scale = np.zeros(history.shape)
        self.is_active = np.empty(history.shape, dtype=bool)
        """By origin and series: it was other than zero in the year to then."""
        missed = np.zeros(len(METHODS))
        for origin in range(len(history)):
            year = slice(max(origin + 1 - YEAR, 0), origin + 1)
            forecasts = _forecasts(history[: origin + 1])
            self._next[:, origin] = forecasts[:, :, 0]
            self.is_active[origin] = history[year].any(axis=0)
            if origin:
                missed += np.abs(self._next[:, origin - 1] - history[origin]).sum(axis=1)
                due = slice(max(origin - YEAR, 0), origin)
                errors = history[1:][due] - self._chosen[due, :, 0]
                self._scale[origin] = np.sqrt(np.mean(errors**2, axis=0))
            is_beaten = origin >= YEAR and missed.min() < _CLEARLY_BETTER * missed[0]
            best = int(missed.argmin()) if is_beaten else 0
            self._chosen[origin] = forecasts[best]
            self.method = METHODS[best]

    def monthly(self, months: int) -> Forecast:
        """Each of the next `months`, up to twelve, with an 80% interval: a row a month."""
        each = [self._sum(ahead, ahead + 1) for ahead in range(months)]
        return Forecast(*(np.array(part) for part in zip(*each, strict=True)))

    def total(self, months: int) -> Forecast:
        """The sum of the next `months`. Its interval comes from the errors of such sums."""
        return Forecast(*self._sum(0, months))

    def errors(self, origins: int) -> tuple[float, dict[str, float], int]:
        """Next month's absolute error as a share of the outcomes, from the last `origins` that have come due.

        Returns that of the methods as they were chosen at the time, that of each method, and the number of cases.
        """
        due = slice(max(len(self._history) - 1 - origins, FEWEST_MONTHS - 1), -1)
        active = self.is_active[due]
        actual = self._history[due.start + 1 :][active]
        if not (size := np.abs(actual).sum()):
            return 0.0, {}, 0
        own = np.abs(self._chosen[due, :, 0][active] - actual).sum() / size
        each = np.abs(self._next[:, due][:, active] - actual).sum(axis=1) / size
        return float(own), dict(zip(METHODS, each.tolist(), strict=True)), len(actual)

    def _sum(self, start: int, stop: int) -> tuple[Floats, Floats, Floats]:
        forecasts = self._chosen[:, :, start:stop].sum(axis=2)
        running = self._history.cumsum(axis=0)
        due = np.arange(FEWEST_MONTHS - 1, len(running) - stop)
        errors = running[due + stop] - running[due + start] - forecasts[due]
        usable = self.is_active[due] & (self._scale[due] > 0)
        scaled = errors[usable] / self._scale[due][usable]
        if len(scaled) >= _FEWEST_ERRORS * (stop - start) and len(due) >= _FEWEST_ORIGINS:
            below, above = np.quantile(scaled, [_TAIL, 1 - _TAIL], method="weibull")
        else:
            above = stdtrit(min(len(running) - 1, YEAR), 1 - _TAIL) * _spread(start, stop)
            below = -above
        value, scale = forecasts[-1], self._scale[-1]
        low, high = value + min(below, 0) * scale, value + max(above, 0) * scale
        # A series that has not been below zero in a year is not expected to go there.
        is_positive = self._history[-YEAR:].min(axis=0) >= 0
        return value, np.where(is_positive, np.maximum(low, np.minimum(value, 0)), low), high


def _forecasts(known: Floats) -> Floats:
    """By method, series and months ahead."""
    age = np.arange(len(known))[::-1]
    weights = (1 - np.array([*_SMOOTHING.values()]))[:, None] ** age
    smoothed = weights @ known / weights.sum(axis=1, keepdims=True)
    effects = _month_effects(known)
    level = weights[0] @ known / (weights[0] @ effects[(-1 - age) % YEAR])
    levels = np.vstack([smoothed, known[-1], known[-YEAR:].mean(axis=0)])
    flat = np.repeat(levels[:, :, None], YEAR, axis=2)
    return np.insert(flat, METHODS.index(_SEASONAL), (level * effects).T, axis=0)


def _month_effects(known: Floats) -> Floats:
    """Each coming month against its year's mean, drawn toward 1 by one imagined year without effects."""
    count = len(known) // YEAR
    years = np.maximum(known[len(known) - count * YEAR :], 0).reshape(count, YEAR, known.shape[1])
    means = years.mean(axis=1, keepdims=True)
    ratios = np.divide(years, means, out=np.ones_like(years), where=means > 0)
    return (ratios.sum(axis=0) + 1) / (count + 1)


def _spread(start: int, stop: int) -> float:
    """The error of a sum of months in units of next month's, if the level wanders as smoothing supposes."""
    months = np.arange(stop)
    is_summed = months >= start
    later = stop - np.maximum(months + 1, start)
    return float(np.linalg.norm(is_summed + _SMOOTHING[METHODS[0]] * later))
