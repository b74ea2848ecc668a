from datetime import date, timedelta

import pytest
from spendtide.schemas.month import Month
from spendtide.warehouse.completeness import complete_span


def weekdays(first, last, orders=20):
    first, last = date.fromisoformat(first), date.fromisoformat(last)
    days = (first + timedelta(offset) for offset in range((last - first).days + 1))
    return {day: orders for day in days if day.weekday() < 5}


HALF_YEAR = weekdays("2024-01-01", "2024-06-30")
CASES = {
    "whole months": (HALF_YEAR, "2024-01 2024-06"),
    "one whole month": (weekdays("2024-03-01", "2024-03-31"), "2024-03 2024-03"),
    "cut short at full pace": (weekdays("2024-01-01", "2024-07-24"), "2024-01 2024-06"),
    "begun late": (weekdays("2023-12-12", "2024-06-30"), "2024-01 2024-06"),
    "strays far out": (HALF_YEAR | {date(2019, 3, 31): 2, date(2024, 11, 30): 1}, "2024-01 2024-06"),
    "thin on every day": (HALF_YEAR | weekdays("2024-07-01", "2024-07-31", 3), "2024-01 2024-06"),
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
    "nothing": ({}, ""),
}


@pytest.mark.parametrize("case", CASES)
def test_complete_months(case):
    orders, expected = CASES[case]
    assert " ".join(map(str, complete_span(orders, current=Month(2025, 1)) or ())) == expected
