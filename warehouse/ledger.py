"""Fingerprints of what is stored, and the rule that says which work is stale."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from typing import Literal

import polars as pl

from ..schemas.month import Month
from ..schemas.settings.project import Settings
from ..schemas.step import Step
from ..schemas.tables.meta import LEDGER

Kind = Literal["declaration", "rows", "inputs", "step"]


def fingerprint(*parts: object) -> str:
    """Hash values that have a stable repr."""
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()


class Ledger:
    def __init__(self, stored: pl.DataFrame) -> None:
        self._entries: dict[tuple[str, str], dict[Month | None, str]] = defaultdict(dict)
        self._spelt: dict[str, tuple[list[Month], list[str]]] = {}
        for kind, name, day, value in stored.iter_rows():
            self._entries[kind, name][day and Month.of(day)] = value

    def frame(self) -> pl.DataFrame:
        rows = [
            (kind, name, month and month.first_day, value)
            for (kind, name), months in self._entries.items()
            for month, value in months.items()
        ]
        return pl.DataFrame(rows, schema=LEDGER.schema, orient="row")

    def get(self, kind: Kind, name: str, month: Month | None = None) -> str | None:
        return self._entries[kind, name].get(month)

    def set(self, kind: Kind, name: str, month: Month | None, value: str | None) -> None:
        """A value of None forgets the entry."""
        self._spelt.pop(name, None)
        if value is None:
            self._entries[kind, name].pop(month, None)
        else:
            self._entries[kind, name][month] = value

    def months(self, kind: Kind, name: str) -> dict[Month, str]:
        return {month: value for month, value in self._entries[kind, name].items() if month}

    def names(self, kind: Kind) -> list[str]:
        return [name for (its_kind, name), months in self._entries.items() if its_kind == kind and months]

    def forget(self, kind: Kind, name: str) -> None:
        self._spelt.pop(name, None)
        self._entries.pop((kind, name), None)

    def analysed_months(self) -> list[Month]:
        return sorted({month for step in self.names("step") for month in self.months("step", step)})

    def is_fresh(self, step: Step, month: Month, first: Month, settings: Settings) -> bool:
        return self.get("step", step.name, month) == self.expected(step, month, first, settings)

    def expected(self, step: Step, month: Month, first: Month, settings: Settings) -> str:
        """The fingerprint of `step` for `month`, were it computed from what is stored now."""
        inputs = [
            self._revisions(read.table.name, *read.window(month, first, settings))
            for read in step.reads.values()
        ]
        return fingerprint(step.definition, step.chosen_settings(settings), inputs)

    def _revisions(self, table: str, first: Month, last: Month) -> str:
        """Every run asks this for each read of each step in each month, so a table's are spelt out only once."""
        if table not in self._spelt:
            stored = sorted(self.months("rows", table).items())
            self._spelt[table] = (
                [month for month, _ in stored],
                [f"{month} {value}" for month, value in stored],
            )
        months, revisions = self._spelt[table]
        return " ".join([str(first), *revisions[bisect_left(months, first) : bisect_right(months, last)]])
