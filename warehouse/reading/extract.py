"""One Parquet file with all the rows of a query: typed, and in an order that depends on nothing but the rows."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa

from ...schemas.errors import ExportError
from ...schemas.settings.sources import ExportSettings
from ..database import Connection, connect, literal, quoted
from .headers import header_key
from .query import Fetched, fetch, oldest_day, statement

# Past this DuckDB spills to the scratch folder.
_MEMORY = "SET memory_limit = '300MB'; SET threads = 2"
_DIGITS, _DECIMALS = 38, 18
_IDS_AT_ONCE = 1_000  # Oracle's limit.
# The database may be in another time zone, so the window's edge is drawn here, from rows on both sides of it.
_MARGIN = timedelta(days=2)


@dataclass(frozen=True)
class Earlier:
    """The extract that gives the rows before a window."""

    file: Path
    since: date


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
    """Its window's column has times of day, so that the time zone decides what lies in the window."""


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
        if not (earlier and (parts := _with_window(database, local, read, export, earlier))):
            parts, earlier = [read()], None
            _view(local, "extracted", parts[0].file)
        columns = parts[0].columns
        has_times = False
        if export.window:
            _refuse_other_than_dates(local, day := _window_column(export, columns))
            has_times = bool(local.sql(f"FROM extracted WHERE length({quoted(day)}) > 10 LIMIT 1").fetchall())
        texts = {name for part in parts for name in part.texts}
        typed = ", ".join(_typed(local, name, name in texts) for name in columns)
        file = folder / "extract.parquet"
        local.sql(f"SELECT {typed} FROM extracted ORDER BY ALL").to_parquet(str(file), compression="zstd")
        _view(local, "written", file)
        cells = ", ".join(map(quoted, columns))
        [(rows, total)] = local.sql(
            f"SELECT count(*), sum(md5_number_lower(json_array({cells})::VARCHAR)) FROM written"
        ).fetchall()
    content = hashlib.sha256(repr((columns, rows, total)).encode()).hexdigest()
    return Extracted(file, columns, rows, content, earlier and earlier.since, has_times)


def _with_window(
    database: sa.Connection,
    local: Connection,
    read: Callable[..., Fetched],
    export: ExportSettings,
    earlier: Earlier,
) -> list[Fetched] | None:
    """Makes the view `extracted` of recent rows and earlier ones. None if their columns differ."""
    schema = pq.read_schema(earlier.file)
    name = _window_column(export, tuple(schema.names))
    day = sa.column(name, sa.Date)
    recent = read(sa.or_(day >= earlier.since - _MARGIN, day.is_(None)))
    if list(recent.columns) != schema.names:
        return None
    _view(local, "recent", recent.file)
    _view(local, "earlier", earlier.file)
    is_old = f"coalesce({quoted(name)} < '{earlier.since}', false)"
    kept, parts = f"FROM earlier WHERE {is_old}", [recent]
    selects = [f"FROM recent WHERE NOT {is_old}"]
    if key := _id_column(export, recent.columns):
        # An order whose date has crossed the edge would count twice, or not at all, so its old rows are read too.
        own = f"SELECT {quoted(key)} AS id"
        # One with rows on several days, such as a blanket order, has moved only if it has gained as many as it had.
        local.execute(f"""
            CREATE TABLE crossing AS
            (({own} FROM earlier WHERE NOT {is_old}) EXCEPT ({own} {selects[0]}))
            UNION SELECT id FROM ({own}, count(*) AS now {selects[0]} GROUP BY 1) JOIN (
                {own}, count(*) AS before, count(DISTINCT left({quoted(name)}, 10)) AS days
                FROM earlier GROUP BY 1 HAVING bool_or({is_old})
            ) USING (id) WHERE days = 1 OR now >= before""")
        stays = f"({quoted(key)} NOT IN (FROM crossing WHERE id IS NOT NULL) IS NOT false)"
        if local.sql("FROM crossing LIMIT 1").fetchall():
            # Rows that are gone have moved, unless the database has purged others as old and no recent row is alike.
            is_gone = f"{quoted(name)} < {literal(oldest_day(database, export.query or '', name) or '9')}"
            if local.sql(f"{kept} AND {is_gone} AND {stays} LIMIT 1").fetchall():
                rest = _but_for(name, recent.columns)
                stays = f"({stays} OR {is_gone} AND {rest} NOT IN (SELECT {rest} {selects[0]}))"
        kept += f" AND {stays}"
        for condition in _among(local, key, is_integer=pa.types.is_integer(schema.field(key).type)):
            parts.append(read(sa.and_(condition, day < earlier.since + _MARGIN)))
            _view(local, f"crossed_{len(parts)}", parts[-1].file)
            selects.append(f"FROM crossed_{len(parts)} WHERE {is_old}")
    local.execute(f"CREATE VIEW extracted AS {' UNION ALL '.join([*selects, kept])}")
    texts = {
        field.name for field in schema if pa.types.is_string(field.type) and _has_values(local, field.name)
    }
    return [*parts, Fetched(earlier.file, recent.columns, texts)]


def _but_for(name: str, columns: tuple[str, ...]) -> str:
    """SQL for a row's other cells as one text, with numbers spelt one way."""
    others = (quoted(column) for column in columns if column != name)
    return f"json_array({', '.join(f'coalesce(try_cast({c} AS DOUBLE)::VARCHAR, {c})' for c in others)})::VARCHAR"


def _among(local: Connection, key: str, *, is_integer: bool) -> Iterator[sa.ColumnElement[bool]]:
    ids: list[Any] = [row[0] for row in local.sql("FROM crossing WHERE id IS NOT NULL").fetchall()]
    # A cast would keep the database from using its index.
    column = sa.column(key, sa.BigInteger) if is_integer else sa.cast(sa.column(key), sa.String(255))
    for start in range(0, len(ids), _IDS_AT_ONCE):
        yield column.in_([int(text) if is_integer else text for text in ids[start : start + _IDS_AT_ONCE]])


def _has_values(local: Connection, name: str) -> bool:
    return bool(local.sql(f"SELECT 1 FROM earlier WHERE {quoted(name)} IS NOT NULL LIMIT 1").fetchall())


def _view(local: Connection, name: str, file: Path) -> None:
    local.execute(f"CREATE VIEW {name} AS SELECT COLUMNS(*)::VARCHAR FROM read_parquet({literal(str(file))})")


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


def _id_column(export: ExportSettings, columns: tuple[str, ...]) -> str | None:
    headers, by_key = export.columns.get("order_id"), {header_key(name): name for name in columns}
    by_key |= {header_key(f"column {place}"): name for place, name in enumerate(columns, 1)}
    found = (by_key.get(header_key(header)) for header in (headers if isinstance(headers, tuple) else ()))
    return next(filter(None, found), None)


def _refuse_other_than_dates(local: Connection, name: str) -> None:
    column = quoted(name)
    odd = rf"SELECT {column} FROM extracted WHERE NOT regexp_matches({column}, '^(\d{{4}}-\d\d-\d\d|$)') LIMIT 1"
    for (value,) in local.sql(odd).fetchall():
        raise ExportError(f"the `window` column {name!r} holds {value!r}. Make it a date in `query`.")
