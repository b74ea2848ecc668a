"""Finding the table in a file's sheets: where its headers are, and which cells belong to which field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise

import polars as pl

from ...schemas.errors import ExportError
from ...schemas.table import Type
from ...schemas.tables.inputs import FIELDS
from .distinct import matching
from .headers import Columns, column_names, header_key, locate, missing, position_among
from .sheet import Sheet

_TOP_ROWS = 100
_MAX_CANDIDATES = 100_000


@dataclass(frozen=True)
class Table:
    """One sheet's rows under one arrangement of headers."""

    sheet: Sheet
    rows: range
    """Positions in the sheet, from 0. The first table of a sheet also has the rows above its header."""
    header_rows: list[int]
    positions: dict[str, int]

    @property
    def header(self) -> tuple[str | None, ...]:
        return (
            self.sheet.cells.row(self.header_rows[0])
            if self.header_rows
            else (None,) * self.sheet.cells.width
        )

    @property
    def headers(self) -> dict[str, str]:
        names = column_names(self.header)
        return {field: names[position] for field, position in self.positions.items()}

    def part(self, frame: pl.DataFrame) -> pl.DataFrame:
        """This table's rows of a frame that has a row for each row of the sheet."""
        return frame.slice(self.rows.start, len(self.rows))


def is_text(field: str) -> bool:
    """Whether the field is kept as text: a dimension, or a column that an expression reads."""
    return field not in FIELDS or FIELDS[field].type is Type.TEXT


def likely_header(sheet: Sheet) -> int:
    """Guess the header without a mapping: the row near the top with the most different words."""
    rows = sheet.cells.head(_TOP_ROWS).rows()
    words = [len({cell for cell in row if cell and not re.search(r"\d\d|^\W*\d", cell)}) for row in rows]
    return words.index(max(words))


def find_tables(sheets: list[Sheet], columns: Columns, only_sheet: str | None = None) -> list[Table]:
    """Every table that has the mapped headers, in the file's order."""
    if only_sheet is not None and sheets[0].name:
        sheets = [_named(sheets, only_sheet)]
    places = {field: place for field, headers in columns.items() if (place := position_among(headers))}
    named = {field: (*headers, "") if field in places else headers for field, headers in columns.items()}
    if all(position_among([header]) for headers in columns.values() for header in headers if header):
        tables = [Table(sheet, range(sheet.cells.height), [], {}) for sheet in sheets]
    else:
        tables = _headed_tables(sheets, named)
    for table in tables:
        for field, place in places.items():
            if place <= table.sheet.cells.width:
                table.positions.setdefault(field, place - 1)
            elif "" not in columns[field] and field not in table.positions:
                raise ExportError(
                    f"it has {table.sheet.cells.width} columns, and `{field}` is mapped to column {place}."
                )
    return tables


def _headed_tables(sheets: list[Sheet], columns: Columns) -> list[Table]:
    found = [(sheet, _header_candidates(sheet, columns)) for sheet in sheets]
    tables = [table for sheet, candidates in found for table in _tables(sheet, candidates, columns)]
    if not tables:
        sheet, candidates = max(found, key=lambda pair: max(map(len, pair[1].values()), default=0))
        row = max(candidates, key=lambda row: len(candidates[row]), default=likely_header(sheet))
        raise _missing_header(sheet, row, columns)
    for sheet, candidates in found:
        _refuse_near_misses(sheet, candidates, columns)
    for table in tables:
        _refuse_rival_columns(table, columns)
    return tables


def _named(sheets: list[Sheet], name: str) -> Sheet:
    for sheet in sheets:
        if header_key(sheet.name) == header_key(name):
            return sheet
    names = ", ".join(repr(sheet.name) for sheet in sheets)
    raise ExportError(f"it has no sheet {name!r} with anything in it. Set `sheet` to one of {names}.")


def _header_candidates(sheet: Sheet, columns: Columns) -> dict[int, dict[str, int]]:
    """The rows that hold mapped headers, each with the position of the fields it names."""
    keys = {
        re.sub(r"\(\d+\)$", "", header_key(header)) or header_key(header)
        for headers in columns.values()
        for header in headers
    }
    keys |= {header_key(header) for headers in columns.values() for header in headers}
    # A cheap first pass, which lets anything stand for the letters that have several spellings.
    spelt = (r"[\s_]*".join(_letter(letter) for letter in key) for key in keys if key)
    names = matching(sheet.texts, rf"(?i)^[\s_]*(?:{'|'.join(spelt)})[\s_]*$")
    hits = pl.col("hits")
    counts = sheet.cells.select(hits=pl.sum_horizontal(pl.all().is_in(names)))
    rows = counts.select(((hits > 0) & (2 * hits >= hits.max())).arg_true().head(_MAX_CANDIDATES)).to_series()
    located = {row: locate(cells, columns) for row, cells in zip(rows, sheet.cells[rows].rows(), strict=True)}
    for row, cells in enumerate(sheet.cells.head(_TOP_ROWS).rows() if not located else ()):
        if positions := locate(cells, columns):
            located[row] = positions
    return located


def _letter(letter: str) -> str:
    return rf"\x{{{ord(letter):x}}}" if letter.isascii() else ".{1,2}"


def _tables(sheet: Sheet, candidates: dict[int, dict[str, int]], columns: Columns) -> Iterator[Table]:
    groups: list[list[int]] = []
    for row, positions in candidates.items():
        if missing(positions, columns) or (
            groups and not _repeats_header(sheet, row, positions, groups[-1][0])
        ):
            continue
        if groups and positions == candidates[groups[-1][0]]:
            groups[-1].append(row)
        else:
            groups.append([row])
    starts = [0, *(rows[0] for rows in groups[1:]), sheet.cells.height]
    for rows, (start, stop) in zip(groups, pairwise(starts), strict=False):
        yield Table(sheet, range(start, stop), rows, candidates[rows[0]])


def _repeats_header(sheet: Sheet, row: int, positions: dict[str, int], header: int) -> bool:
    """One matching cell may be a value that happens to equal the header."""
    return len(positions) > 1 or sheet.cells.row(row) == sheet.cells.row(header)


def _missing_header(sheet: Sheet, row: int, columns: Columns, cure: str = "") -> ExportError:
    cells = sheet.cells.row(row)
    names = {header_key(name): name[:60] for name in column_names(cells)}
    faults = []
    for field in missing(locate(cells, columns), columns) or list(columns):
        nearest = get_close_matches(header_key(columns[field][0]), names, n=3, cutoff=0)
        faults.append(
            f"no header {' or '.join(map(repr, columns[field]))} for `{field}` "
            f"(nearest: {', '.join(repr(names[key]) for key in nearest)})"
        )
    place = f"sheet {sheet.name!r}" if sheet.name else f"the table at row {row + 1}" if cure else "it"
    return ExportError(
        f"{place} has {'; '.join(faults)}. "
        f"Correct `columns` in spendtide.toml, where a field may list several headers{cure}."
    )


def _refuse_near_misses(sheet: Sheet, candidates: dict[int, dict[str, int]], columns: Columns) -> None:
    """Raise if more orders follow under a renamed header, which would otherwise be skipped as a summary."""
    anchor = next((field for field in ("order_date", "order_id") if field in columns), None)
    for row, positions in candidates.items():
        lacking = missing(positions, columns)
        if lacking and anchor in positions and len(positions) > len(lacking):
            raise _missing_header(
                sheet, row, columns, ", or name the one `sheet` to read" if sheet.name else " for it"
            )


def _refuse_rival_columns(table: Table, columns: Columns) -> None:
    """Of two columns with one header the first is read, unless they disagree on a date or a number."""
    cells = table.part(table.sheet.cells).slice(table.header_rows[0] - table.rows.start + 1)
    for field, position in table.positions.items():
        header = table.header[position] or ""
        if is_text(field) or header_key(header) not in map(header_key, columns[field]):
            continue
        for rival, other in enumerate(table.header):
            same_header = rival != position and header_key(other or "") == header_key(header)
            if (
                header
                and same_header
                and cells.to_series(rival).count()
                and not cells.to_series(rival).equals(cells.to_series(position))
            ):
                raise ExportError(
                    f"two different columns are headed {header!r}. "
                    f"Map `{field}` to '{header} (1)' or '{header} (2)' in `columns`."
                )
