"""Text files as a sheet, split as a spreadsheet would split them."""

import codecs
import csv
import io
from collections import Counter, deque
from collections.abc import Collection, Iterator
from itertools import islice

import chardet
import polars as pl
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ...schemas.errors import ExportError
from .headers import header_key
from .limits import cell_too_long, check_shape
from .sheet import Sheet, tidied

SEPARATORS = ("\t", ";", "|", ",")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ENCODINGS = (*_UNICODE, "cp1252", "cp850", "cp1251")
_SAMPLE_ROWS = 200
_BLOCK_BYTES = 1 << 22
_WIDTH, _ROW = "width", "row"


def read_delimited(content: bytes, encoding: str | None, headers: Collection[str]) -> Sheet:
    content = _as_utf8(content, encoding)
    ends_mid_line = not content.endswith((b"\n", b"\r"))
    try:
        separator = max(SEPARATORS, key=lambda candidate: _fitness(content, candidate, headers))
        rows = _split(content + b"\n" if ends_mid_line else content, separator)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise cell_too_long() from error
    cells = rows.drop(_WIDTH)
    _check_quotes(cells, content, separator)
    return Sheet(tidied(cells), widths=rows[_WIDTH], ends_mid_line=ends_mid_line)


def _as_utf8(content: bytes, encoding: str | None) -> bytes:
    encoding = (
        encoding
        or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise ExportError("it is binary data, not CSV, Excel or Parquet. Export it in one of those formats.")
    try:
        return content.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except UnicodeError as error:
        raise ExportError(
            f"it is not {encoding} text throughout. Export it again, or set `encoding` for this source."
        ) from error


def _records(
    content: bytes, separator: str, *, padded: bool = True, strict: bool = False
) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=strict)


def _sample(content: bytes, separator: str, *, padded: bool = True) -> list[list[str]]:
    records = islice(_records(content, separator, padded=padded), _SAMPLE_ROWS)
    return [[field.strip() for field in record] for record in records]


def _fitness(content: bytes, separator: str, headers: Collection[str]) -> tuple[int, int, int]:
    """The right separator reveals the expected headers, and gives most rows the same number of fields."""
    try:
        sample = _sample(content, separator)
    except csv.Error:
        return -1, 0, 0
    wanted = {header_key(header) for header in headers if header}
    found = max((len(wanted.intersection(map(header_key, record))) for record in sample), default=0)
    widths = Counter(len(record) for record in sample if len(record) > 1)
    rows, width = max(((rows, width) for width, rows in widths.items()), default=(0, 0))
    return found, rows, width


def _split(content: bytes, separator: str) -> pl.DataFrame:
    """Each row's width and fields. Arrow splits the rows of the usual width, and hands over the odd ones."""
    sample = _sample(content, separator)
    width = Counter(len(record) for record in [*sample, [""]] if record).most_common(1)[0][0]
    check_shape(content.count(b"\n"), width)
    if sample != _sample(content, separator, padded=False):  # Arrow misses a quote that follows a space.
        return _frame(dict(enumerate(_records(content, separator)))).drop(_ROW)
    odd: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(index) for index in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(content),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    usual = pl.DataFrame(table).with_columns(pl.lit(width, pl.Int32).alias(_WIDTH))
    if not odd:
        return usual
    others = _frame({row: next(csv.reader([text], delimiter=separator)) for row, text in odd.items()})
    positions = pl.int_range(usual.height + others.height, eager=True).alias(_ROW)
    check_shape(len(positions), others.width - 2)
    usual = usual.with_columns(positions.filter(~positions.is_in(others[_ROW].implode())))
    return pl.concat([usual, others], how="diagonal").sort(_ROW).drop(_ROW)


def _frame(records: dict[int, list[str]]) -> pl.DataFrame:
    width = max(map(len, records.values()))
    check_shape(len(records), width)
    fields = pl.col("fields")
    return pl.DataFrame(
        {_ROW: list(records), "fields": list(records.values())},
        schema={_ROW: pl.Int64, "fields": pl.List(pl.String)},
    ).select(
        _ROW,
        fields.list.len().cast(pl.Int32).alias(_WIDTH),
        *(fields.list.get(index, null_on_oob=True).alias(str(index)) for index in range(width)),
    )


def _check_quotes(cells: pl.DataFrame, content: bytes, separator: str) -> None:
    """A quote that is never closed swallows the rows after it, which leaves line breaks in a cell."""
    if b'"' not in content or (content.count(b"\n") == cells.height and content.endswith(b"\n")):
        return
    spans_rows = pl.all().str.contains("[\r\n]") & pl.all().str.contains(separator, literal=True)
    ends_open = pl.all().last().str.contains("[\r\n]$")
    if not cells.select(pl.any_horizontal(spans_rows).any() | pl.any_horizontal(ends_open)).item():
        return
    whole = deque([0], maxlen=1)
    try:
        whole.extend(row for row, _ in enumerate(_records(content, separator, strict=True), 1))
    except csv.Error as error:
        raise ExportError(
            f"a quote in row {whole[0] + 1} is not closed, or the file is cut off there. "
            "Mend that row, or export the file again."
        ) from error
