"""The days that a file is about, and which of the orders that stood on them it lacks."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

import polars as pl

from ....schemas.month import Month
from .books import apart_from

FEW = 0.1
"""The share of its orders that a re-issue may lack and still plainly be one. Past it, the user is asked."""
# A month with less than this share of the file's busiest holds strays, unless it repeats what stands there.
THIN = 0.25
SEVERAL = 3
"""Fewer rows may be chance, or strays."""


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    def holds(self, column: str = "order_date") -> pl.Expr:
        return pl.col(column).is_between(self.first, self.last)


def period_of(new: pl.DataFrame, standing: pl.DataFrame, repeated: pl.Series) -> Period:
    """From the first day of `new` to its last, strays aside. `repeated` are the standing versions that it has too."""
    own, stood = _days(new), _days(standing)
    unrepeated = _days(apart_from(standing, repeated))
    months: dict[Month, list[date]] = {}
    for day in sorted(own):
        months.setdefault(Month.of(day), []).append(day)
    sizes = {month: sum(own[day] for day in days) for month, days in months.items()}
    busiest = max(sizes, key=lambda month: (sizes[month], month))

    def is_covered(low: date, high: date, edge: date) -> bool:
        rows, before, lacking = (
            sum(count for day, count in days.items() if low <= day <= high and day != edge)
            for days in (own, stood, unrepeated)
        )
        return not lacking or 2 * lacking < before or rows >= max(THIN * sizes[busiest], before / 2)

    first, last = months[busiest][0], months[busiest][-1]
    for month in sorted((month for month in months if month < busiest), reverse=True):
        first = months[month][0] if is_covered(months[month][0], first, first) else first
    for month in (month for month in months if month > busiest):
        last = months[month][-1] if is_covered(last, months[month][-1], last) else last
    return Period(first, last)


def own_period(versions: pl.DataFrame) -> Period:
    """Of a file on its own: its months that are not thin, and those between."""
    day = pl.col("order_date")
    rows = pl.len().over(day.dt.year(), day.dt.month())
    days = versions.select(day.filter(rows >= THIN * rows.max())).to_series()
    return Period(days.min(), days.max())  # type: ignore[arg-type]


def reaching_further(new: pl.DataFrame, standing: pl.DataFrame) -> pl.Series:
    """If `new` has several months, the deliveries that begin with them, are about as full in them, and go on."""
    month = pl.col("order_date").dt.month_start()
    first, last = new.select(first=month.min(), last=month.max()).row(0)
    if first == last or not standing.select((month > last).any()).item():
        return standing["load_id"].clear()
    loads = standing.group_by("load_id").agg(
        first=month.min(), within=(month <= last).sum(), after=(month > last).sum()
    )
    return loads.filter(pl.col("within") <= 2 * new.height, pl.col("after") >= SEVERAL, first=first)[
        "load_id"
    ]


def lacked(earlier: pl.DataFrame, repeated: pl.Series, period: Period) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The orders of one earlier file that a re-issue lacks within its period, and those just outside it.

    The second kind may have been deleted, or the export may have been cut a little shorter.
    """
    rest, day = apart_from(earlier, repeated), pl.col("order_date")
    inside, outside = rest.filter(period.holds()), rest.filter(~period.holds())
    if outside.is_empty():
        return inside, outside
    own = own_period(earlier)
    # A window that has moved on leaves its first days behind.
    has_moved_on = period.last > earlier["order_date"].max()  # type: ignore[operator]
    before = outside.filter(day < period.first, day >= period.first.replace(day=1), not has_moved_on)
    after = outside.filter(day > period.last, day <= Month.of(period.last).last_day)
    is_whole = earlier.height - rest.height >= (1 - FEW) * earlier.height
    strays = outside.filter(~own.holds(), is_whole, not has_moved_on)
    edges = [edge for edge in (before, after, strays) if edge.height <= earlier.height - rest.height]
    return inside, pl.concat([outside.clear(), *edges]).unique("version", maintain_order=True)


def _days(versions: pl.DataFrame) -> Counter[date]:
    return Counter(dict(versions["order_date"].value_counts().iter_rows()))
