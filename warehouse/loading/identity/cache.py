"""Tables that are kept from one load to the next. One that is lost, damaged or made by other rules only costs time."""

import gzip
import zlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import polars as pl

from ...durable import parquet_bytes, write
from ...ledger import fingerprint
from . import known_chains, towns


def read_cached(file: Path | None, inputs: object) -> pl.DataFrame | None:
    try:
        content = gzip.decompress(file.read_bytes()) if file else b""
        is_valid = content and pl.read_parquet_metadata(content).get("key") == fingerprint(_rules(), inputs)
        return pl.read_parquet(content) if is_valid else None
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError):
        return None


def write_cached(file: Path | None, inputs: object, table: pl.DataFrame) -> None:
    """gzip is there for its checksum: damaged Parquet can read as other names."""
    if file:
        key = fingerprint(_rules(), inputs)
        content = parquet_bytes(table, compression="lz4", statistics=False, metadata={"key": key})
        write(file, gzip.compress(content, compresslevel=0))


@cache
def _rules() -> str:
    files = [*sorted(Path(__file__).parent.glob("*.py")), known_chains.FILE, towns.FILE]
    code = [zlib.crc32(file.read_bytes()) for file in files]
    return fingerprint(code, *map(version, ("cleanco", "wordfreq")))
