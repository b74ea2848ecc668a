"""A file's table, found with no mapping to go by, and what its columns hold."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from ...schemas.errors import ExportError
from ..reading.dates import is_date
from ..reading.formats import read_sheets
from ..reading.headers import column_names
from ..reading.mapping import NUMBERS
from ..reading.numbers import read_numbers
from ..reading.sheet import Sheet
from ..reading.table import likely_header
from .header_words import flags_reversals, words
from .ranking import ORIGINAL, is_header, rank, tier
from .vocabulary import term

_TOP_ROWS, _DEEPEST_HEADER = 100, 20_000
_CHECKED_CELLS = 5_000


@dataclass(frozen=True)
class Sample:
    path: Path
    cells: pl.DataFrame
    """The rows under the header, in the columns that hold anything, or that will matter once they do."""
    title: str = ""
    """The text above the header."""
    headers: tuple[str, ...] = ()
    """Those of empty columns too. Empty if the file has no header row."""
    _dated: dict[str, pl.Series] = field(default_factory=dict, init=False)

    def dated(self, header: str) -> pl.Series:
        if header not in self._dated:
            self._dated[header] = is_date(self.cells[header])
        return self._dated[header]

    def candidates(self, name: str) -> list[str]:
        """The headers that name the field and whose cells suit it, the best first."""
        ranks = {header: found for header in self.cells.columns if (found := rank(header, name))}
        return [header for header in sorted(ranks, key=ranks.__getitem__) if self.holds(header, name)]

    def amounts(self) -> list[str]:
        """The headers that clearly name what a row or its order is worth, the best first."""
        tiers = {h: tier(h) for name in ("amount", "total") for h in self.candidates(name)}
        return [header for header in sorted(tiers, key=tiers.__getitem__) if tiers[header] < ORIGINAL]

    def named(self, terms: tuple[str, ...]) -> list[str]:
        """The headers that are among `terms`, in the order of `terms`."""
        found = [header for header in self.cells.columns if term(header) in terms]
        return sorted(found, key=lambda header: terms.index(term(header)))

    def holds(self, header: str, name: str, share: float = 0.5) -> bool:
        """Whether at least `share` of the column's filled cells are of the field's type."""
        cells = self.cells[header].drop_nulls().head(_CHECKED_CELLS)
        if name == "order_date":
            # Headings and totals may stand in the same column, on rows with little else.
            filled = self.cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
            cells = (
                self.cells[header].filter(filled > 2).drop_nulls().head(_CHECKED_CELLS)
                if (filled > 2).any()
                else cells
            )
            return is_date(cells).sum() >= max(share * len(cells), 1)
        if name in NUMBERS:
            return read_numbers(cells).is_number().sum() >= share * len(cells)
        if name == "currency":
            # A German `Valuta` is the value date.
            return not cells.str.contains(r"\d\W\d").any()
        if name == "status" and term(header) in ("state", "estado"):
            return not cells.str.contains(r"^[A-Z]{2,3}$").all()
        if name == "description":
            return cells.str.contains(r"\p{L}").sum() >= share * len(cells)
        return True

    def numbers(self, header: str) -> pl.Series:
        """Roughly: the decimal mark is not settled until the file is read in earnest."""
        return read_numbers(self.cells[header]).parsed(".")["value"].cast(pl.Float64)


def read_sample(path: Path) -> Sample:
    if not path.is_file():
        raise ExportError(f"{path} is not a file. Name each export, as in exports/*.csv.")
    try:
        sheets = read_sheets(path)
    except (ExportError, OSError) as error:
        raise ExportError(f"Cannot read {path.name}: {error}") from error
    sheet, row = max(
        ((sheet, _header_row(sheet)) for sheet in sheets),
        key=lambda found: (_known(found[0].cells.row(found[1])), found[0].cells.height),
    )
    if _known(sheet.cells.row(row)) < 2 and _starts_with_data(sheet):
        columns = {f"column {place}": cells for place, cells in enumerate(sheet.cells, 1) if cells.count()}
        return Sample(path, pl.DataFrame(columns))
    title = " ".join(cell for cells in sheet.cells.head(min(row, 10)).rows() for cell in cells if cell)
    names = dict(zip(sheet.cells.columns, column_names(sheet.cells.row(row)), strict=True))
    below = sheet.cells.slice(row + 1)
    headers = tuple(names.values())
    filled = [names[cells.name] for cells in below if cells.count()]
    kept = {*filled, *(header for header in headers if filled and _may_fill_later(header, headers))}
    return Sample(
        path, pl.DataFrame({names[c.name]: c for c in below if names[c.name] in kept}), title, headers
    )


def _may_fill_later(header: str, headers: tuple[str, ...]) -> bool:
    """A blank column that would change the spend once a month has a cancellation, a discount or a foreign purchase."""
    of_currency = [h for h in headers if words(h) & {"currency", "original", "billed"}]
    is_currency = of_currency == [header] and bool(rank(header, "currency"))
    return bool(words(header) & {"cancelled", "discount"}) or flags_reversals(header) or is_currency


def _starts_with_data(sheet: Sheet) -> bool:
    """Whether a column has dates from its very first row."""
    return any(is_date(cells).all() for cells in sheet.cells.head(3))


def _header_row(sheet: Sheet) -> int:
    """Near the top, unless sorting has moved it down among the data."""
    for depth in (_TOP_ROWS, _DEEPEST_HEADER):
        counts = [_known(row) for row in sheet.cells.head(depth).iter_rows()]
        if max(counts) > 1:
            return counts.index(max(counts))
    return likely_header(sheet)


def _known(row: tuple[str | None, ...]) -> int:
    return len({term(cell) for cell in row if cell and not cell[0].isdigit() and is_header(cell)})
