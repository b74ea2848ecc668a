"""A table's rows as the XML of a worksheet, in which no value changes unseen and none is a formula."""

import re
from collections.abc import Sequence
from io import BytesIO

import polars as pl

CELL_LENGTH = 32_767
_EXACT_DIGITS = 15
# Excel's number for 1970-01-01, and for 1900-03-01, before which its calendar is wrong.
_EPOCH, _FIRST_DAY = 25_569, 61
_MICROSECONDS_A_DAY = 86_400_000_000
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}


class SharedStrings:
    """A workbook holds its texts in one list, and a cell gives a place in that list."""

    def __init__(self, headers_xml: bytes) -> None:
        self._headers_xml = re.sub(rb' count="\d+" uniqueCount="\d+"', b"", headers_xml, count=1)
        self._texts, self._count = [pl.Series(dtype=pl.String)], headers_xml.count(b"<si>")

    def add(self, texts: pl.Series) -> pl.Series:
        """Return the place of each."""
        first, self._count = self._count, self._count + len(texts)
        self._texts.append(texts)
        return pl.int_range(first, self._count, eager=True)

    @property
    def xml(self) -> bytes:
        items = '<si><t xml:space="preserve">' + _escaped(pl.concat(self._texts)) + "</t></si>"
        return self._headers_xml.replace(b"</sst>", f"{items.str.join().item()}</sst>".encode())


def write_rows(xml: BytesIO, rows: pl.DataFrame, styles: Sequence[int], strings: SharedStrings) -> None:
    """The rows under the header. Each column has its style's number."""
    if rows.is_empty():
        return
    cells = [_cells(column, style, strings) for column, style in zip(rows, styles, strict=True)]
    pieces = (pl.lit("<row>"), *cells, pl.lit("</row>"))
    lines = pl.select(piece.alias(str(place)) for place, piece in enumerate(pieces))
    # No writer is faster than that of CSV, and XML ignores the spaces between elements.
    lines.write_csv(xml, include_header=False, separator=" ", quote_style="never")


def _cells(column: pl.Series, style: int, strings: SharedStrings) -> pl.Expr:
    def cell(kind: str, value: pl.Expr) -> pl.Expr:
        return pl.concat_str(pl.lit(f'<c s="{style}"{kind}><v>'), value, pl.lit("</v></c>"))

    choices, numbers = [], _numbers(column)
    if column.dtype.is_float():
        error = (
            pl.when(numbers.is_nan())
            .then(pl.lit("#NUM!"))
            .when(numbers.is_infinite())
            .then(pl.lit("#DIV/0!"))
        )
        choices.append(cell(' t="e"', error))
    if numbers.count():
        choices.append(cell(' t="b"' * (column.dtype == pl.Boolean), pl.lit(numbers)))
    if numbers.count() < column.count():
        texts = column.cast(pl.String)
        distinct = texts.filter(numbers.is_null()).drop_nulls().unique(maintain_order=True)
        shared = pl.select(cell(' t="s"', pl.lit(strings.add(distinct)))).to_series()
        choices.append(pl.lit(texts).replace_strict(distinct, shared, default=None))
    # Cells have no address, so an empty one has to keep its place.
    return pl.coalesce(*choices, pl.repeat(f'<c s="{style}"/>', len(column)))


def _numbers(column: pl.Series) -> pl.Series:
    """The values that Excel can hold as numbers. The rest are null."""
    dtype = column.dtype
    if dtype == pl.Boolean:
        return column.cast(pl.UInt8)
    if dtype.is_float():
        return column.cast(pl.Float64)
    if dtype.is_numeric():
        is_too_long = column.cast(pl.Float64).abs() >= 10**_EXACT_DIGITS
        return column.cast(pl.Int64 if dtype.is_integer() else pl.Float64, strict=False).set(
            is_too_long, None
        )
    if dtype in (pl.Time, pl.Duration):
        return column.cast(pl.Duration("us")).to_physical() / _MICROSECONDS_A_DAY
    if dtype == pl.Date:
        days = column.to_physical() + _EPOCH
    elif dtype == pl.Datetime:
        days = column.dt.replace_time_zone(None).dt.epoch("us") / _MICROSECONDS_A_DAY + _EPOCH
    else:
        return pl.Series(dtype=pl.UInt8).clear(len(column))
    return days.set(days < _FIRST_DAY, None)


def _escaped(texts: pl.Series) -> pl.Series:
    long = texts.filter(texts.str.len_bytes() > CELL_LENGTH)
    fitted = texts.replace({text: _fitted(text) for text in long})
    # Excel reads _x0041_ as a character's code, unless its first underscore is itself given as one.
    return fitted.str.replace_all("_(x[0-9A-Fa-f]{4})", "_x005F_${1}").str.replace_many(_ESCAPES)


def _fitted(text: str) -> str:
    """Excel counts UTF-16 units."""
    units = text.encode("utf-16-le")
    if len(units) <= 2 * CELL_LENGTH:
        return text
    mark = f"… [cut from {len(text):,} characters; CSV and Parquet hold them all]"
    return units[: 2 * (CELL_LENGTH - len(mark))].decode("utf-16-le", "ignore") + mark
