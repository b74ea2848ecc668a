from datetime import date, timedelta

import pytest
from spendtide.schemas.month import Month
from spendtide.warehouse.completeness import judge_months


def weekdays(first, last, orders=20):
    first, last = date.fromisoformat(first), date.fromisoformat(last)
    days = (first + timedelta(offset) for offset in range((last - first).days + 1))
    return {day: orders for day in days if day.weekday() < 5}


HALF_YEAR = weekdays("2024-01-01", "2024-06-30")
SMALL = {date(2024, month, day): 1 for month in (1, 2, 3) for day in (2, 11, 19, 28)}
CASES = {
    "whole months": (HALF_YEAR, "2024-01 2024-06"),
    "one whole month": (weekdays("2024-03-01", "2024-03-31"), "2024-03 2024-03"),
    "cut short at full pace": (weekdays("2024-01-01", "2024-07-24"), "2024-01 2024-06"),
    "begun late": (weekdays("2023-12-12", "2024-06-30"), "2024-01 2024-06"),
    "strays far out": (HALF_YEAR | {date(2019, 3, 31): 2, date(2024, 11, 30): 1}, "2024-01 2024-06"),
    "thin on every day": (HALF_YEAR | weekdays("2024-07-01", "2024-07-31", 3), "2024-01 2024-07"),
    "a holiday month": (HALF_YEAR | weekdays("2024-07-01", "2024-07-31", 9), "2024-01 2024-07"),
    "one misdated order": (weekdays("2024-01-01", "2024-07-19") | {date(2024, 7, 31): 1}, "2024-01 2024-06"),
    "a leap in size": (HALF_YEAR | weekdays("2024-07-01", "2024-12-31", 400), "2024-01 2024-12"),
    "a gap inside": (HALF_YEAR | weekdays("2024-09-01", "2024-10-31"), "2024-01 2024-10"),
    "the same Christmas as last year": (
        weekdays("2023-06-01", "2023-12-21") | weekdays("2024-01-02", "2024-12-20"),
        "2023-06 2024-12",
    ),
    "dates that are only months": ({date(2024, month, 1): 300 for month in (1, 2, 3)}, "2024-01 2024-03"),
    "the month we are in": (weekdays("2024-10-01", "2025-01-31"), "2024-10 2024-12"),
    "half of one month": (weekdays("2024-03-01", "2024-03-15"), ""),
    "thin, and then the month we are in": (
        weekdays("2024-07-01", "2024-11-30")
        | weekdays("2024-12-01", "2024-12-31", 1)
        | weekdays("2025-01-01", "2025-01-04"),
        "2024-07 2024-12",
    ),
    "thin for two months": (
        weekdays("2024-01-01", "2024-06-30", 400) | weekdays("2024-07-01", "2024-08-31", 1),
        "2024-01 2024-08",
    ),
    "thin and cut short": (HALF_YEAR | weekdays("2024-07-01", "2024-07-17", 2), "2024-01 2024-06"),
    "thin, in dates that are only months": (
        {date(2024, month, 1): orders for month, orders in ((1, 300), (2, 300), (3, 30))},
        "2024-01 2024-03",
    ),
    "two days and a misdated order": (
        weekdays("2024-01-01", "2024-07-02") | {date(2024, 7, 31): 1},
        "2024-01 2024-06",
    ),
    "three strays over a month": (
        HALF_YEAR | {date(2024, 7, day): 1 for day in (2, 15, 30)},
        "2024-01 2024-06",
    ),
    "a placeholder date in a small source": (SMALL | {date(1980, 1, 1): 14}, "2024-01 2024-03"),
    "a placeholder date on most rows": (HALF_YEAR | {date(1900, 1, 1): 9000}, "2024-01 2024-06"),
    "several placeholders": (
        SMALL | {date(year, 1, 1): 14 for year in (1970, 1980, 2099)},
        "2024-01 2024-03",
    ),
    "a placeholder before a late start": (
        weekdays("2023-12-12", "2024-06-30") | {date(1980, 1, 1): 200},
        "2024-01 2024-06",
    ),
    "dates in the future": (SMALL | {date(2025, 2, 28): 14}, "2024-01 2024-03"),
    "two years missing": (weekdays("2021-01-01", "2021-12-31") | HALF_YEAR, "2021-01 2024-06"),
    "trade that resumes": (
        weekdays("2021-01-01", "2021-12-31") | weekdays("2024-03-01", "2024-03-31"),
        "2021-01 2024-03",
    ),
    "nothing": ({}, ""),
}


@pytest.mark.parametrize("case", CASES)
def test_complete_months(case):
    orders, expected = CASES[case]
    months = judge_months(orders, current=Month(2025, 1)).complete
    assert " ".join(map(str, months[:1] + months[-1:])) == expected


def test_each_incomplete_month_has_its_own_reason():
    strays = {date(1980, 1, 1): 14, date(2023, 11, 30): 2, date(2025, 1, 2): 1}
    reasons = judge_months(weekdays("2023-12-12", "2024-07-24") | strays, Month(2025, 1)).incomplete
    assert {str(month): reason for month, reason in reasons.items()} == {
        "1980-01": "Its orders lie more than a year from the others, and may be misdated",
        "2023-11": "It has 2 orders, on day 30, where 420 are usual",
        "2023-12": "Its orders start on day 12",
        "2024-07": "Its orders stop on day 24",
        "2025-01": "It has not ended yet",
    }
