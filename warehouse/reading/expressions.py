"""The user's SQL expressions over a file's columns. DuckDB parses and runs them, with no access to anything else."""

import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Any

import duckdb
import polars as pl

from ...schemas.errors import ExportError, SettingsError
from ..database import connect
from ..sql_tables import nodes

ROW_NUMBER = "row_number"


@dataclass(frozen=True)
class Formula:
    sql: str
    query: str
    """A SELECT in which `number("Debit")` has become the column `number_name("Debit")`."""
    texts: tuple[str, ...]
    numbers: tuple[str, ...]

    @property
    def headers(self) -> tuple[str, ...]:
        return tuple(header for header in dict.fromkeys((*self.texts, *self.numbers)) if header != ROW_NUMBER)


def number_name(header: str) -> str:
    return f"number({header})"


@cache
def parse(sql: str) -> Formula:
    with closing(connect()) as connection:
        [(serialised,)] = connection.execute(
            "SELECT json_serialize_sql(?::VARCHAR)", [f"SELECT {sql}"]
        ).fetchall()
        tree = json.loads(serialised)
        if tree["error"]:
            raise SettingsError(f"The expression {sql} is not valid SQL: {tree['error_message']}.")
        [select, *more] = [statement["node"] for statement in tree["statements"]]
        is_plain = (
            not more and len(select.get("select_list", ())) == 1 and select["from_table"]["type"] == "EMPTY"
        )
        if not is_plain or any(node.get("class") in ("SUBQUERY", "STAR") for node in nodes(select)):
            raise SettingsError(f"{sql} must be one expression over the file's columns, without a subquery.")
        numbers = [
            _as_column(call, sql) for call in list(nodes(select)) if call.get("function_name") == "number"
        ]
        columns = [node["column_names"][-1] for node in nodes(select) if node.get("class") == "COLUMN_REF"]
        [(query,)] = connection.execute("SELECT json_deserialize_sql(?::JSON)", [json.dumps(tree)]).fetchall()
    texts = [name for name in dict.fromkeys(columns) if name not in map(number_name, numbers)]
    return Formula(sql, query, tuple(texts), tuple(dict.fromkeys(numbers)))


def evaluate(formula: Formula, columns: Mapping[str, pl.Series], cast: str) -> pl.Series:
    """A value for each row. `columns` has the formula's texts, its numbers by `number_name`, and ROW_NUMBER."""
    # DuckDB does not tell `Debit` from `debit`.
    inputs = pl.DataFrame({name.lower(): values for name, values in columns.items()})
    query = f"""
        SELECT {cast.format("value")} FROM (
            {formula.query}, {ROW_NUMBER} FROM cells
        ) computed(value, position) ORDER BY position"""
    with closing(connect()) as connection:
        connection.register("cells", inputs).execute("SET enable_external_access = false")
        try:
            return connection.sql(query).pl().to_series()
        except duckdb.Error as error:
            hint = ' Columns are text unless written as number("Header").' * isinstance(
                error, duckdb.BinderException
            )
            raise ExportError(
                f"the expression {formula.sql} fails: {str(error).splitlines()[0]}{hint}"
            ) from error


def _as_column(call: dict[str, Any], sql: str) -> str:
    """Turns a call of number() into a reference to the parsed column, and returns that column's header."""
    arguments = [node for node in nodes(call) if "class" in node][1:]
    if [node["class"] for node in arguments] != ["COLUMN_REF"]:
        raise SettingsError(f'In {sql}, number() must be given one column, as in number("Debit").')
    header = arguments[0]["column_names"][-1]
    call.clear()
    call.update(arguments[0], column_names=[number_name(header)])
    return header
