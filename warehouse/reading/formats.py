"""From bytes to sheets. The format is told from the content, never from the name."""

import gzip
import io
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

from ...schemas.errors import ExportError
from .delimited import read_delimited
from .limits import check_size, check_total_cells
from .markup import is_markup, read_markup
from .parquet import PARQUET, read_parquet
from .sheet import Sheet
from .text import as_utf8
from .workbook import read_workbook

_GZIP, _ZIP, _XLS = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_CHUNK = 1 << 24
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "META-INF/manifest.xml"}
_NOT_AN_EXPORT = re.compile(
    r"(?i)(?:^|/)(?:__MACOSX/|\.[^./]|~\$|thumbs\.db$|desktop\.ini$|readme[^/]*$)"
    r"|/$|\.(?:pdf|docx?|png|jpe?g|gif)$"
)


def read_sheets(path: Path, encoding: str | None = None, *, separator: str | None = None) -> list[Sheet]:
    """The sheets that hold anything. `encoding` and `separator` overrule what is detected in text files."""
    check_size(path.stat().st_size)
    content = _without_gzip(path.read_bytes())
    read = _read_archive if _is_archive(content) else _read_file
    sheets = read(content, encoding, separator)
    if not sheets:
        raise ExportError("it is empty. Export it again, or take it out of the inbox.")
    return sheets


def _read_file(content: bytes, encoding: str | None, separator: str | None) -> list[Sheet]:
    if content.startswith((_ZIP, _XLS)):
        sheets = read_workbook(content)
    elif content.startswith(PARQUET):
        sheets = [read_parquet(content)]
    else:
        text = as_utf8(content, encoding)
        sheets = read_markup(text) if is_markup(text) else [read_delimited(text, separator)]
    return [sheet for sheet in sheets if any(column.count() for column in sheet.cells)]


def _without_gzip(content: bytes) -> bytes:
    if not content.startswith(_GZIP):
        return content
    try:
        # Measured first, so that an oversized file is never held in memory.
        with gzip.open(io.BytesIO(content)) as stream:
            while stream.read(_CHUNK):
                check_size(stream.tell())
        return gzip.decompress(content)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise _damaged() from error


def _is_archive(content: bytes) -> bool:
    """Whether it is a zip of files. An xlsx or ods workbook is a zip too."""
    if not content.startswith(_ZIP):
        return False
    try:
        return _WORKBOOK_PARTS.isdisjoint(zipfile.ZipFile(io.BytesIO(content)).namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise _damaged() from error


def _read_archive(content: bytes, encoding: str | None, separator: str | None) -> list[Sheet]:
    """Each file's sheets, named `may.csv` or `may.xlsx/Orders`."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_size(sum(member.file_size for member in archive.infolist()))
    sheets: list[Sheet] = []
    size = 0
    for member in archive.infolist():
        if _NOT_AN_EXPORT.search(member.filename):
            continue
        try:
            file = _without_gzip(_extract(archive, member))
            check_size(size := size + len(file))
            if _is_archive(file):
                raise ExportError("it is a zip inside a zip. Unpack the outer one into the inbox.")
            for sheet in _read_file(file, encoding, separator):
                sheets.append(replace(sheet, name=f"{member.filename}/{sheet.name}".removesuffix("/")))
        except ExportError as error:
            raise ExportError(f"{member.filename}: {error}") from error
        check_total_cells(sum(sheet.cells.height * sheet.cells.width for sheet in sheets))
    return sheets


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)
    except RuntimeError as error:
        raise ExportError(
            "it is protected by a password, or compressed in an unusual way. Unpack the zip into the inbox."
        ) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError) as error:
        raise _damaged() from error


def _damaged() -> ExportError:
    return ExportError("its compressed data is cut off or damaged. Copy or export it again.")
