"""The periods that can be looked at: a month, a fiscal quarter or year, a year to date, or twelve months."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from ...schemas.month import Month
from .address import Address


@dataclass(frozen=True)
class Period:
    key: str
    """As addresses spell it."""
    kind: str
    name: str
    first: Month
    last: Month

    @property
    def span(self) -> str:
        return " to ".join(f"{month.first_day:%b %Y}" for month in sorted({self.first, self.last}))

    @property
    def sql(self) -> str:
        return f"month BETWEEN '{self.first.first_day}' AND '{self.last.first_day}'"

    @property
    def year_before(self) -> "Period":
        return Period(self.key, self.kind, self.name, self.first - 12, self.last - 12)


def _twelve_months_key(last: Month) -> str:
    return f"12m-{last}"


def subject_address(last: Month, key: str, value: str) -> Address:
    """The page of one company, supplier or other subject, over the twelve months to `last`."""
    return Address("/", {"period": _twelve_months_key(last), key: value})


def periods(months: Sequence[Month], fiscal_year_start: int) -> dict[str, Period]:
    """By key, and newest first within a kind. None reaches beyond `months`, which are consecutive."""
    year_name = "{}" if fiscal_year_start == 1 else "fiscal {}"
    quarters = [(key, list(run)) for key, run in groupby(months, lambda m: m.fiscal(fiscal_year_start))]
    years = [(key, list(run)) for key, run in groupby(months, lambda m: m.fiscal(fiscal_year_start).year)]
    found = [
        *(
            Period(
                f"ytd-{month}",
                "Years to date",
                f"{year_name.format(year)} to {month.first_day:%B}",
                run[0],
                month,
            )
            for year, run in years
            for month in run
        ),
        *(
            Period(
                _twelve_months_key(month),
                "Twelve months",
                f"the twelve months to {month.in_words}",
                max(months[0], month - 11),
                month,
            )
            for month in months
        ),
        *(Period(str(month), "Months", month.in_words, month, month) for month in months),
        *(
            Period(
                f"{year}-Q{number}",
                "Quarters",
                f"quarter {number} of {year_name.format(year)}",
                run[0],
                run[-1],
            )
            for (year, number), run in quarters
        ),
        *(Period(str(year), "Years", year_name.format(year), run[0], run[-1]) for year, run in years),
    ]
    return {period.key: period for period in reversed(found)}
