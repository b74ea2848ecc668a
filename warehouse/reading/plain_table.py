"""Any file as a table, with no mapping: for `spendtide mine`."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from ...schemas.errors import ExportError
from .formats import read_sheets
from .headers import column_names
from .numbers import Numbers, common_mark, read_numbers
from .sheet import Sheet

_GAPS = ["na", "n/a", "#n/a", "nan", "null", "?"]
_TOP_ROWS = 100
# A column with this share of numbers is meant as numbers, and the rest are slips.
_MOSTLY = 0.9


def read_table(path: Path, as_text: Collection[str] = (), decimal: str | None = None) -> pl.DataFrame:
    """The file's first sheet. A column of numbers is numeric unless it is in `as_text`."""
    try:
        sheet = read_sheets(path)[0]
        cells, stored_as_numbers = _body(sheet)
        numbers = {
            column.name: read_numbers(_without_gaps(column), stored_as_numbers.get(column.name))
            for column in cells
            if column.name not in as_text and _looks_numeric(_without_gaps(column))
        }
        mark = decimal or common_mark(numbers.values())
        return cells.with_columns(_values(cells[name], column, mark) for name, column in numbers.items())
    except ExportError as error:
        hint = ". With `mine`, that setting is --decimal" if "`decimal" in str(error) else ""
        raise ExportError(f"Cannot read {path.name}: {str(error).rstrip('.')}{hint}.") from error


def _body(sheet: Sheet) -> tuple[pl.DataFrame, dict[str, pl.Series]]:
    """The rows below the header, which is the first row about as full as any."""
    filled = sheet.cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    fullest = max(filled.head(_TOP_ROWS))
    top = next(row for row, cells in enumerate(filled) if cells >= max(min(fullest, 2), 0.75 * fullest, 1))
    header = sheet.cells.row(top)
    if _looks_numeric(pl.Series(header, dtype=pl.String)):
        header, top = (None,) * len(header), top - 1
    is_data = (filled > 0) & (pl.int_range(len(filled), eager=True) > top)
    if sheet.widths is not None:
        for row in (is_data & (sheet.widths > sheet.widths[max(top, 0)])).arg_true():
            raise ExportError(
                f"row {row + 1} has more cells than the header. Quote any that hold the separator."
            )
    names = dict(zip(sheet.cells.columns, column_names(header), strict=True))
    used = [old for old, cell in zip(names, header, strict=True) if cell or sheet.cells[old].count()]
    flags = (
        {}
        if sheet.is_number is None
        else dict(zip(names.values(), sheet.is_number.filter(is_data), strict=True))
    )
    return sheet.cells.filter(is_data).select(pl.col(old).alias(names[old]) for old in used), flags


def _without_gaps(cells: pl.Series) -> pl.Series:
    return pl.select(
        pl.when(~cells.str.to_lowercase().is_in(_GAPS)).then(cells).alias(cells.name)
    ).to_series()


def _looks_numeric(cells: pl.Series) -> bool:
    """Codes such as 007 and 20-digit ids are text."""
    given = cells.drop_nulls()
    numeric = given.str.contains(r"^[-+(£$€ ]*[.,]?\d[\d.,' ]*([eE][-+]?\d+)?[-)£$€ ]*$")
    is_code = given.str.contains(r"^(0\d+|\d{16,}|\d\d?\.\d\d?\.\d{2}(\d\d)?)$")
    return bool(len(given)) and numeric.sum() >= _MOSTLY * len(given) and not is_code.any()


def _values(cells: pl.Series, numbers: Numbers, mark: str | None) -> pl.Series:
    given, values = _without_gaps(cells), numbers.parsed(mark)["value"].cast(pl.Float64)
    if (numbers.evident_mark() or mark) != ",":
        # Money has six decimals; a measurement may need more.
        values = given.cast(pl.Float64, strict=False).fill_null(values)
    for text in given.filter(values.is_null()).drop_nulls():
        raise ExportError(
            f"{cells.name!r} holds numbers, and {text!r}. Mend it, or name the column in --categorical."
        )
    is_whole = ((values == values.round()) & (values.abs() < 2**53)).all()
    return (values.cast(pl.Int64) if is_whole else values).alias(cells.name)
