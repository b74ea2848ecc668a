"""From bytes to sheets. The format is told from the content, never from the name."""

import gzip
import zlib
from collections.abc import Collection
from pathlib import Path

from ...schemas.errors import ExportError
from .delimited import read_delimited
from .limits import check_size
from .parquet import read_parquet
from .sheet import Sheet
from .workbook import read_workbook

_GZIP, _PARQUET, _WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CHUNK = 1 << 24


def read_sheets(path: Path, encoding: str | None = None, headers: Collection[str] = ()) -> list[Sheet]:
    """The sheets that hold anything. Expected `headers`, if known, help to tell a text file's separator."""
    content = _content(path)
    if content.startswith(_WORKBOOKS):
        sheets = read_workbook(content)
    elif content.startswith(_PARQUET):
        sheets = [read_parquet(content)]
    else:
        sheets = [read_delimited(content, encoding, headers)]
    sheets = [sheet for sheet in sheets if any(column.count() for column in sheet.cells)]
    if not sheets:
        raise ExportError("it is empty. Export it again, or take it out of the inbox.")
    return sheets


def _content(path: Path) -> bytes:
    check_size(path.stat().st_size)
    content = path.read_bytes()
    if not content.startswith(_GZIP):
        return content
    try:
        # Measured first, so that an oversized file is never held in memory.
        with gzip.open(path) as stream:
            while stream.read(_CHUNK):
                check_size(stream.tell())
        return gzip.decompress(content)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ExportError("its compressed data is cut off or damaged. Copy or export it again.") from error
