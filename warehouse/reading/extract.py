"""One Parquet file with all the rows of a query: typed, and in an order that depends on nothing but the rows."""

import hashlib
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from itertools import count
from pathlib import Path
from zoneinfo import ZoneInfo

import pyarrow.parquet as pq
import sqlalchemy as sa

from ...schemas.errors import ExportError
from ...schemas.settings.sources import ExportSettings
from ..database import Connection, connect, quoted
from .headers import header_key
from .query import Fetched, fetch, statement
from .window import Earlier, Window, as_text

# Past this DuckDB spills to the scratch folder.
_MEMORY = "SET memory_limit = '300MB'; SET threads = 2"
_DIGITS, _DECIMALS = 38, 18


@dataclass(frozen=True)
class Extracted:
    file: Path
    columns: tuple[str, ...]
    rows: int
    content: str
    """A hash of the rows, whichever library version wrote the file."""
    since: date | None
    """Where the window began, if one was used."""
    has_times: bool
    """It has a window, and dates with times of day, which the time zone moves."""
    crossed: tuple[str, ...]
    """The orders that were read again whole."""


def extract(
    database: sa.Connection, export: ExportSettings, earlier: Earlier | None, folder: Path, zone: ZoneInfo
) -> Extracted:
    """`folder` is an empty one, for the result and for scratch files."""
    numbers = count()

    def read(where: sa.ColumnElement[bool] | None = None) -> Fetched:
        select = statement(export.query or "", where)
        return fetch(database, select, folder / f"{next(numbers)}.parquet", zone)

    with closing(connect()) as local:
        local.execute(_MEMORY).execute("SET temp_directory = ?", [str(folder / "spill")])
        parts, crossed = None, ()
        if earlier:
            known = tuple(pq.read_schema(earlier.file).names)
            day, key = _window_column(export, known), _column_of("order_id", export, known)
            supplier = _column_of("supplier_id", export, known) or _column_of("supplier_name", export, known)
            money = _column_of("total", export, known) or _column_of("amount", export, known)
            is_typed = database.dialect.name != "sqlite"
            window = Window(local, read, earlier, day, key, supplier, money, is_typed)
            parts, crossed = window.extracted(), window.crossed
        if not parts:
            parts, earlier = [read()], None
            local.execute(f"CREATE VIEW extracted AS {as_text(parts[0].file)}")
        columns = parts[0].columns
        has_times = False
        if export.window:
            _refuse_other_than_dates(local, day := _window_column(export, columns))
            has_times = any(
                _has_times(local, name) for name in (day, _column_of("order_date", export, columns)) if name
            )
        texts = {name for part in parts for name in part.texts}
        typed = ", ".join(_typed(local, name, name in texts) for name in columns)
        file = folder / "extract.parquet"
        local.sql(f"SELECT {typed} FROM extracted ORDER BY ALL").to_parquet(str(file), compression="zstd")
        cells = ", ".join(map(quoted, columns))
        [(rows, total)] = local.sql(
            f"SELECT count(*), sum(md5_number_lower(json_array({cells})::VARCHAR)) FROM ({as_text(file)})"
        ).fetchall()
    content = hashlib.sha256(repr((columns, rows, total)).encode()).hexdigest()
    return Extracted(file, columns, rows, content, earlier and earlier.since, has_times, crossed)


def _typed(local: Connection, name: str, is_text: bool) -> str:
    """Numbers are stored as numbers, or the reader would have to ask whether 1.250 is over a thousand."""
    column = quoted(name)
    if is_text:
        return column
    [(digits, decimals, are_finite)] = local.sql(rf"""
        SELECT
            max(length(split_part(ltrim({column}, '-'), '.', 1))),
            max(length(rtrim(split_part({column}, '.', 2), '0'))),
            bool_and(regexp_full_match({column}, '-?\d+(\.\d+)?'))
        FROM extracted""").fetchall()
    if not are_finite or digits > _DIGITS:
        return column
    decimals = min(decimals, _DECIMALS, _DIGITS - digits)
    kind = "BIGINT" if not decimals and digits <= 18 else f"DECIMAL({_DIGITS}, {decimals})"
    return f"{column}::{kind} AS {column}"


def _window_column(export: ExportSettings, columns: tuple[str, ...]) -> str:
    wanted = export.window.column if export.window else ""
    for name in columns:
        if name.lower() == wanted.lower():
            return name
    raise ExportError(f"its `query` has no column {wanted!r}. Give `window` one of {', '.join(columns)}.")


def _column_of(field: str, export: ExportSettings, columns: tuple[str, ...]) -> str | None:
    headers, by_key = export.columns.get(field), {header_key(name): name for name in columns}
    by_key |= {header_key(f"column {place}"): name for place, name in enumerate(columns, 1)}
    found = (by_key.get(header_key(header)) for header in (headers if isinstance(headers, tuple) else ()))
    return next(filter(None, found), None)


def _has_times(local: Connection, name: str) -> bool:
    return bool(local.sql(f"FROM extracted WHERE length({quoted(name)}) > 10 LIMIT 1").fetchall())


def _refuse_other_than_dates(local: Connection, name: str) -> None:
    column = quoted(name)
    odd = rf"SELECT {column} FROM extracted WHERE NOT regexp_matches({column}, '^(\d{{4}}-\d\d-\d\d|$)') LIMIT 1"
    for (value,) in local.sql(odd).fetchall():
        raise ExportError(f"the `window` column {name!r} holds {value!r}. Make it a date in `query`.")
