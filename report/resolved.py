"""A view with its queries run and its words filled in. The page, the artifacts and the terminal all draw this."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple, TypeGuard

import polars as pl

from ..schemas.tables import shared
from ..schemas.tables.columns import UNKNOWN
from ..schemas.view import Bars, Block, Chart, Listing, Nothing, Place, Remark, Text, View, Words
from ..schemas.wording import Wording
from .cells import shown
from .results import MonthResults

_SHORT_CELL = 20


class Absence(StrEnum):
    NONE_FOUND = "none found"
    COULD_NOT_LOOK = shared.COULD_NOT_LOOK


@dataclass(frozen=True)
class Absent:
    title: str
    reason: str
    state: Absence = Absence.NONE_FOUND


@dataclass(frozen=True)
class Table:
    title: str
    columns: dict[str, str]
    """Each heading, and whether it is over a `number`, a `date`, a `short` text or `prose`."""
    rows: list[list[str]]
    total: int


@dataclass(frozen=True)
class Figure:
    title: str
    spec: Mapping[str, Any]
    """Vega-Lite, with its data."""
    width: int
    caption: str


class Bar(NamedTuple):
    label: str
    figure: str
    length: float
    """In percent of the longest."""
    is_quiet: bool


@dataclass(frozen=True)
class BarList:
    title: str
    bars: list[Bar]
    axis: str
    caption: str


Shown = Absent | Table | Figure | BarList


@dataclass(frozen=True)
class ShownSection:
    name: str
    question: str
    answer: str
    rows: list[list[Shown]]
    headlines: list[tuple[str, str, str]]
    appendix: list[list[Shown]]
    warning: str
    place: Place
    is_unanswered: bool
    """Its `answer` says why the data cannot give one."""

    @property
    def blocks(self) -> list[Shown]:
        return [block for row in self.rows for block in row]

    @property
    def reasons(self) -> set[str]:
        blocks = (block for row in (*self.rows, *self.appendix) for block in row)
        return {self.answer} | {block.reason for block in blocks if isinstance(block, Absent)}


def could_not_look(block: Shown) -> TypeGuard[Absent]:
    return isinstance(block, Absent) and block.state is Absence.COULD_NOT_LOOK


def is_unanswered(answer: Text, results: MonthResults) -> bool:
    return could_not_look(_absent("", answer, results))


def resolve(view: View, results: MonthResults) -> ShownSection:
    section = view.section(results)
    return ShownSection(
        view.name,
        view.question,
        worded_text(section.answer, results),
        [[resolve_block(block, results) for block in row] for row in section.rows],
        [
            (h.label, worded_text(h.figure, results), worded_text(h.remark, results))
            for h in section.headlines
        ],
        [[resolve_block(block, results) for block in row] for row in section.appendix],
        worded_text(section.warning, results),
        view.place,
        is_unanswered(section.answer, results),
    )


def resolve_block(block: Block, results: MonthResults) -> Shown:
    if isinstance(block, Remark):
        return _absent(block.title, block.text, results)
    if (rows := results.sql(block.query)).is_empty():
        return _absent(block.title, block.empty, results)
    match block:
        case Listing():
            return table_of(block, rows, results)
        case Bars():
            return _bar_list(block, rows, results)
        case Chart():
            data = {"values": rows.cast({pl.Decimal: pl.Float64, pl.Date: pl.String}).to_dicts()}
            return Figure(
                block.title, {**block.spec, "data": data}, block.width, worded_text(block.caption, results)
            )


def _bar_list(block: Bars, rows: pl.DataFrame, results: MonthResults) -> BarList:
    lengths = rows["value"].cast(pl.Float64).fill_nan(None).fill_null(0).clip(0).to_list()
    bars = [
        Bar(
            row["label"],
            results.wording.format(block.figure, **row),
            round(100 * length / (max(lengths) or 1), 1),
            row.get("is_quiet", False),
        )
        for row, length in zip(rows.iter_rows(named=True), lengths, strict=True)
    ]
    return BarList(block.title, bars, block.axis, worded_text(block.caption, results))


def _absent(title: str, text: Text, results: MonthResults) -> Absent:
    notes = (
        [note for topic in text.topics for note in results.notes_on(topic)]
        if isinstance(text, Nothing)
        else []
    )
    if notes:
        looked = notes[0].get("state") != Absence.COULD_NOT_LOOK
        return Absent(title, notes[0]["note"], Absence.NONE_FOUND if looked else Absence.COULD_NOT_LOOK)
    return Absent(title, text.none_found if isinstance(text, Nothing) else worded_text(text, results))


def worded_text(text: Text, results: MonthResults) -> str:
    if isinstance(text, Words):
        return results.wording.format(text.template, **text.values)
    return text if isinstance(text, str) else _absent("", text, results).reason


def cell_text(listing: Listing, heading: str, value: Any, wording: Wording) -> str:
    spec = listing.formats.get(heading, "money" if isinstance(value, Decimal) else None)
    return (
        shown(value, heading.lower()) if value is None or spec is None else wording.format_field(value, spec)
    )


def table_of(listing: Listing, rows: pl.DataFrame, results: MonthResults) -> Table:
    top = rows.head(listing.most or rows.height).select(pl.exclude("^.*_id$"))
    cells = {
        column.name: [cell_text(listing, column.name, value, results.wording) for value in column]
        for column in top
    }
    filled = {name: texts for name, texts in cells.items() if set(texts) - {"", UNKNOWN}}
    filled = filled or cells
    styles = {name: column_style(rows.schema[name], texts) for name, texts in filled.items()}
    return Table(
        listing.title, styles, [list(row) for row in zip(*filled.values(), strict=True)], rows.height
    )


def column_style(dtype: pl.DataType, texts: list[str]) -> str:
    if dtype.is_numeric() or dtype == pl.Struct:
        return "number"
    if dtype == pl.Date:
        return "date"
    return "short" if max(map(len, texts)) <= _SHORT_CELL else "prose"
