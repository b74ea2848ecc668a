"""Writing files so that a power cut or a full disk leaves the old one or the new one."""

import io
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl


def write(file: Path, content: bytes) -> None:
    draft = file.with_suffix(".draft")
    draft.write_bytes(content)
    swap_in(draft, file)


def swap_in(finished: Path, target: Path, mode: int = 0o600) -> None:
    with finished.open("r+b") as file:
        os.fsync(file.fileno())
    finished.chmod(mode)
    try:
        finished.replace(target)
    except PermissionError:
        if not target.exists():
            raise
        _replace_read_only(finished, target)
    _sync_folder(target.parent)


def remove(file: Path) -> None:
    """Even if it is read-only, which Windows refuses."""
    with suppress(FileNotFoundError):
        file.chmod(stat.S_IRUSR | stat.S_IWUSR)
        file.unlink()


def _replace_read_only(finished: Path, target: Path) -> None:
    """Windows replaces no read-only file, nor one that is open: that one gets its mode back."""
    mode = stat.S_IMODE(target.stat().st_mode)
    target.chmod(mode | stat.S_IWUSR)
    try:
        finished.replace(target)
    except OSError:
        target.chmod(mode)
        raise


def _sync_folder(folder: Path) -> None:
    """Until then, a power cut can undo a rename. Windows and some network drives cannot do it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def parquet_bytes(rows: pl.DataFrame, **options: Any) -> bytes:
    """For Python to write, since polars reports a full disk as a fault in the data."""
    buffer = io.BytesIO()
    rows.write_parquet(buffer, **options)
    return buffer.getvalue()
