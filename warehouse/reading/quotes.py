"""Quotes as exporters write them, rewritten as standard CSV."""

import re
from itertools import count

import numpy as np
import polars as pl

from ...schemas.errors import ExportError

_QUOTED = r'"[^"]*(?:""[^"]*)*"'


def with_standard_quotes(content: bytes, separator: str, *, backslashes: bool) -> bytes:
    """`content`, which ends in a line end. With `backslashes`, a quote inside a cell is written `\\"`."""
    if backslashes:
        content = re.sub(rb'\\(["\\])', lambda found: b'""' if found[1] == b'"' else b"\\", content)
    if _only_encloses(content, separator):
        return content
    sep = f"\\x{ord(separator):02x}"
    pad = "" if separator == " " else " *"
    bare = rf'{pad}(?:[^ "{sep}\r\n][^{sep}\r\n]*)?'
    if pl.Series([content]).cast(pl.String).str.contains(rf"^(?:(?:{_QUOTED}|{bare})[{sep}\r\n])*$").item():
        return content
    return _mended(content.decode(), sep, pad, bare).encode()


def _only_encloses(content: bytes, separator: str) -> bool:
    """Whether quotes open and close cells in turn. Most files pass, in a fraction of the full check's time."""
    data = np.frombuffer(content, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    is_edge = np.isin(np.arange(256), list(f'{separator}"\r\n'.encode()))
    opened, closed = is_edge[data[quotes[::2] - 1]], is_edge[data[quotes[1::2] + 1]]
    return len(opened) == len(closed) and bool(opened.all() and closed.all())


def _mended(text: str, sep: str, pad: str, bare: str) -> str:
    """Drops the spaces around quoted cells, and doubles the quotes inside those that forgot to."""
    end = rf"(?=[{sep}\r\n])"
    sound = rf"(?:{pad}({_QUOTED}){pad}{end}|{bare}{end})"
    sound_row = re.compile(rf"{sound}(?:{sep}{sound})*(?:\r\n?|\n)")
    # In a faulty row, a quote closes its cell only at the line's end or before a separator.
    closed = rf'"((?:(?!{sep}")[^\r\n])*?)"{pad}{end}'
    loose_cell = re.compile(rf'{pad}(?:{closed}|("[^"{sep}\r\n]*"[^{sep}\r\n]*)){end}|{bare}{end}')
    sound_cell, line_end = re.compile(sound), re.compile(r"\r\n?|\n")
    parts: list[str] = []
    at = 0
    for row in count(1):
        if at == len(text):
            break
        is_sound = sound_row.match(text, at)
        if is_sound and ' "' not in is_sound[0] and '" ' not in is_sound[0]:
            parts.append(is_sound[0])
            at = is_sound.end()
            continue
        while True:
            cell = (sound_cell if is_sound else loose_cell).match(text, at)
            if cell is None:
                raise ExportError(
                    f"a quote in row {row} is not closed, or the file is cut off there. "
                    "Mend that row, or export the file again."
                )
            inner = cell[cell.lastindex or 0]
            parts.append('"' + inner.replace('"', '""') + '"' if cell.lastindex and not is_sound else inner)
            ending = line_end.match(text, cell.end())
            at = ending.end() if ending else cell.end() + 1
            parts.append(text[cell.end() : at])
            if ending:
                break
    return "".join(parts)
