"""Joins the rows that a query gives for recent months to an earlier extract's older ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa

from ..database import Connection, literal, quoted
from .query import Fetched

_IDS_AT_ONCE = 1_000  # Oracle's limit.
# The database may be in another time zone, so the window's edge is drawn here, from rows on both sides of it.
_MARGIN = timedelta(days=2)
_ISO_DATE = "____-__-__%"

# Orders that have lost rows in the window, and those with older rows that have gained some.
_CROSSING = """
    SELECT id FROM (SELECT id, day FROM before WHERE NOT is_old EXCEPT ALL SELECT id, day FROM now WHERE NOT is_old)
    UNION
    SELECT id FROM (SELECT id, day FROM now WHERE NOT is_old EXCEPT ALL SELECT id, day FROM before WHERE NOT is_old)
    SEMI JOIN (FROM before WHERE is_old) USING (id)
    UNION
    SELECT id FROM before SEMI JOIN (SELECT unnest(?::TEXT[]) AS id) USING (id)"""
_VANISHED = """
    SELECT DISTINCT id, day FROM before SEMI JOIN crossing USING (id) ANTI JOIN again USING (id, day) WHERE is_old"""
# For each day with vanished rows, a few other orders of the nearest day on either side.
_WITNESSES = """
    SELECT v.day AS vanished_day, is_later, o.*
    FROM (SELECT DISTINCT day FROM vanished) v, unnest([false, true]) sides(is_later), (
        FROM (SELECT DISTINCT id, day FROM before ANTI JOIN crossing USING (id) WHERE is_old AND id IS NOT NULL)
        QUALIFY row_number() OVER (PARTITION BY day ORDER BY id) <= 9
    ) o
    WHERE o.day = v.day OR (o.day > v.day) = is_later
    QUALIFY rank() OVER (PARTITION BY v.day, is_later ORDER BY abs(o.day - v.day)) = 1"""
# A purge takes the oldest first. At its edge, only an order that had a single day, and keeps its supplier or
# its money, has moved.
_PURGED = """
    WITH sides AS (
        SELECT vanished_day AS day, is_later, avg(((id, day) IN (SELECT (id, day) FROM found))::INT) < 0.5 AS is_gone
        FROM witnesses GROUP BY ALL
    )
    FROM vanished
    WHERE day IN (SELECT day FROM sides WHERE is_later AND is_gone)
        OR (
            day NOT IN (SELECT day FROM sides WHERE NOT is_later AND NOT is_gone)
            AND id IN (
                SELECT id FROM before GROUP BY id HAVING min(day) < max(day)
                UNION SELECT id FROM now ANTI JOIN before USING (id, supplier) ANTI JOIN before USING (id, money)
            )
            AND NOT EXISTS (FROM again WHERE again.id = vanished.id AND again.day < vanished.day)
        )"""


@dataclass(frozen=True)
class Earlier:
    """The extract that gives the rows before a window."""

    file: Path
    since: date
    crossed: tuple[str, ...] = ()
    """The orders whose headers have crossed the window's edge. They may have no lines left to show it."""


@dataclass
class Window:
    local: Connection
    read: Callable[[sa.ColumnElement[bool]], Fetched]
    earlier: Earlier
    day: str
    """The column with the order's date."""
    key: str | None
    """The one with its id."""
    supplier: str | None
    money: str | None
    is_typed: bool
    """False for SQLite, where any column may hold anything."""
    parts: list[Fetched] = field(default_factory=list)
    crossed: tuple[str, ...] = ()

    def extracted(self) -> list[Fetched] | None:
        """Makes the view `extracted`, and returns what it is made of. None if the columns have changed."""
        day, schema = sa.column(self.day, sa.Date), pq.read_schema(self.earlier.file)
        is_undated = day.is_(None)
        if not self.is_typed:
            is_undated |= sa.cast(day, sa.String).not_like(_ISO_DATE)
        recent = self.read(sa.or_(day >= self.earlier.since - _MARGIN, is_undated))
        if list(recent.columns) != schema.names:
            return None
        self.local.execute(f"CREATE VIEW recent AS {as_text(recent.file)}")
        self.local.execute(f"CREATE VIEW earlier AS {_as_fetched(self.earlier.file, schema)}")
        older = self._followed(self.key, schema, recent) if self.key else "FROM earlier"
        self.local.execute(f"""
            CREATE VIEW extracted AS
            FROM recent WHERE NOT {self._is_old} UNION ALL FROM ({older}) WHERE {self._is_old}""")
        texts = {f.name for f in schema if pa.types.is_string(f.type) and self._has_values(f.name)}
        return [recent, *self.parts, Fetched(self.earlier.file, recent.columns, texts)]

    @property
    def _is_old(self) -> str:
        day = quoted(self.day)
        return f"coalesce({day} LIKE '{_ISO_DATE}' AND {day} < '{self.earlier.since}', false)"

    def _followed(self, key: str, schema: pa.Schema, recent: Fetched) -> str:
        """The older rows. One whose date has crossed the edge would count twice, or not at all.

        So an order that has changed in the window is read again whole. Its rows that have vanished were moved,
        unless their neighbours are gone too: then the database has purged them, and they stay.
        """
        own_day = f"try_cast(left({quoted(self.day)}, 10) AS DATE)"
        # Without a column for it, the supplier is taken to be the same, and the money another.
        supplier = f"coalesce({quoted(self.supplier)}, '')" if self.supplier else "''"
        money = f"coalesce({quoted(self.money)}, '')" if self.money else "NULL"
        is_integer = pa.types.is_integer(schema.field(key).type)

        def make(name: str, query: str, *parameters: object) -> None:
            self.local.execute(f"CREATE TABLE {name} AS {query}", parameters)

        def dated(rows: str) -> str:
            cells = f"{quoted(key)}, {own_day}, {self._is_old}, {supplier}, {money}"
            return f"FROM (SELECT {cells} FROM {rows}) dated(id, day, is_old, supplier, money)"

        def read_again(ids: str) -> str:
            is_early = sa.column(self.day, sa.Date) < self.earlier.since + _MARGIN
            batches = list(self._among(ids, key, is_integer))
            if batches and not is_integer and (key in recent.respelt or not self.is_typed):
                batches = [sa.true()]  # The database might not know these ids by our text.
            parts = [self.read(sa.and_(among, is_early)) for among in batches]
            self.parts += parts
            rows = " UNION ALL ".join(["FROM earlier WHERE false", *(as_text(part.file) for part in parts)])
            return f"FROM ({rows}) WHERE {quoted(key)} IN (SELECT id FROM {ids})"

        make("before", dated("earlier"))
        make("now", dated("recent"))
        make("crossing", _CROSSING, self.earlier.crossed)
        self.crossed = self._ids("crossing")
        again = read_again("crossing")
        make("again", dated(f"({again})"))
        make("vanished", _VANISHED)
        make("witnesses", _WITNESSES)
        make("found", dated(f"({read_again('witnesses')})"))
        make("purged", _PURGED)
        return f"""
            {again} UNION ALL FROM earlier
            WHERE ({quoted(key)} IN (FROM crossing WHERE id IS NOT NULL)) IS NOT true
                OR ({quoted(key)}, {own_day}) IN (SELECT (id, day) FROM purged)"""

    def _ids(self, table: str) -> tuple[str, ...]:
        rows = self.local.sql(f"SELECT DISTINCT id FROM {table} WHERE id IS NOT NULL").fetchall()
        return tuple(text for (text,) in rows)

    def _among(self, table: str, key: str, is_integer: bool) -> Iterator[sa.ColumnElement[bool]]:
        ids = [int(text) if is_integer else text.rstrip(" ") for text in self._ids(table)]
        # A cast would keep the database from using its index. It drops the padding of CHAR in some, but not all.
        trimmed = sa.func.rtrim(sa.cast(sa.column(key), sa.String(255)))
        column = sa.column(key, sa.BigInteger) if is_integer else trimmed
        for start in range(0, len(ids), _IDS_AT_ONCE):
            yield column.in_(ids[start : start + _IDS_AT_ONCE])

    def _has_values(self, name: str) -> bool:
        return bool(self.local.sql(f"FROM earlier WHERE {quoted(name)} IS NOT NULL LIMIT 1").fetchall())


def _as_fetched(file: Path, schema: pa.Schema) -> str:
    """An extract, with its numbers spelt as `fetch` spells them."""
    cells = (
        rf"regexp_replace(rtrim(rtrim({name}, '0'), '.'), '\.\d{{3}}$', '\00') AS {name}"
        if pa.types.is_decimal(column.type) and column.type.scale
        else name
        for column in schema
        for name in [quoted(column.name)]
    )
    return f"SELECT {', '.join(cells)} FROM ({as_text(file)})"


def as_text(file: Path) -> str:
    return f"SELECT COLUMNS(*)::VARCHAR FROM read_parquet({literal(str(file))})"
