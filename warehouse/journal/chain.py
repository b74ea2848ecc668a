"""The journal's lines: JSON, each with a hash of its entry and of all the entries before it."""

import hashlib
import re
from collections.abc import Iterable, Sequence

from .entries import ENTRY, Entry

_LINE = re.compile(r'\{"hash":"([0-9a-f]{32})","entry":(.*)\}')


def next_line(lines: Sequence[str], entry: Entry) -> str:
    return _line(lines, entry.model_dump_json())


def intact(lines: Iterable[str]) -> list[str]:
    """The lines up to the first that is damaged or out of place."""
    sound: list[str] = []
    for line in lines:
        if not (parts := _LINE.fullmatch(line)) or line != _line(sound, parts[2]):
            break
        sound.append(line)
    return sound


def entry_of(line: str) -> Entry:
    return ENTRY.validate_json(_LINE.sub(r"\2", line))


def _line(earlier: Sequence[str], body: str) -> str:
    previous = earlier[-1] if earlier else ""
    digest = hashlib.sha256((previous + body).encode()).hexdigest()[:32]
    return f'{{"hash":"{digest}","entry":{body}}}'
