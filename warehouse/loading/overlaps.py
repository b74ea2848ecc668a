"""Files without order ids: which repeats are the same orders again, and what a re-issue replaces."""

from collections import Counter, defaultdict
from datetime import date, timedelta

import polars as pl

from ...schemas.month import Month
from ..store import Store

# Up to this share of the smaller file, equal rows may well be separate purchases.
SMALL_OVERLAP = 0.25
# Up to this share of a file, rows in months that its re-issue lacks are taken as misdated and corrected.
STRAYS = 0.1
_A_MONTH = timedelta(days=31)


Days = Counter[date]
"""How many rows a file has on each day."""


def replaced_days(earlier: Days, later: Days, repeats: int) -> list[date]:
    """The days on which `later` replaces all rows of `earlier`, repeated or not."""
    covered = _covered(earlier, later)
    if not covered or repeats <= covered.total() / 2:
        return []
    just_before = (timedelta(0) < min(covered) - day <= _A_MONTH for day in earlier)
    is_rolling = max(later) > max(earlier) and any(just_before)
    if is_rolling or repeats <= earlier.total() / 2:
        return list(covered)
    months = _by_month(covered)
    elsewhere = Counter({day: rows for day, rows in earlier.items() if Month.of(day) not in months})
    return list(earlier if elsewhere.total() <= STRAYS * earlier.total() else earlier - elsewhere)


def _covered(earlier: Days, later: Days) -> Days:
    """The rows of `earlier` in the period that `later` is about, which a stray row does not stretch."""
    first, last = min(later), max(later)
    inside = Counter({day: rows for day, rows in earlier.items() if first <= day <= last})
    theirs, ours = _by_month(later), _by_month(inside)
    return Counter({day: n for day, n in inside.items() if theirs[Month.of(day)] >= ours[Month.of(day)] / 2})


def _by_month(days: Days) -> Counter[Month]:
    months: Counter[Month] = Counter()
    for day, rows in days.items():
        months[Month.of(day)] += rows
    return months


def reissues(store: Store) -> pl.DataFrame:
    """Each pair of loads that overlap too much for chance, with the days that the later one replaces."""
    daily = store.sql("SELECT load_id, order_date, count(*) FROM versions WHERE NOT has_id GROUP BY ALL")
    days: dict[int, Days] = defaultdict(Counter)
    for load_id, day, rows in daily.iter_rows():
        days[load_id][day] = rows
    shared = store.sql("""
        SELECT earlier.load_id AS earlier, later.load_id AS later, count(*)
        FROM versions earlier JOIN versions later USING (source, key)
        WHERE NOT earlier.has_id AND NOT later.has_id AND earlier.load_id < later.load_id
        GROUP BY ALL
    """)
    pairs = [
        (earlier, later, replaced_days(days[earlier], days[later], repeats))
        for earlier, later, repeats in shared.iter_rows()
        if repeats > SMALL_OVERLAP * min(days[earlier].total(), days[later].total())
    ]
    schema = {"earlier": pl.Int64, "later": pl.Int64, "days": pl.List(pl.Date)}
    return pl.DataFrame(pairs, schema=schema, orient="row")
