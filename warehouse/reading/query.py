"""A query's rows, streamed to a Parquet file as exact text."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import MAXYEAR, MINYEAR, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa

from ...schemas.errors import ExportError

BATCH_ROWS = 10_000
_NUMBERS = {int, float, Decimal}
_RESPELT = {float, Decimal, bytes, memoryview}
_PLAIN = {str, type(None)}
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ZONED = re.compile(rf"({_DAY.pattern}[T ][\d:.]+) ?(?:Z|UTC|([+-]\d\d(?::?\d\d)?))")


@dataclass(frozen=True)
class Fetched:
    file: Path
    columns: tuple[str, ...]
    texts: set[str]
    """The columns that hold anything but numbers."""
    respelt: set[str] = field(default_factory=set)
    """Those with values that the database would write otherwise."""


def statement(query: str, where: sa.ColumnElement[bool] | None = None) -> sa.Executable:
    # A colon would mark a parameter, and a last comment would swallow the bracket.
    text = sa.text(query.replace(":", r"\:") + "\n")
    return (
        text
        if where is None
        else sa.select(sa.text("*")).select_from(text.columns().subquery("extracted")).where(where)
    )


def fetch(connection: sa.Connection, select: sa.Executable, file: Path, zone: ZoneInfo) -> Fetched:
    """Types are told from the values: SQLite has no others, and a column's first values may all be NULL."""
    with connection.execute(select, execution_options={"yield_per": BATCH_ROWS}) as result:
        columns, texts, respelt = _distinct(result.keys()), set(), set()
        schema = pa.schema([(name, pa.string()) for name in columns])
        with pq.ParquetWriter(file, schema) as writer:
            for rows in result.partitions(BATCH_ROWS):
                arrays = []
                for name, values in zip(columns, zip(*rows, strict=True), strict=True):
                    kinds = set(map(type, values))
                    # SQLite keeps a blank as text, even among numbers, and times too.
                    if kinds - _NUMBERS - _PLAIN or any(value and type(value) is str for value in values):
                        texts.add(name)
                    if kinds & _RESPELT:
                        respelt.add(name)
                    is_plain = kinds <= _PLAIN and not _DAY.match(next(filter(None, values), ""))
                    cells = values if is_plain else [_text(value, zone) for value in values]
                    arrays.append(pa.array(cells, pa.string()))
                writer.write_batch(pa.record_batch(arrays, schema=schema))
    return Fetched(file, columns, texts, respelt)


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    columns: Sequence[str] = [str(name) for name in names]
    folded = [name.lower() for name in columns]
    for name in columns:
        if not name or folded.count(name.lower()) > 1:
            raise ExportError(
                f"its `query` has no one column {name!r}. Give each column its own name with AS."
            )
    return tuple(columns)


def _text(value: Any, zone: ZoneInfo) -> str | None:
    if value is None or value == "":
        return None
    if isinstance(value, str) and (zoned := _ZONED.fullmatch(value)):
        with suppress(ValueError):
            value = datetime.fromisoformat(zoned[1] + (zoned[2] or "Z"))
    if isinstance(value, float | Decimal):
        return _number(value)
    if isinstance(value, datetime):
        # The years 1 and 9999 stand for "never", and may not exist in our zone.
        local = value.astimezone(zone) if value.tzinfo and MINYEAR < value.year < MAXYEAR else value
        return local.replace(tzinfo=None).isoformat(" ", "seconds")
    if isinstance(value, bool | dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return str(value)


def _number(value: float | Decimal) -> str:
    """One spelling for each value. Never three decimals, which among texts would pass for a thousand."""
    whole, _, decimals = format(Decimal(str(value)), "f").partition(".")
    decimals = decimals.rstrip("0")
    return f"{whole}.{decimals}{'0' * (len(decimals) == 3)}".rstrip(".")
