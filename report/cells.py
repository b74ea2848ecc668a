"""A value as people read it."""

from datetime import date
from decimal import Decimal
from typing import Any


def shown(value: Any, column: str = "") -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float() | Decimal():
            return f"{value:,.2f}"
        case date():
            return f"{value:%Y-%m}" if column.endswith("month") else f"{value:%Y-%m-%d}"
        case _:
            return str(value)
