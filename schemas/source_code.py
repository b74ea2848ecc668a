"""A hash of the code behind a function, so that changing a step makes it stale."""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

_RELATIVE_IMPORT = re.compile(r"^\s*from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_SCHEMAS = Path(__file__).parent


@lru_cache(maxsize=256)
def code_hash(function: Callable[..., Any]) -> str:
    """Of its file, and of those that it imports relatively. The declarations in `schemas` are hashed as values."""
    if isinstance(function, partial):
        return "".join(code_hash(part) for part in (function.func, *function.args) if callable(part))
    code = getattr(function, "__code__", None)
    files, waiting = set(), [Path(code.co_filename)] if code else []
    while waiting:
        if (file := waiting.pop()) not in files and file.is_file() and not file.is_relative_to(_SCHEMAS):
            files.add(file)
            waiting += _imported(file)
    return hashlib.sha256("".join(sorted(map(_text, files))).encode()).hexdigest()


def _text(file: Path) -> str:
    return _read(file, file.stat().st_mtime_ns)


@cache
def _read(file: Path, modified: int) -> str:
    return file.read_text(encoding="utf-8")


def _imported(file: Path) -> Iterator[Path]:
    for dots, module, names in _RELATIVE_IMPORT.findall(_text(file)):
        place = file.parents[len(dots) - 1].joinpath(*module.split("."))
        for target in (place, *(place / name for name in re.findall(r"\w+", names))):
            yield from (target.with_suffix(".py"), target / "__init__.py")
