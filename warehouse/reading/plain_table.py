"""Any file as a table, with no mapping: for `spendtide mine`."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from ...schemas.errors import ExportError
from .formats import read_sheets
from .headers import column_names
from .limits import check_size
from .numbers import Numbers, common_mark, read_numbers
from .parquet import PARQUET, read_typed
from .sheet import Sheet

_GAPS = ["na", "n/a", "#n/a", "nan", "null", "?"]
_ISO_FORMS = ("%F", "%F %R", "%F %T%.f")
_TOP_ROWS = 100
_YEARS = range(1900, 2100)
# A column with this share of numbers is meant as numbers, and the rest are slips.
_MOSTLY = 0.9


def read_table(path: Path, as_text: Collection[str] = (), decimal: str | None = None) -> pl.DataFrame:
    """The file's first sheet. A column of numbers or ISO dates is typed unless it is in `as_text`."""
    try:
        with path.open("rb") as file:
            is_parquet = file.read(len(PARQUET)) == PARQUET
        cells = _from_parquet(path, as_text, decimal) if is_parquet else _from_sheet(path, as_text, decimal)
        return cells.with_columns(*map(_dates_or_text, _texts(cells, as_text)))
    except ExportError as error:
        hint = ". With `mine`, that setting is --decimal" if "`decimal" in str(error) else ""
        raise ExportError(f"Cannot read {path.name}: {str(error).rstrip('.')}{hint}.") from error


def _texts(cells: pl.DataFrame, as_text: Collection[str]) -> list[pl.Series]:
    return [column for column in cells if column.dtype == pl.String and column.name not in as_text]


def _from_parquet(path: Path, as_text: Collection[str], decimal: str | None) -> pl.DataFrame:
    """Its text is taken for numbers only if that loses nothing."""
    check_size(path.stat().st_size)
    cells = read_typed(path.read_bytes())
    for given in filter(_looks_numeric, map(_without_gaps, _texts(cells, as_text))):
        if decimal == ",":
            numbers = _floats(given, read_numbers(given), decimal)
        else:
            numbers = given.cast(pl.Float64, strict=False)
        if (numbers.count(), numbers.n_unique()) == (given.count(), given.n_unique()):
            cells = cells.with_columns(_narrowed(numbers))
    return cells


def _from_sheet(path: Path, as_text: Collection[str], decimal: str | None) -> pl.DataFrame:
    cells, stored_as_numbers = _body(read_sheets(path)[0])
    numbers = {
        given.name: read_numbers(given, stored_as_numbers.get(given.name))
        for given in filter(_looks_numeric, map(_without_gaps, _texts(cells, as_text)))
    }
    mark = decimal or common_mark(numbers.values())
    return cells.with_columns(_values(cells[name], column, mark) for name, column in numbers.items())


def _body(sheet: Sheet) -> tuple[pl.DataFrame, dict[str, pl.Series]]:
    """The rows below the header, which is the first row about as full as any."""
    filled = sheet.cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    fullest = max(filled.head(_TOP_ROWS))
    # pandas and R leave the column of row names without a header.
    first, width = sheet.cells.to_series(), sheet.cells.width
    starts_data = first.is_not_null()
    if width <= 2:
        starts_data &= sheet.cells.select(pl.any_horizontal(pl.all().str.contains(r"^-?\d"))).to_series()
    is_above_data = starts_data.shift(-1).fill_null(False)
    lacks_only_first = first.is_null() & is_above_data & (filled == width - 1) & (filled > 0)
    top = (lacks_only_first | (filled >= max(min(fullest, 2), 0.75 * fullest, 1))).arg_true()[0]
    header = sheet.cells.row(top)
    if _is_data(sheet.cells[top:]):
        header, top = (None,) * len(header), top - 1
    elif lacks_only_first[top]:
        header = ("row_id", *header[1:])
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


def _is_data(rows: pl.DataFrame) -> bool:
    """Whether the first row is one like the others, and no header. Years, quarters or 0, 1, 2 name columns."""
    first = pl.Series(rows.row(0), dtype=pl.String)
    counted = first.cast(pl.Int64, strict=False).drop_nulls()
    is_count = len(counted) >= max(3, len(first) - 2) and (counted.diff() == 1).all()
    if is_count and (counted[0] in (0, *_YEARS) or (counted[0] == 1 and len(counted) > 3)):
        return False
    words = [column for column in rows if not _looks_numeric(column[:1])]
    has_numbers_and_classes = len(words) < rows.width and all(column[0] in column[1:] for column in words)
    return has_numbers_and_classes or _looks_numeric(first)


def _dates_or_text(cells: pl.Series) -> pl.Series:
    given = _without_gaps(cells)
    if not given.count() or not given.str.contains(r"^\d{4}-\d\d-\d\d").all():
        return cells
    spaced = pl.lit(given).str.replace("T", " ")
    readings = (spaced.str.to_datetime(form, strict=False, time_unit="us") for form in _ISO_FORMS)
    times = pl.select(pl.coalesce(readings).alias(cells.name)).to_series()
    if times.count() < given.count():
        return cells
    return times.dt.date() if (times == times.dt.truncate("1d")).all() else times


def _without_gaps(cells: pl.Series) -> pl.Series:
    return pl.select(
        pl.when(~cells.str.to_lowercase().is_in(_GAPS)).then(cells).alias(cells.name)
    ).to_series()


def _looks_numeric(cells: pl.Series) -> bool:
    """Codes such as 007, phone numbers and 20-digit ids are text."""
    given = cells.drop_nulls()
    numeric = given.str.contains(r"^[-+(£$€ ]*[.,]?\d[\d.,' ]*([eE][-+]?\d+)?[-)£$€ ]*$")
    is_code = given.str.contains(r"^(0\d+|\d{16,}|\d\d?\.\d\d?\.\d{2}(\d\d)?)$")
    is_code |= given.str.contains(r"^\+\d{9,}$").all()
    return bool(len(given)) and numeric.sum() >= _MOSTLY * len(given) and not is_code.any()


def _floats(given: pl.Series, numbers: Numbers, mark: str | None) -> pl.Series:
    values = numbers.parsed(mark)["value"].cast(pl.Float64)
    if (numbers.evident_mark() or mark) != ",":
        # Money has six decimals; a measurement may need more.
        values = given.cast(pl.Float64, strict=False).fill_null(values)
    return values.alias(given.name)


def _values(cells: pl.Series, numbers: Numbers, mark: str | None) -> pl.Series:
    given = _without_gaps(cells)
    values = _floats(given, numbers, mark)
    for text in given.filter(values.is_null()).drop_nulls():
        raise ExportError(
            f"{cells.name!r} holds numbers, and {text!r}. Mend it, or name the column in --categorical."
        )
    return _narrowed(values)


def _narrowed(values: pl.Series) -> pl.Series:
    is_whole = ((values == values.round()) & (values.abs() < 2**53)).all()
    return values.cast(pl.Int64) if is_whole else values
