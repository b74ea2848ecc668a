"""Excel workbooks, xlsx and xls, as sheets."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from typing import TYPE_CHECKING

import polars as pl

from ...schemas.errors import ExportError
from .limits import MAX_SHEET_CELLS, check_shape, check_size
from .sheet import Sheet, tidied

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_ERRORS = {
    "Div0": "#DIV/0!",
    "NA": "#N/A",
    "Name": "#NAME?",
    "Null": "#NULL!",
    "Num": "#NUM!",
    "Ref": "#REF!",
}


def read_workbook(content: bytes) -> list[Sheet]:
    import fastexcel  # Slow to import, and text files never need it.

    try:
        if content.startswith(b"PK"):
            _check_limits(content)
        workbook = fastexcel.read_excel(content)
        return [_sheet(workbook, name) for name in workbook.sheet_names]
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise _unreadable() from error
    except BaseException as error:
        # On some damaged files the parser panics, with a class that cannot be imported.
        if type(error).__name__ == "PanicException":
            raise _unreadable() from error
        raise


def _unreadable() -> ExportError:
    return ExportError(
        "it is not a workbook that can be opened: it is cut off, damaged, protected by a password, "
        "or another kind of archive. Save it again as xlsx or CSV."
    )


def _check_limits(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(sum(part.file_size for part in archive.infolist()))
        for part in archive.infolist():
            with archive.open(part) as stream:
                dimension = _DIMENSION.search(stream.read(4096))
            if dimension:
                letters = enumerate(reversed(dimension[1]))
                columns = sum((letter - ord("A") + 1) * 26**place for place, letter in letters)
                check_shape(int(dimension[2]), columns, MAX_SHEET_CELLS)


def _sheet(workbook: "ExcelReader", name: str) -> Sheet:
    sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.width:
        return Sheet(pl.DataFrame(), name)
    check_shape(sheet.height, sheet.width, MAX_SHEET_CELLS)
    batch, faults = sheet.to_arrow_with_errors()
    columns = pl.DataFrame(batch).get_columns()
    errors: dict[tuple[int, str], list[int]] = defaultdict(list)
    for fault in faults.errors if faults else ():
        if kind := re.search(r"Error\((\w+)\)", fault.detail):
            row, column = fault.offset_position
            errors[column, _ERRORS.get(kind[1], "#VALUE!")].append(row)
    for (column, shown), rows in errors.items():
        columns[column] = columns[column].scatter(rows, shown)
    cells = tidied(pl.DataFrame(columns))
    # Only number cells convert to booleans, which is the one way to tell 1.234 from the text "1.234".
    truths = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
    return Sheet(
        cells, name, is_number=truths.select(pl.all().is_not_null()), hidden=sheet.visible != "visible"
    )
