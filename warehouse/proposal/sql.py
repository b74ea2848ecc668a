"""The pieces of the expressions that a proposal writes."""

from collections.abc import Iterable


def column(header: str) -> str:
    return '"' + header.replace('"', '""') + '"'


def number(header: str) -> str:
    return f"number({column(header)})"


def among(values: Iterable[str]) -> str:
    return "IN (" + ", ".join("'" + value.replace("'", "''") + "'" for value in sorted(values)) + ")"
