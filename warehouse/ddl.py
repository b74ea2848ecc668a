"""Tables, comments and `latest` views, from declarations."""

from collections.abc import Iterable, Iterator

import duckdb

from ..schemas.errors import SettingsError
from ..schemas.finding import OF_ITS_KIND, Finder
from ..schemas.month import Month
from ..schemas.table import Table
from ..schemas.tables.core import ENTITY_TABLES, ITEMS
from ..schemas.tables.findings import FINDING_ORDERS, FINDINGS
from .database import Connection, literal, quoted

_NAMED = {table.name: table for table in (*ENTITY_TABLES.values(), ITEMS)}
_ANY_ENTITY = " UNION ALL ".join(
    f"SELECT '{entity}' AS entity, {entity}_id AS entity_id, name FROM {table.name}"
    for entity, table in ENTITY_TABLES.items()
)


def declare(connection: Connection, *tables: Table) -> None:
    """Creates `tables`, or reshapes them and keeps their rows. pandera checks keys: indexes bloat files.

    A column whose name or type is new starts empty: the ledger has its table computed again.
    """
    query = """
        SELECT schema_name || '.' || table_name, list((column_name, data_type) ORDER BY column_index)
        FROM duckdb_columns() GROUP BY ALL"""
    stored = dict(connection.sql(query).fetchall()) if tables else {}
    for table in tables:
        wanted = [(column.name, column.type.sql) for column in table.columns]
        if (present := stored.get(table.name, [])) != wanted:
            connection.execute(";".join(_reshaping(table, [c[0] for c in wanted if c in present])))
        connection.execute(";".join(_comments(table)))


def _reshaping(table: Table, kept: list[str]) -> Iterator[str]:
    schema, name = table.name.split(".")
    columns = ", ".join(f"{quoted(column.name)} {column.type.sql}" for column in table.columns)
    yield f"CREATE SCHEMA IF NOT EXISTS {schema}"
    if not kept:
        yield f"CREATE OR REPLACE TABLE {table.name} ({columns})"
        return
    yield f"CREATE TABLE {schema}._reshaped ({columns})"
    yield f"INSERT INTO {schema}._reshaped BY NAME SELECT {', '.join(map(quoted, kept))} FROM {table.name}"
    yield f"DROP TABLE {table.name}"
    yield f"ALTER TABLE {schema}._reshaped RENAME TO {name}"


def _comments(table: Table, kind: str = "TABLE") -> Iterator[str]:
    yield f"COMMENT ON {kind} {table.name} IS {literal(table.grain)}"
    for column in table.columns:
        yield f"COMMENT ON COLUMN {table.name}.{quoted(column.name)} IS {literal(column.comment)}"


def declare_finding_orders(connection: Connection, finders: Iterable[Finder]) -> None:
    """Without a WITH clause, which DuckDB's 1.x clients cannot read in a stored view."""
    kinds = [
        kind.orders.replace(OF_ITS_KIND, f"(FROM {FINDINGS.name} WHERE kind = {literal(kind.name)})")
        for finder in finders
        for kind in finder.kinds
    ]
    declare_view(connection, FINDING_ORDERS, " UNION ALL ".join(kinds))


def declare_view(connection: Connection, table: Table, query: str) -> None:
    """`query` gives the columns of `table`, in their order."""
    columns = ", ".join(f"{quoted(c.name)}::{c.type.sql} AS {quoted(c.name)}" for c in table.columns)
    names = ", ".join(map(quoted, table.column_names))
    try:
        connection.execute(
            f"CREATE OR REPLACE VIEW {table.name} AS SELECT {columns} FROM ({query}) v({names})"
        )
    except duckdb.ProgrammingError as error:
        raise SettingsError(f"A query behind {table.name} is wrong: {error}") from error
    connection.execute(";".join(_comments(table, "VIEW")))


def declare_latest(
    connection: Connection, tables: Iterable[Table], month: Month | None, *, keep_unknown: bool = False
) -> None:
    """A view of each table for `month`, with a name beside each id."""
    if not keep_unknown:
        connection.execute("DROP SCHEMA IF EXISTS latest CASCADE")
    connection.execute("CREATE SCHEMA IF NOT EXISTS latest")
    newest = f"t.month = DATE '{month.first_day}'" if month else "false"
    for table in tables:
        view = f"latest.{table.name.split('.')[1]}"
        connection.execute(f"CREATE OR REPLACE VIEW {view} AS {with_names(table)} WHERE {newest}")
        connection.execute(
            f"COMMENT ON VIEW {view} IS {literal(f'{table.name}, newest month. {table.grain}')}"
        )


def with_names(table: Table) -> str:
    """A query for `table`, as `t`, with a name beside each id."""
    columns, joins = [], []
    for column in table.columns:
        columns.append(f"t.{quoted(column.name)}")
        alias = column.name.removesuffix("_id") + "_name"
        if alias in table.column_names:
            continue
        if column.refers_to:
            named = _NAMED[column.refers_to]
            joins.append(f"LEFT JOIN {named.name} {alias} ON {alias}.{named.key[0]} = t.{column.name}")
        elif column.name == "entity_id" and "entity" in table.column_names:
            on = f"{alias}.entity = t.entity AND {alias}.entity_id = t.entity_id"
            joins.append(f"LEFT JOIN ({_ANY_ENTITY}) {alias} ON {on}")
        else:
            continue
        columns.append(f"{alias}.name AS {alias}")
    return f"SELECT {', '.join(columns)} FROM {table.name} t {' '.join(joins)}"
