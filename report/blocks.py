"""What a section of the report is made of. Every string is plain text, except a figure's `svg`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import polars as pl

from .cells import shown
from .results import Results

MOST_ROWS = 8
_SHORT_CELL = 20

Format = Callable[[Any], str]


@dataclass(frozen=True)
class Figure:
    title: str
    svg: str
    caption: str = ""


@dataclass(frozen=True)
class Listing:
    title: str
    columns: dict[str, str]
    """Each heading, and whether it is over a `number`, a `date`, a `short` text or `prose`."""
    rows: list[list[str]]
    total: int


@dataclass(frozen=True)
class Absent:
    title: str
    reason: str


Block = Figure | Listing | Absent


@dataclass(frozen=True)
class Section:
    name: str
    question: str
    answer: str
    rows: Sequence[Sequence[Block]] = ()
    """The blocks of a row stand side by side where there is room."""
    steps: tuple[str, ...] = ()
    """Those whose notes belong here."""

    @property
    def reasons(self) -> set[str]:
        return {self.answer} | {
            block.reason for row in self.rows for block in row if isinstance(block, Absent)
        }


def percent(share: float) -> str:
    """Never 0% for something, or 100% for less than all."""
    rounded = f"{share:.0%}"
    if 0 < share < 1:
        return {"0%": "<1%", "100%": ">99%"}.get(rounded, rounded)
    return rounded


def listing(
    results: Results,
    title: str,
    rows: pl.DataFrame,
    *,
    empty: str,
    formats: Mapping[str, Format] | None = None,
    most: int = MOST_ROWS,
) -> Listing | Absent:
    """The first of `rows`, headed by their column names, or else the reason `empty`. A Decimal is money."""
    if rows.is_empty():
        return Absent(title, empty)

    def cell(column: str, value: Any) -> str:
        if value is not None and formats and column in formats:
            return formats[column](value)
        return results.money(value) if isinstance(value, Decimal) else shown(value, column.lower())

    cells = {column.name: [cell(column.name, value) for value in column] for column in rows.head(most)}
    filled = {name: texts for name, texts in cells.items() if any(texts)}
    styles = {name: _style(rows.schema[name], texts) for name, texts in filled.items()}
    return Listing(title, styles, [list(row) for row in zip(*filled.values(), strict=True)], rows.height)


def _style(dtype: pl.DataType, texts: list[str]) -> str:
    if dtype.is_numeric() or dtype == pl.Struct:
        return "number"
    if dtype == pl.Date:
        return "date"
    return "short" if max(map(len, texts)) <= _SHORT_CELL else "prose"
