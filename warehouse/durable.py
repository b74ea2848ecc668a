"""Writing files so that a power cut or a full disk leaves the old one or the new one."""

import io
import os
from pathlib import Path
from typing import Any

import polars as pl


def swap_in(finished: Path, target: Path, mode: int = 0o600) -> None:
    with finished.open("r+b") as file:
        os.fsync(file.fileno())
    finished.chmod(mode)
    finished.replace(target)


def parquet_bytes(rows: pl.DataFrame, **options: Any) -> bytes:
    """For Python to write, since polars reports a full disk as a fault in the data."""
    buffer = io.BytesIO()
    rows.write_parquet(buffer, **options)
    return buffer.getvalue()
