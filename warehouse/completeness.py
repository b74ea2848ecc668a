"""Which months of a source are complete, judged from its orders per day."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date
from itertools import accumulate, pairwise
from statistics import median

from ..schemas.month import Month

# Beside its neighbours, a month this small is a few stray rows.
STRAY_SHARE = 0.1
# An outermost month needs this much of its neighbours' volume; a holiday month has about half.
END_SHARE = 0.25
# Smaller months are real too when two in a row are alike and not tiny: the business grew in a leap.
PLATEAU_SHARE, PLATEAU_ORDERS = 0.02, 30
NEIGHBOURS = 3
LONG_WEEKEND_DAYS = 4
SLACK_DAYS = 2
# So few orders may be misdated that they do not show a day to be covered.
MISDATED_SHARE = 0.005
CHANCE = 0.01

Days = dict[Month, Counter[int]]
"""Orders on each day of each month that has any."""


def complete_span(daily_orders: Mapping[date, int], current: Month) -> tuple[Month, Month] | None:
    """The first and last complete month before the `current` one. Months between them count as complete."""
    days: Days = defaultdict(Counter)
    for day, orders in sorted(daily_orders.items()):
        days[Month.of(day)][day.day] = orders
    months = list(days)
    if not months:
        return None
    running = list(accumulate(days[month].total() for month in months))
    middle = next(index for index, orders in enumerate(running) if orders >= running[-1] / 2)
    solid = [*reversed(_solid(days, months[middle::-1])), *_solid(days, months[middle:])[1:]]
    through = _trimmed(days, solid, at_end=True)
    since = _trimmed(days, solid[::-1], at_end=False)
    if not through or not since:
        return None
    first, last = since[-1], min(through[-1], current - 1)
    return (first, last) if first <= last else None


def _solid(days: Days, outward: list[Month]) -> list[Month]:
    """Each month is held against the solid ones just inside it, so that steady growth is not stray."""
    solid = outward[:1]
    for month in outward[1:]:
        if _is_large(days, month, solid, STRAY_SHARE):
            solid.append(month)
    return solid


def _trimmed(days: Days, outward: list[Month], at_end: bool) -> list[Month]:
    """Only the outermost month can have been cut short: orders go on beyond the others."""
    *inner, outermost = outward
    kept = outward if _covers_edge(days, outermost, inner, at_end) else inner
    while len(kept) > 1 and not _is_large(days, kept[-1], kept[:-1], END_SHARE):
        kept = kept[:-1]
    return kept


def _is_large(days: Days, month: Month, inner: list[Month], share: float) -> bool:
    orders, usual = days[month].total(), _usual_orders(days, inner)
    beside = (days[other].total() for other in (month - 1, month + 1) if other in days)
    is_plateau = orders >= PLATEAU_ORDERS and any(2 / 3 <= other / orders <= 3 / 2 for other in beside)
    return orders >= (PLATEAU_SHARE if is_plateau else share) * usual


def _covers_edge(days: Days, month: Month, inner: list[Month], at_end: bool) -> bool:
    silence = _edge_silence(days, month, at_end)
    usual = [median(_longest_silence(days, other) for other in inner[-NEIGHBOURS:])] if inner else []
    # Christmas empties the same days every year.
    same_season = month - 12 if at_end else month + 12
    if same_season in inner[1:]:
        usual.append(_edge_silence(days, same_season, at_end))
    if silence <= max([LONG_WEEKEND_DAYS, *(length + SLACK_DAYS for length in usual)]):
        return True
    orders = max(days[month].total(), _usual_orders(days, inner or [month]))
    return (1 - silence / month.last_day.day) ** orders >= CHANCE


def _usual_orders(days: Days, outward: list[Month]) -> float:
    return median(days[month].total() for month in outward[-NEIGHBOURS:])


def _edge_silence(days: Days, month: Month, at_end: bool) -> int:
    inward = sorted(days[month], reverse=at_end)
    seen = zip(inward, accumulate(days[month][day] for day in inward), strict=True)
    edge = next(day for day, orders in seen if orders > MISDATED_SHARE * days[month].total())
    return month.last_day.day - edge if at_end else edge - 1


def _longest_silence(days: Days, month: Month) -> int:
    return max(later - earlier - 1 for earlier, later in pairwise([0, *days[month], month.last_day.day + 1]))
