"""The pieces of the expressions that a proposal writes."""

from collections.abc import Iterable

from ..database import literal, quoted


def number(header: str) -> str:
    return f"number({quoted(header)})"


def among(values: Iterable[str]) -> str:
    return f"IN ({', '.join(map(literal, sorted(values)))})"
