"""Keeps the links between names from one run to the next. They are always those that a fresh start would find."""

import gzip
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ...durable import swap_in
from ...ledger import fingerprint
from . import links, parsing, words
from .links import Linked, link_names


@dataclass
class _Kept:
    rules: str
    names: str
    linked: Linked


_KEPT = TypeAdapter(_Kept)


def kept_links(file: Path, names: Sequence[str], given: Collection[str]) -> Linked:
    """Without new names nothing is linked. With some, only they are parsed, but any may change how others link."""
    rules, asked = _rules(), fingerprint(names, sorted(given))
    kept = _read(file, rules)
    if kept and kept.names == asked:
        return kept.linked
    linked = link_names(names, given, kept.linked if kept else None)
    draft = file.with_suffix(".draft")
    draft.write_bytes(gzip.compress(_KEPT.dump_json(_Kept(rules, asked, linked)), compresslevel=1))
    swap_in(draft, file)
    return linked


def _rules() -> str:
    code = [Path(str(module.__file__)).read_bytes() for module in (links, parsing, words)]
    return fingerprint([zlib.crc32(text) for text in code], version("wordfreq"), version("cleanco"))


def _read(file: Path, rules: str) -> _Kept | None:
    try:
        kept = _KEPT.validate_json(gzip.decompress(file.read_bytes()))
    except (OSError, EOFError, zlib.error, ValidationError):
        return None
    return kept if kept.rules == rules else None
