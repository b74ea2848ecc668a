"""Finds the tables that a query reads, with DuckDB's parser."""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from .database import connect


def tables_in(query: str) -> set[str]:
    """Each `schema.table` that a SELECT names, in lower case. Text that does not parse names none."""
    # Not get_table_names: it binds the query, and so fails on USING when the tables do not exist.
    with closing(connect()) as connection:
        [(tree,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    names = set()
    for node in nodes(json.loads(tree)):
        if node.get("type") == "BASE_TABLE":
            names.add(f"{node['schema_name']}.{node['table_name']}".lower())
        elif node.get("type") == "TABLE_FUNCTION":
            names.update(_passed_to(node["function"]))
    return names


def _passed_to(function: Any) -> Iterator[str]:
    """Tables given as arguments: `query_table('core.orders')`, `query('FROM …')`, `histogram(core.orders, …)`."""
    for node in nodes(function):
        if node.get("type") == "COLUMN_REF":
            yield ".".join(node["column_names"]).lower()
        elif node.get("type") == "VALUE_CONSTANT":
            for text in (value for part in nodes(node) for value in part.values() if isinstance(value, str)):
                if "." in text:
                    yield from tables_in(text) or tables_in(f"FROM {text}")


def nodes(tree: Any) -> Iterator[dict[str, Any]]:
    """Every object in the JSON of a parsed query, parents first."""
    if isinstance(tree, dict):
        yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes(child)
