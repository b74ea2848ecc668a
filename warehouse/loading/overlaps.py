"""Files without order ids: which repeats are the same orders again, and what a re-issue replaces."""

from dataclasses import dataclass
from datetime import date

import polars as pl

from ...schemas.month import Month
from ..store import Store

# Up to this share of the smaller file, equal rows may well be separate purchases.
SMALL_OVERLAP = 0.25
# Up to this share of a file, rows in months that its re-issue lacks are taken as misdated and corrected.
STRAYS = 0.1


@dataclass(frozen=True)
class Days:
    """How many rows a file has on each day."""

    rows: dict[date, int]

    @property
    def first(self) -> date:
        return min(self.rows)

    @property
    def last(self) -> date:
        return max(self.rows)

    def count(self, first: date = date.min, last: date = date.max) -> int:
        return sum(rows for day, rows in self.rows.items() if first <= day <= last)


def replaced_span(earlier: Days, later: Days, repeats: int) -> tuple[date, date]:
    """The days of `earlier` whose rows `later` replaces, repeated or not. May be empty."""
    if repeats <= earlier.count(later.first, later.last) / 2:
        return date.max, date.min
    is_rolling = later.first > earlier.first and later.last > earlier.last
    if is_rolling or repeats <= earlier.count() / 2:
        return later.first, later.last
    first, last = Month.of(later.first).first_day, Month.of(later.last).last_day
    if earlier.count(first, last) < (1 - STRAYS) * earlier.count():
        return first, last
    return date.min, date.max


def reissues(store: Store) -> pl.DataFrame:
    """Each pair of loads that overlap too much for chance, with the days that the later one replaces."""
    daily = store.sql("SELECT load_id, order_date, count(*) FROM versions WHERE NOT has_id GROUP BY ALL")
    days: dict[int, Days] = {}
    for load_id, day, rows in daily.iter_rows():
        days.setdefault(load_id, Days({})).rows[day] = rows
    shared = store.sql("""
        SELECT earlier.load_id AS earlier, later.load_id AS later, count(*)
        FROM versions earlier JOIN versions later USING (source, key)
        WHERE NOT earlier.has_id AND NOT later.has_id AND earlier.load_id < later.load_id
        GROUP BY ALL
    """)
    pairs = [
        (earlier, later, *replaced_span(days[earlier], days[later], repeats))
        for earlier, later, repeats in shared.iter_rows()
        if repeats > SMALL_OVERLAP * min(days[earlier].count(), days[later].count())
    ]
    schema = {"earlier": pl.Int64, "later": pl.Int64, "first_day": pl.Date, "last_day": pl.Date}
    return pl.DataFrame(pairs, schema=schema, orient="row")
