"""Reads the cells of a table that the user has written, with errors that name the row."""

from pathlib import Path

import polars as pl

from ...schemas.errors import ExportError
from ..reading.dates import parse_dates
from ..reading.formats import read_sheets
from ..reading.headers import Columns, column_names, locate, missing
from ..reading.sheet import Sheet

_GROUPED = r"^[1-9]\d{0,2}[.,]\d{3}$"
_IN_THOUSANDS = r"^[1-9]\d{0,2}(?:(?:[,' ]\d{3})+(?:\.\d\d?)?|(?:[.' ]\d{3})+(?:,\d\d?)?)$"


def sheet_with(file: Path, columns: Columns) -> Sheet:
    def fits(sheet: Sheet) -> bool:
        """A list for a drop-down has one of the headers too, and no other."""
        header = rows.row(0)[1:] if (rows := _rows(sheet)).height else ()
        return sum(map(bool, header)) > 1 and not missing(locate(header, columns), columns)

    sheets = sorted(read_sheets(file), key=lambda sheet: sheet.hidden)
    fitting = [sheet for sheet in sheets if not sheet.hidden and fits(sheet)]
    if fitting[1:]:
        raise ExportError(
            f"sheets {fitting[0].name!r} and {fitting[1].name!r} both have its headers. Keep one."
        )
    return (fitting or sheets)[0]


def _rows(sheet: Sheet) -> pl.DataFrame:
    is_for_excel = pl.nth(1).str.starts_with("sep=").fill_null(False)
    rows = sheet.cells.with_row_index("_row", offset=1)
    return rows.filter(pl.any_horizontal(pl.exclude("_row").is_not_null()), ~is_for_excel)


def cells_of(sheet: Sheet, columns: Columns, *, allow_others: bool = True) -> pl.DataFrame:
    if (rows := _rows(sheet)).is_empty():
        raise ExportError(f"it is empty. Its headers are {', '.join(columns)}.")
    header, rows = rows.row(0)[1:], rows.slice(1)
    positions = locate(header, columns)
    if lacking := missing(positions, columns):
        raise ExportError(
            f"its first row has no header {lacking[0]!r}. Its headers are {', '.join(columns)}."
        )
    # An unquoted "Acme, Inc" or 7,45 spills past the last header.
    width = max(place for place, cell in enumerate(header, 1) if cell)
    spills = pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in rows.columns[width + 1 :]))
    if sheet.widths is not None:
        spills |= pl.lit(sheet.widths.gather(rows["_row"] - 1) > len(header))
    refuse(rows, spills, "has more cells than there are headers; quote any cell that holds the separator")
    for place, name in () if allow_others else enumerate(column_names(header)):
        if place not in positions.values() and (header[place] or rows.to_series(place + 1).count()):
            raise ExportError(f"it has an unknown column, {name!r}. Its headers are {', '.join(columns)}.")
    if sheet.is_number is not None:
        # A cell that is stored as a number is never in thousands, and a fourth decimal says so.
        for place in (positions[field] for field in ("rate", "price", "ceiling") if field in positions):
            cell, is_number = (
                rows.to_series(place + 1),
                sheet.is_number.to_series(place).gather(rows["_row"] - 1),
            )
            rows = rows.with_columns((cell + "0").zip_with(is_number & cell.str.contains(_GROUPED), cell))
    blank = pl.lit(None, pl.String)
    return rows.select(
        "_row", **{field: pl.nth(positions[field] + 1) if field in positions else blank for field in columns}
    )


def refuse(rows: pl.DataFrame, is_wrong: pl.Expr, fault: str) -> None:
    for row in rows.filter(is_wrong)["_row"]:
        raise ExportError(f"row {row} {fault}.")


def numbers_in(
    cells: pl.DataFrame, name: str, dtype: pl.DataType, *, is_fine: bool = True, beside: str | None = None
) -> pl.Series:
    """Null where a cell is no number. A column that `is_fine`, as prices and rates are, may have three decimals."""
    text, all_texts = pl.col(name), pl.concat([cells[name], cells[beside or name]])
    telling = all_texts.filter(~all_texts.str.contains(_GROUPED))
    has_decimal_commas = telling.str.contains(r"^[^,]*,\d+$|\.\d{3}\.").any()
    # Beside a rate of 950 or a price of 85, and with no decimals anywhere, 1.030 is as likely over a thousand.
    whole = r"^\d{3}$" if name == "rate" else r"^\d{1,3}$"
    are_whole = cells[name].str.contains(whole).any() and not telling.str.contains("[.,]").any()
    refuse(
        cells,
        text.str.contains(_GROUPED)
        & ((text.str.contains(",") != has_decimal_commas) | are_whole | (not is_fine)),
        f"has a {name} that may be in thousands; write it with no mark, or add a 0 to its decimals",
    )
    has_thousands = text.str.contains(_IN_THOUSANDS) & ~text.str.contains(_GROUPED)
    bare = pl.when(has_thousands).then(text.str.replace_all(r"[.,' ](\d{3})", "$1")).otherwise(text)
    return cells.select(bare.str.replace(",", ".").cast(dtype, strict=False)).to_series()


def dates_in(texts: pl.Series) -> pl.Series:
    try:
        return parse_dates(texts)
    except ExportError as error:
        raise ExportError("its dates can be read in more than one way. Write them as YYYY-MM-DD.") from error
