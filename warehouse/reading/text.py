"""From bytes in any encoding to UTF-8."""

import codecs

import chardet

from ...schemas.errors import ExportError

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ENCODINGS = (*_UNICODE, "cp1252", "cp850", "cp1251")


def as_utf8(content: bytes, encoding: str | None) -> bytes:
    encoding = (
        encoding
        or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise ExportError(
            "it is binary data, not CSV, a workbook or Parquet. Export it in one of those formats."
        )
    try:
        text = content.decode(encoding)
        return (content if encoding in ("ascii", "utf-8") else text.encode()).removeprefix(codecs.BOM_UTF8)
    except (UnicodeError, LookupError) as error:
        raise ExportError(
            f"it is not {encoding} text throughout. Export it again, or set `encoding` for this source."
        ) from error
