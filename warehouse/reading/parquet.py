"""Parquet files as a sheet, with the column names for a first row, or as a frame."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import cast

import polars as pl

from ...schemas.errors import ExportError
from .limits import check_shape
from .sheet import Sheet, sheet_of

PARQUET = b"PAR1"


def read_parquet(content: bytes) -> Sheet:
    schema, body = _read(content, _as_text)
    sheet = sheet_of(pl.concat([pl.DataFrame({name: [name] for name in schema}), body]))
    is_number = sheet.cells.select(
        pl.repeat(kind.is_numeric(), pl.len()).alias(str(i)) for i, kind in enumerate(schema.dtypes())
    )
    return replace(sheet, is_number=is_number)


def read_typed(content: bytes) -> pl.DataFrame:
    """Numbers, dates, booleans and lists of them keep their types, and the rest is text."""

    def is_plain(kind: object) -> bool:
        if isinstance(kind, pl.List):
            return not kind.inner.is_nested() and is_plain(kind.inner)
        return kind in (pl.String, pl.Boolean, pl.Date, pl.Datetime) or cast(pl.DataType, kind).is_numeric()

    return _read(content, lambda column, kind: column if is_plain(kind) else _as_text(column, kind))[1]


def _read(
    content: bytes, convert: Callable[[pl.Expr, pl.DataType], pl.Expr]
) -> tuple[pl.Schema, pl.DataFrame]:
    try:
        scan = pl.scan_parquet(io.BytesIO(content))
        schema = scan.collect_schema()
        check_shape(scan.select(pl.len()).collect().item(), len(schema))
        return schema, scan.select(
            convert(pl.nth(i), kind) for i, kind in enumerate(schema.dtypes())
        ).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise ExportError("it is a Parquet file that is cut off or damaged. Export it again.") from error


def _as_text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if isinstance(kind, pl.BaseExtension):
        return _as_text(column.ext.storage(), cast(pl.DataType, kind.ext_storage()))
    if kind == pl.Binary:
        # Sixteen bytes are a UUID. Other binary data says nothing as text.
        digits = pl.when(column.bin.size() == 16).then(column).bin.encode("hex")
        return digits.str.replace("(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")
    if kind.is_nested() or kind == pl.Duration:
        return column.is_null().replace_strict({}, default=None, return_dtype=pl.String)
    if kind.is_float() or kind.is_decimal():
        text = (column.fill_nan(None) if kind.is_float() else column).cast(pl.String)
        return text.str.replace(r"\.0+$", "")
    return column.cast(pl.String)
