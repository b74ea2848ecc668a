"""Tables as the sheets of a formatted workbook, in which no value changes unseen."""

import re
from collections.abc import Iterable, Iterator, Mapping
from io import BytesIO
from itertools import chain, count

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

CELL_LENGTH = 32_767
_EXACT_DIGITS = 15
_SHEET_NAME_LENGTH, _HEADER_LENGTH = 31, 255
_WIDEST_COLUMN, _NUMBER_WIDTH, _FILTER_BUTTON_WIDTH = 85, 12, 3
_WRAP_FROM = 90
_NUMBER_FORMATS = {
    pl.Decimal: "#,##0.00",
    pl.Float64: "#,##0.000",
    pl.Int64: "#,##0",
    pl.Date: "yyyy-mm-dd",
    pl.Datetime: "yyyy-mm-dd hh:mm:ss",
    pl.Time: "hh:mm:ss",
}
# Excel's number for 1970-01-01, and for 1900-03-01, before which its calendar is wrong.
_EPOCH, _FIRST_DAY = 25_569, 61


def workbook_bytes(sheets: Mapping[str, pl.DataFrame]) -> bytes:
    content = BytesIO()
    names = _distinct((re.sub(r"[\[\]:*?/\\']", "_", name) for name in sheets), _SHEET_NAME_LENGTH)
    with Workbook(content, {"nan_inf_to_errors": True}) as workbook:
        for name, rows in zip(names, sheets.values(), strict=True):
            _write_sheet(workbook, workbook.add_worksheet(name), rows)
    return content.getvalue()


def _distinct(names: Iterable[str], length: int) -> Iterator[str]:
    """Names that Excel would take for the same, since it ignores case and limits their length, are numbered."""
    taken: set[str] = set()
    for name in names:
        endings = chain([""], (f" {number}" for number in count(2)))
        choices = (name[: length - len(ending)] + ending for ending in endings)
        yield (choice := next(choice for choice in choices if choice.casefold() not in taken))
        taken.add(choice.casefold())


def _write_sheet(workbook: Workbook, sheet: Worksheet, rows: pl.DataFrame) -> None:
    headers = list(_distinct(rows.columns, _HEADER_LENGTH))
    table = {"style": "Table Style Light 1", "columns": [{"header": header} for header in headers]}
    sheet.add_table(0, 0, max(rows.height, 1), rows.width - 1, table)
    sheet.freeze_panes(1, 0)
    for place, (header, column) in enumerate(zip(headers, rows, strict=True)):
        width = _width(column)
        number_format = _NUMBER_FORMATS.get(column.dtype.base_type(), "General")
        style = workbook.add_format({"num_format": number_format, "text_wrap": width > _WRAP_FROM})
        shown_width = min(max(width, len(header)) + _FILTER_BUTTON_WIDTH, _WIDEST_COLUMN)
        sheet.set_column(place, place, shown_width, style)
        _write_column(sheet, place, column, style)


def _width(column: pl.Series) -> int:
    is_money = column.dtype.is_float() or column.dtype.is_decimal()
    lengths = (column.cast(pl.Float64).round(2) if is_money else column).cast(pl.String).str.len_chars()
    longest = lengths.to_frame().max().item() or 0
    return max(longest * 4 // 3, _NUMBER_WIDTH) if column.dtype.is_numeric() else longest


def _write_column(sheet: Worksheet, place: int, column: pl.Series, style: Format) -> None:
    """Each cell goes to the writer of its type, so that no text is taken for a formula or a link."""
    cells = column.to_frame("value").with_row_index("row", 1).drop_nulls()
    value, dtype = pl.col("value"), column.dtype
    if dtype == pl.Boolean or (dtype.is_temporal() and dtype != pl.Date):
        write = sheet.write_boolean if dtype == pl.Boolean else sheet.write_datetime
        for row, cell in cells.iter_rows():
            write(row, place, cell, style)
        return
    if dtype == pl.Date:
        number = value.cast(pl.Int64) + _EPOCH
        is_number = number >= _FIRST_DAY
    elif dtype.is_numeric():
        number = value.cast(pl.Float64)
        is_number = (number.abs() < 10**_EXACT_DIGITS) | dtype.is_float()
    else:
        number, is_number = pl.lit(None), pl.lit(False)
    for row, cell in cells.filter(is_number).with_columns(value=number).iter_rows():
        sheet.write_number(row, place, cell, style)
    for row, text in cells.filter(~is_number).with_columns(value.cast(pl.String)).iter_rows():
        if len(text) > CELL_LENGTH // 2:
            text = _fitted(text)
        if text.startswith("<r>"):
            # XlsxWriter would copy it into the file as markup.
            sheet.write_rich_string(row, place, text[0], text[1], text[2:], style)
        else:
            sheet.write_string(row, place, text, style)


def _fitted(text: str) -> str:
    """Excel counts UTF-16 units."""
    units = text.encode("utf-16-le")
    if len(units) <= 2 * CELL_LENGTH:
        return text
    mark = f"… [cut from {len(text):,} characters; CSV and Parquet hold them all]"
    return units[: 2 * (CELL_LENGTH - len(mark))].decode("utf-16-le", "ignore") + mark
