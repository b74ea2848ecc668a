"""The calendar month: the unit in which everything is computed, stored and scheduled."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple, Self

from .errors import SettingsError

MONTH_PATTERN = r"^[12]\d{3}-(0[1-9]|1[0-2])$"
# So many days without orders do not show that a month was cut short.
LONG_WEEKEND_DAYS = 4


class FiscalQuarter(NamedTuple):
    year: int
    """The calendar year in which the fiscal year ends."""
    quarter: int


@dataclass(frozen=True, order=True)
class Month:
    year: int
    number: int

    @classmethod
    def parse(cls, text: str) -> Self:
        if not re.fullmatch(MONTH_PATTERN, text):
            raise SettingsError(f"{text!r} is not a month. Write it as YYYY-MM, like 2024-03.")
        return cls(int(text[:4]), int(text[5:]))

    @classmethod
    def of(cls, day: date) -> Self:
        return cls(day.year, day.month)

    @property
    def first_day(self) -> date:
        return date(self.year, self.number, 1)

    @property
    def last_day(self) -> date:
        return (self + 1).first_day - timedelta(days=1)

    @property
    def in_words(self) -> str:
        """`March 2024`."""
        return f"{self.first_day:%B %Y}"

    def fiscal(self, start: int) -> FiscalQuarter:
        """Where this month falls in fiscal years that begin with month number `start`."""
        months_in = (self.number - start) % 12
        return FiscalQuarter((self - months_in + 11).year, months_in // 3 + 1)

    def since(self, earlier: "Month") -> int:
        return (self.year - earlier.year) * 12 + self.number - earlier.number

    def through(self, last: "Month") -> list["Month"]:
        """This month, `last` and those between; empty if `last` comes first."""
        return [self + offset for offset in range(last.since(self) + 1)]

    def __add__(self, months: int) -> "Month":
        year, index = divmod(self.year * 12 + self.number - 1 + months, 12)
        return Month(year, index + 1)

    def __sub__(self, months: int) -> "Month":
        return self + -months

    def __str__(self) -> str:
        return f"{self.year:04}-{self.number:02}"


EARLIEST = Month(1000, 1)
