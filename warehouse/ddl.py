"""Tables, comments and `latest` views, from declarations."""

from collections.abc import Iterable, Iterator

from ..schemas.month import Month
from ..schemas.table import Table
from ..schemas.tables.core import ITEMS, PLAYERS
from .database import Connection, literal, quoted

_NAMED = {table.name: table for table in (*PLAYERS.values(), ITEMS)}
_ANY_PLAYER = " UNION ALL ".join(
    f"SELECT '{entity}' AS entity, {entity}_id AS entity_id, name FROM {table.name}"
    for entity, table in PLAYERS.items()
)


def declare(connection: Connection, *tables: Table) -> None:
    """Creates `tables`, or reshapes them and keeps their rows. pandera checks keys: indexes bloat files."""
    query = "SELECT schema_name || '.' || table_name, column_name, data_type FROM duckdb_columns()"
    stored = set(connection.sql(query).fetchall()) if tables else set()
    for table in tables:
        kept = ", ".join(quoted(c.name) for c in table.columns if (table.name, c.name, c.type.sql) in stored)
        rows = connection.sql(f"SELECT {kept} FROM {table.name}").pl() if kept else None
        connection.execute(";".join(_creation(table)))
        if rows is not None:
            connection.register("kept", rows).execute(f"INSERT INTO {table.name} BY NAME FROM kept")
            connection.unregister("kept")


def _creation(table: Table) -> Iterator[str]:
    columns = ", ".join(f"{quoted(column.name)} {column.type.sql}" for column in table.columns)
    yield f"CREATE SCHEMA IF NOT EXISTS {table.name.split('.')[0]}"
    yield f"CREATE OR REPLACE TABLE {table.name} ({columns})"
    yield f"COMMENT ON TABLE {table.name} IS {literal(table.grain)}"
    for column in table.columns:
        yield f"COMMENT ON COLUMN {table.name}.{quoted(column.name)} IS {literal(column.comment)}"


def declare_latest(connection: Connection, tables: Iterable[Table], month: Month | None) -> None:
    """A view of each table for `month`, with a name beside each id."""
    connection.execute("DROP SCHEMA IF EXISTS latest CASCADE; CREATE SCHEMA latest")
    newest = f"t.month = DATE '{month.first_day}'" if month else "false"
    for table in tables:
        view = f"latest.{table.name.split('.')[1]}"
        connection.execute(f"CREATE VIEW {view} AS {with_names(table)} WHERE {newest}")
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
            joins.append(f"LEFT JOIN ({_ANY_PLAYER}) {alias} ON {on}")
        else:
            continue
        columns.append(f"{alias}.name AS {alias}")
    return f"SELECT {', '.join(columns)} FROM {table.name} t {' '.join(joins)}"
