"""Which months of a source are complete, judged from its orders per day."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, pairwise
from math import log, sqrt
from statistics import median

from ..schemas.month import LONG_WEEKEND_DAYS, Month
from ..schemas.wording import counted

# Beside its neighbours, a month this small is a few stray rows.
STRAY_SHARE = 0.1
# An outermost month needs this much of its neighbours' volume; a holiday month has about half.
END_SHARE = 0.25
# Smaller months are real too when two in a row are alike and not tiny: the business grew in a leap.
PLATEAU_SHARE, PLATEAU_ORDERS = 0.02, 30
NEIGHBOURS = 3
SLACK_DAYS = 2
# So few orders may be misdated that they do not show a day to be covered.
MISDATED_SHARE = 0.005
CHANCE = 0.01
# Each month with orders bridges this many without; a month of trade on many days bridges any gap before it.
BRIDGED_MONTHS, TRADING_DAYS = 12, 10
# A thin month takes this many orders to be more than strays, or a few that are this share of the usual.
THIN_ORDERS, FEW_ORDERS, FEW_SHARE = 10, 3, 0.05

Days = dict[Month, Counter[int]]
"""Orders on each day of each month that has any."""


@dataclass(frozen=True)
class Completeness:
    complete: list[Month]
    """From the first complete month to the last. Months between them count as complete."""
    incomplete: dict[Month, str]
    """Each other month that has orders, and why it is not complete."""
    remote: set[Month]
    """Those of them that lie far from the source's history."""


def judge_months(daily_orders: Mapping[date, int], current: Month) -> Completeness:
    days: Days = defaultdict(Counter)
    for day, orders in sorted(daily_orders.items()):
        days[Month.of(day)][day.day] = orders
    begun = [month for month in days if month <= current]
    history = _history(days, begun)
    remote = set(begun) - set(history)
    complete = [month for month in _complete(days, history) if month < current]

    def reason(month: Month) -> str:
        if month >= current:
            return "It has not ended yet"
        if month in remote:
            return "Its orders lie more than a year from the others, and may be misdated"
        return _shortfall(days, month, [other for other in complete if other in days])

    return Completeness(complete, {month: reason(month) for month in days if month not in complete}, remote)


def _history(days: Days, months: list[Month]) -> list[Month]:
    """Drop the months that a long gap parts from the rest, however many orders they have."""
    runs: list[list[Month]] = []
    for month in months:
        if not runs or month.since(runs[-1][-1]) - 1 > BRIDGED_MONTHS:
            runs.append([])
        runs[-1].append(month)
    if not runs:
        return []
    # By days and not by orders: a placeholder date is one day, however many rows carry it.
    main = max(runs, key=lambda run: (sum(len(days[month]) for month in run), run[0]))
    first, last = main[0], main[-1]
    for run in reversed(runs[: runs.index(main)]):
        if first.since(run[-1]) - 1 <= BRIDGED_MONTHS * len(run):
            first = run[0]
    for run in runs[runs.index(main) + 1 :]:
        has_resumed = any(len(days[month]) >= TRADING_DAYS for month in run)
        if has_resumed or run[0].since(last) - 1 <= BRIDGED_MONTHS * len(run):
            last = run[-1]
    return [month for month in months if first <= month <= last]


def _complete(days: Days, months: list[Month]) -> list[Month]:
    if not months:
        return []
    running = list(accumulate(days[month].total() for month in months))
    middle = next(index for index, orders in enumerate(running) if orders >= running[-1] / 2)
    solid = [*reversed(_solid(days, months[middle::-1])), *_solid(days, months[middle:])[1:]]
    through = _trimmed(days, solid, at_end=True)
    since = _trimmed(days, solid[::-1], at_end=False)
    if not through or not since:
        return []
    # A thin month that runs from start to end was not cut short. Whether it is plausible is for the gate.
    last = through[-1]
    for month in months:
        if last < month <= last + NEIGHBOURS and _is_spread(days, month, through):
            last = month
    return since[-1].through(last)


def _is_spread(days: Days, month: Month, inner: list[Month]) -> bool:
    """Whether the month's orders, however few, fall over its days as those of the `inner` months do."""
    orders, neighbours = days[month].total(), inner[-NEIGHBOURS:]
    if orders < max(FEW_ORDERS, min(THIN_ORDERS, FEW_SHARE * _usual_orders(days, inner))):
        return False
    if _width(days[month]) < median(_width(days[other]) for other in neighbours) / 3:
        return False
    usual = sum((days[other] for other in neighbours), Counter[int]())
    leads = accumulate(days[month][day] / orders - usual[day] / usual.total() for day in range(1, 32))
    # The Kolmogorov-Smirnov bound, widened because weekends fall on other days in each month.
    bound = sqrt(log(2 / CHANCE) / (2 * orders)) + LONG_WEEKEND_DAYS / month.last_day.day
    return max(map(abs, leads)) <= bound and _covers_edge(days, month, inner, at_end=True, orders=orders)


def _width(orders_by_day: Counter[int]) -> int:
    return max(orders_by_day) - min(orders_by_day)


def _shortfall(days: Days, month: Month, complete: list[Month]) -> str:
    first = 1 + _edge_silence(days, month, at_end=False)
    last = month.last_day.day - _edge_silence(days, month, at_end=True)
    if complete:
        usual = _usual_orders(days, complete if month > complete[-1] else complete[::-1])
        if days[month].total() < END_SHARE * usual:
            when = f"on day {first}" if first == last else f"from day {first} to day {last}"
            return f"It has {counted(days[month].total(), 'order')}, {when}, where {usual:,.0f} are usual"
    if first - 1 > month.last_day.day - last:
        return f"Its orders start on day {first}"
    return f"Its orders stop on day {last}"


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
    orders = max(days[outermost].total(), _usual_orders(days, inner or outward))
    kept = outward if _covers_edge(days, outermost, inner, at_end, orders) else inner
    while len(kept) > 1 and not _is_large(days, kept[-1], kept[:-1], END_SHARE):
        kept = kept[:-1]
    return kept


def _is_large(days: Days, month: Month, inner: list[Month], share: float) -> bool:
    orders, usual = days[month].total(), _usual_orders(days, inner)
    beside = (days[other].total() for other in (month - 1, month + 1) if other in days)
    is_plateau = orders >= PLATEAU_ORDERS and any(2 / 3 <= other / orders <= 3 / 2 for other in beside)
    return orders >= (PLATEAU_SHARE if is_plateau else share) * usual


def _covers_edge(days: Days, month: Month, inner: list[Month], at_end: bool, orders: float) -> bool:
    """Whether the silence at the month's edge is usual, or could be chance among so many `orders`."""
    silence = _edge_silence(days, month, at_end)
    usual = [median(_longest_silence(days, other) for other in inner[-NEIGHBOURS:])] if inner else []
    # Christmas empties the same days every year.
    same_season = month - 12 if at_end else month + 12
    if same_season in inner[1:]:
        usual.append(_edge_silence(days, same_season, at_end))
    if silence <= max([LONG_WEEKEND_DAYS, *(length + SLACK_DAYS for length in usual)]):
        return True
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
