"""Tables as files: CSV, Parquet or a formatted workbook."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import polars as pl

from ..schemas.errors import SettingsError, StorageError
from .escaping import FORMULA_STARTS, spreadsheet_text

SUFFIXES = (".csv", ".parquet", ".xlsx")
SHEET_ROWS = 1_048_575
_WIDEST_COLUMN_PIXELS = 600


def check_target(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise SettingsError(f"Cannot write {path.name}: the name must end in {', '.join(SUFFIXES)}.")


def write_table(rows: pl.DataFrame, path: Path) -> None:
    """In the format that the name ends in."""
    check_target(path)
    if path.suffix.lower() == ".xlsx":
        return write_workbook({path.stem: rows}, path)
    with _writing(path) as file:
        if path.suffix.lower() == ".parquet":
            return rows.write_parquet(file)
        text = pl.col(pl.String)
        guarded = pl.when(text.str.head(1).is_in(FORMULA_STARTS)).then("'" + text).otherwise(text).name.keep()
        # Without the byte-order mark, Excel takes UTF-8 for its local code page.
        return _flat(rows).with_columns(guarded).rename(spreadsheet_text).write_csv(file, include_bom=True)


def write_workbook(sheets: Mapping[str, pl.DataFrame], path: Path) -> None:
    from xlsxwriter import Workbook

    for name, rows in sheets.items():
        if rows.height > SHEET_ROWS:
            raise SettingsError(
                f"{name} has {rows.height:,} rows, more than a sheet holds. Use CSV or Parquet."
            )
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    formats = {pl.Decimal: "#,##0.00", pl.Float64: "#,##0.000", pl.Int64: "#,##0"}
    with _writing(path) as file, Workbook(file, options) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(re.sub(r"[\[\]:*?/\\']", "_", name)[:31])
            # Even with formulas off, XlsxWriter takes "{=...}" for an array formula.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            _flat(rows).write_excel(
                workbook, sheet, dtype_formats=formats, table_style="Table Style Light 1", freeze_panes=(1, 0)
            )
            sheet.autofit(_WIDEST_COLUMN_PIXELS)


@contextmanager
def _writing(path: Path) -> Iterator[BinaryIO]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            yield file
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error}") from error


def _flat(rows: pl.DataFrame) -> pl.DataFrame:
    lists = [name for name, dtype in rows.schema.items() if dtype == pl.List]
    return rows.with_columns(pl.col(lists).cast(pl.List(pl.String)).list.join("; "))
