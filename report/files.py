"""Tables as files: CSV, Parquet or a formatted workbook."""

import os
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from ..schemas.errors import SettingsError, StorageError
from ..warehouse.durable import parquet_bytes, swap_in
from .escaping import FORMULA_STARTS, spreadsheet_text

SUFFIXES = (".csv", ".parquet", ".xlsx")
SHEET_ROWS = 1_048_575


def check_target(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise SettingsError(f"Cannot write {path.name}: the name must end in {', '.join(SUFFIXES)}.")


def write_table(rows: pl.DataFrame, path: Path) -> None:
    """In the format that the name ends in."""
    check_target(path)
    if path.suffix.lower() == ".xlsx":
        write_workbook({path.stem: rows}, path)
    else:
        write_file(parquet_bytes(rows) if path.suffix.lower() == ".parquet" else csv_bytes(rows), path)


def csv_bytes(rows: pl.DataFrame) -> bytes:
    text = pl.col(pl.String)
    guarded = pl.when(text.str.head(1).is_in(FORMULA_STARTS)).then("'" + text).otherwise(text).name.keep()
    # Without the byte-order mark, Excel takes UTF-8 for its local code page.
    return _flat(rows).with_columns(guarded).rename(spreadsheet_text).write_csv().encode("utf-8-sig")


def write_workbook(sheets: Mapping[str, pl.DataFrame], path: Path) -> None:
    from .workbook import workbook_bytes

    for name, rows in sheets.items():
        if rows.height > SHEET_ROWS:
            raise SettingsError(
                f"{name} has {rows.height:,} rows, more than a sheet holds. Use CSV or Parquet."
            )
    write_file(workbook_bytes({name: _flat(rows) for name, rows in sheets.items()}), path)


def write_file(content: bytes, path: Path) -> None:
    """`path` keeps its old content until the new is whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            swap_in(draft, path, mode=(path if path.is_file() else draft).stat().st_mode)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}") from error


def remove_file(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot remove {path}: {error.strerror or error}") from error


def _flat(rows: pl.DataFrame) -> pl.DataFrame:
    lists = [name for name, dtype in rows.schema.items() if dtype == pl.List]
    return rows.with_columns(pl.col(lists).cast(pl.List(pl.String)).list.join("; "))
