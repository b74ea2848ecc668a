"""Simple forecasts of many monthly series at once, chosen and given intervals by a rolling backtest.

Smoothing blends five speeds, weighted by their recent errors on the series. A lump is taken out first, and spread
over a year. A series whose last year repeats the one before, as with a season or a yearly bill, repeats it again.

An interval is the backtest's 10th to 90th percentile of errors that far ahead, scaled by the series' own of the last
year, or from Student's t if there are too few. That of a sum of months comes from the errors of such sums.

Arrays are indexed by origin (the last month known), series and months ahead, in that order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from .imports import linalg, special

Floats = NDArray[np.float64]

YEAR = 12
FEWEST_MONTHS = 4
LAST_MONTH, YEAR_MEAN, LAST_YEAR = "last month", "twelve-month mean", "same month last year"
_SEASONAL = "smoothing with month effects"
METHODS = ("smoothing", _SEASONAL, LAST_MONTH, YEAR_MEAN)

# A speed is the weight of the newest month.
_SPEEDS, _USUAL_SPEED = (0.1, 0.3, 0.5, 0.7, 0.9), 0.5
# A speed's errors fade this fast, and one that misses by 6% more than another has half its say.
_FORGETTING, _SHARPNESS = 0.1, 12
_TAIL = 0.1
# A month at this many times the usual is more likely one large bill than a new level.
_LUMP = 5
# Another method replaces the first only on a year's evidence, and if its error is under this share of the first's.
_CLEARLY_BETTER = 0.95
# A year repeats if the one before misses it by under this share of what its own mean does.
_REPEATS = 0.45
# A series with a month under this share of its mean has an off-season, and its season may change this much in size.
_OFF_SEASON, _RESIZED = 0.25, 3
# Quiet months that rise by this share of the peak are more likely an early season than a new level.
_EARLY_SEASON = 0.25
# A bill may come this many months early, and be this many times larger or smaller than last year's.
_EARLY_MONTHS, _SAME_BILL = 2, 1.5
# With fewer errors or origins than these, their quantiles are mostly chance.
_FEWEST_ERRORS, _FEWEST_ORIGINS = 19, 3
# Times Student's t. A step in spend is a huge error against the calm before it, and is then in the scale as well.
_WIDEST = 2


@dataclass(frozen=True)
class Forecast:
    value: Floats
    low: Floats
    high: Floats


class Backtest:
    """Every method's forecasts from every month of `history`, which has a row a month and a column a series.

    The series share one distribution of scaled errors and, but for those that repeat, one method, as each alone has
    too few errors to tell by. The rows in `gaps` hold estimates, so they are no outcome to be judged by.
    """

    def __init__(self, history: Floats, gaps: Sequence[int] = ()) -> None:
        if len(history) < FEWEST_MONTHS:
            raise ValueError(f"A forecast takes {FEWEST_MONTHS} months, and there are {len(history)}.")
        self._history = history
        origins = np.arange(len(history))
        self._is_gap = np.isin(origins, gaps)
        in_year = np.tri(len(history)) - np.tri(len(history), k=-YEAR)
        self.is_active = in_year @ (history > 0) > 0
        """By origin and series: it was above zero in the year to then."""
        year_mean = in_year @ history / in_year.sum(axis=1, keepdims=True)
        lumps, surprises = _lumps(history)
        seasonal = np.array([_seasonal(history[: origin + 1], surprises[: origin + 1]) for origin in origins])
        smoothed = _blended(history - lumps) + (in_year @ lumps).clip(0) / YEAR
        self._next = np.array([smoothed, seasonal[:, :, 0], history, year_mean])

        missed = np.abs(_misses(self._next, history)).sum(axis=2).cumsum(axis=1)
        # Only a baseline: it may win for next month, and would then repeat an annual bill all year.
        missed[METHODS.index(LAST_MONTH)] = np.inf
        is_beaten = (origins >= YEAR) & (missed.min(axis=0) < _CLEARLY_BETTER * missed[0])
        best = np.where(is_beaten, missed.argmin(axis=0), 0)
        self.method = METHODS[best[-1]]
        is_seasonal = best == METHODS.index(_SEASONAL)
        self._chosen = np.where(is_seasonal[:, None, None], seasonal, self._next[best, origins, :, None])
        squares = in_year @ _misses(self._chosen[:, :, 0], history) ** 2
        self._scale = np.sqrt(squares / origins.clip(1, YEAR)[:, None])

        self.repeats = np.zeros(history.shape, dtype=bool)
        """By origin and series: it is forecast by LAST_YEAR, and not by `method`."""
        for origin in origins[YEAR:]:
            repeats = self.repeats[origin] = _repeats(history[: origin + 1], self.repeats[origin - 1])
            if repeats.any():
                self._chosen[origin, repeats], self._scale[origin, repeats] = _last_year(
                    history[: origin + 1, repeats]
                )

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
        active = self.is_active[due] & ~self._is_gap[due.start + 1 :, None]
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
        due = due[self._is_gap.cumsum()[due + stop] == self._is_gap.cumsum()[due + start]]
        errors = running[due + stop] - running[due + start] - forecasts[due]
        usable = self.is_active[due] & (self._scale[due] > 0)
        scaled = errors[usable] / self._scale[due][usable]
        above = special.stdtrit(min(len(running) - 1, YEAR), 1 - _TAIL) * _spread(start, stop)
        below = -above
        if len(scaled) >= _FEWEST_ERRORS * (stop - start) and len(due) >= _FEWEST_ORIGINS:
            quantiles = np.quantile(scaled, [_TAIL, 1 - _TAIL], method="weibull")
            below, above = quantiles.clip(_WIDEST * below, _WIDEST * above)
        value, scale = forecasts[-1], self._scale[-1]
        low, high = value + min(below, 0) * scale, value + max(above, 0) * scale
        # A series that has not been below zero in a year is not expected to go there.
        is_positive = self._history[-YEAR:].min(axis=0) >= 0
        return value, np.where(is_positive, np.maximum(low, np.minimum(value, 0)), low), high


def filled(history: Floats, gaps: Sequence[int]) -> Floats:
    """With each row in `gaps` as the months before it foretold or, where those are too few, as the others' mean."""
    history = history.copy()
    for gap in sorted(gaps):
        if gap < FEWEST_MONTHS:
            history[gap] = np.delete(history, gaps, axis=0).mean(axis=0)
        else:
            history[gap] = Backtest(history[:gap]).monthly(1).value[0]
    return history


def _lumps(history: Floats) -> Floats:
    """The excess of each month that is far above both the last one and the usual of the year before it.

    It comes twice, and the second time also above the same month of last year.
    """
    lumps = np.zeros((2, *history.shape))
    for month in range(FEWEST_MONTHS - 1, len(history)):
        spend, year = history[month], slice(max(month - YEAR, 0), month)
        low, median = np.quantile(history[year], [0.25, 0.5], axis=0)
        # An uneven series has no usual month, so its highest ordinary one stands in.
        usual = np.where(2 * low > median, median, (history[year] - lumps[0, year]).max(axis=0))
        bar = np.array([np.maximum(usual, history[month - 1])] * 2)
        if month >= YEAR:
            bar[1] = np.maximum(bar[1], history[month - YEAR])
        # A credit that large most likely takes one back.
        credit = np.where(spend < (2 - _LUMP) * usual, spend - usual, 0)
        is_known = (history[year] > 0).sum(axis=0) >= FEWEST_MONTHS - 1
        lumps[:, month] = np.where(spend > _LUMP * bar, spend - bar, credit) * is_known
    return lumps


def _misses(forecasts: Floats, history: Floats) -> Floats:
    """By how much each month's spend passed its forecast. The first month had none."""
    misses = np.zeros(forecasts.shape)
    misses[..., 1:, :] = history[1:] - forecasts[..., :-1, :]
    return misses


@cache
def _smoother(months: int, speed: float) -> Floats:
    """Each origin's weights on the months: they add up to 1, and fall with age."""
    weights = np.tril(linalg.toeplitz((1 - speed) ** np.arange(months)))
    return weights / weights.sum(axis=1, keepdims=True)


def _blended(history: Floats) -> Floats:
    """Smoothing at several speeds, weighted for each series by its own errors up to the origin.

    Spend that drifts is best followed fast, and spend that comes in lumps slowly.
    """
    levels = np.array([_smoother(len(history), speed) @ history for speed in _SPEEDS])
    errors = _smoother(len(history), _FORGETTING) @ np.abs(_misses(levels, history))
    say = np.divide(errors.min(axis=0), errors, out=np.ones_like(errors), where=errors > 0) ** _SHARPNESS
    return np.average(levels, axis=0, weights=say)


def _seasonal(history: Floats, lumps: Floats) -> Floats:
    """Smoothing with month effects, by series and months ahead. Only recent `lumps` would move the level."""
    recent = lumps * (np.arange(len(lumps)) >= len(lumps) - YEAR // 2)[:, None]
    known = history - recent
    weights, effects = _smoother(len(known), _USUAL_SPEED)[-1], _month_effects(known)
    level = weights @ known / (weights @ effects[np.arange(-len(known), 0) % YEAR])
    return (level * effects + recent.sum(axis=0).clip(0) / YEAR).T


def _month_effects(known: Floats) -> Floats:
    """Each coming month against its year's mean, drawn toward 1 by one imagined year without effects."""
    count = len(known) // YEAR
    years = np.maximum(known[len(known) - count * YEAR :], 0).reshape(count, YEAR, known.shape[1])
    means = years.mean(axis=1, keepdims=True)
    ratios = np.divide(years, means, out=np.ones_like(years), where=means > 0)
    return (ratios.sum(axis=0) + 1) / (count + 1)


def _repeats(history: Floats, has_repeated: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether the year before the last foretold it far better than its own mean does."""
    year, before = history[-YEAR:], history[-2 * YEAR : -YEAR]
    mean, seen = year.mean(axis=0), year[-len(before) :]

    def missed(guess: Floats) -> Floats:
        return np.abs(seen - guess).sum(axis=0)

    # One winter may cost twice the last. Without an off-season, allowing for that would pass growth as a season.
    may_resize = (year.min(axis=0) < _OFF_SEASON * mean) & (before.sum(axis=0) > 0)
    size = np.divide(seen.sum(axis=0), before.sum(axis=0), out=np.ones_like(mean), where=may_resize)
    resized = missed(before * size.clip(1 / _RESIZED, _RESIZED))
    # A bill may be paid a month or two early or late. With more chances to fit, a new pattern must fit better.
    shifted = [
        np.where(has_repeated, 1, 2 * abs(months)) * missed(np.roll(before, months, axis=0))
        for months in (-2, -1, 1, 2)
    ]
    # A peak seen only once is no evidence, and nor is the equal shortfall that it gives the other months.
    unproven = 2 * (year[: -len(before)] - mean).clip(0).sum(axis=0)
    least = np.min([missed(before), resized, *shifted], axis=0)
    # A bill that came early is in the year twice, until its usual month has passed.
    is_early = has_repeated.copy()
    if is_early.any():
        is_early[has_repeated] = _paid_early(history[:, has_repeated]).any(axis=0)
    return is_early | (least + unproven < _REPEATS * np.abs(year - mean).sum(axis=0))


def _changes(history: Floats) -> Floats:
    """Each of the last twelve months less the same a year before, or zero if that is not known."""
    seen = history[YEAR:][-YEAR:] - history[-2 * YEAR : -YEAR]
    return np.pad(seen, ((YEAR - len(seen), 0), (0, 0)))


def _last_year(history: Floats) -> tuple[Floats, Floats]:
    """Last year again, by series and months ahead, and the usual size of a month's change on the year."""
    year, before = history[-YEAR:], history[-2 * YEAR : -YEAR]
    changes = _changes(history)
    # A change in two of the last three months lasts. Smaller months get their share, and none gets it twice.
    step, usual = np.median(changes[-3:], axis=0), np.median(before[-3:], axis=0)
    base = year - changes
    is_early = (usual < base.mean(axis=0)) & (step >= _EARLY_SEASON * base.max(axis=0))
    steps = step * ~is_early * np.divide(base, usual, out=np.ones_like(year), where=usual > 0).clip(0, 1)
    coming = year + steps - changes.clip(np.minimum(steps, 0), np.maximum(steps, 0))
    coming[:_EARLY_MONTHS] -= _paid_early(history)
    return np.where(_has_stopped(history), 0, coming).T, np.sqrt((changes**2).sum(axis=0) / len(before))


def _paid_early(history: Floats) -> Floats:
    """For each of the next months, a bill that it had last year, if one of about that size has just come."""
    year, changes = history[-YEAR:], _changes(history)
    usual = np.median(year, axis=0)
    excess, extra = year - usual, changes - np.median(changes, axis=0)
    paid = np.zeros((_EARLY_MONTHS, year.shape[1]))
    for ahead in range(_EARLY_MONTHS):
        bill, came = excess[ahead], np.minimum(extra, excess)[ahead - _EARLY_MONTHS :]
        # A season's first month has more behind it, and may be early without the season ending early.
        is_bill = (bill > np.abs(usual)) & (excess[ahead + 1] < bill / 2)
        is_alike = ((came * _SAME_BILL > bill) & (came < bill * _SAME_BILL)).any(axis=0)
        # One that is merely late adds nothing to the year, and a lasting rise adds more than one bill.
        is_extra = extra.sum(axis=0) - paid.sum(axis=0) > bill / 2
        is_rise = extra[-2:].min(axis=0) > bill / 2
        paid[ahead] = bill * (is_bill & is_alike & is_extra & ~is_rise)
    return paid


def _has_stopped(history: Floats) -> NDArray[np.bool_]:
    """The last three months are empty and were not a year before, even if the pattern is a month early or late."""
    were_due = [(history[-lag - 3 : -lag] > 0).any(axis=0) for lag in (YEAR - 1, YEAR, YEAR + 1)]
    # One quarterly bill that is a month early or late leaves three empty months too.
    is_overdue = (history[-4] <= 0) | (history[-YEAR - 2 : -YEAR - 1] > 0).any(axis=0)
    return (history[-3:] <= 0).all(axis=0) & np.all(were_due, axis=0) & is_overdue


def _spread(start: int, stop: int) -> float:
    """The error of a sum of months in units of next month's, if the level wanders as smoothing supposes."""
    months = np.arange(stop)
    is_summed = months >= start
    later = stop - np.maximum(months + 1, start)
    return float(np.linalg.norm(is_summed + _USUAL_SPEED * later))
