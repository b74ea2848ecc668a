"""What differs between the users' shells: quoting, wildcards and the encoding of redirected output."""

import glob
import io
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

IS_WINDOWS = os.name == "nt"


def command_line(*arguments: str | Path) -> str:
    """A `spendtide` command with these arguments, as the user can paste it."""
    program = _quoted(_program())
    # PowerShell takes a quoted first word for text, unless it is called.
    call = "& " if program.startswith('"') else ""
    return call + " ".join([program, *(_quoted(str(argument)) for argument in arguments)])


def expand_wildcards(files: Iterable[Path]) -> list[Path]:
    """Windows' shells pass `*.csv` on as it is. A pattern that matches nothing is kept, to be reported."""
    return [match for file in files for match in _matches(file) or [file]]


def write_utf8() -> None:
    """Redirected output is otherwise in Windows' code page, which lacks most of the world's letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def _matches(pattern: Path) -> list[Path]:
    if pattern.exists():
        return [pattern]
    # Only * and ? are wildcards: brackets are common in the names of downloads.
    return sorted(map(Path, glob.glob(str(pattern).replace("[", "[[]"))))  # noqa: PTH207


def _program() -> str:
    """Under `make demo` and `uv run`, `spendtide` is on the PATH only for that one command."""
    program = Path(sys.argv[0])
    if shutil.which(program.name) and not {"MAKELEVEL", "UV_RUN_RECURSION_DEPTH"} & os.environ.keys():
        return program.name
    with suppress(ValueError):  # No relative path leads to another drive.
        return min(os.path.relpath(program), str(program), key=len)
    return str(program)


def _quoted(word: str) -> str:
    if not IS_WINDOWS:
        return shlex.quote(word)
    # cmd knows no single quotes. It and PowerShell both read a doubled quote as one.
    return word if re.fullmatch(r"[\w.:\\/-]+", word) else '"' + word.replace('"', '""') + '"'
