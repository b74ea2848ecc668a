"""Phrases that messages, findings and the report share."""

from collections.abc import Sequence
from decimal import Decimal

_WHOLE_FROM = 100


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def in_money(amount: Decimal | float, currency: str) -> str:
    """Whole units, except for small amounts such as prices."""
    return f"{currency} {amount:,.{0 if abs(amount) >= _WHOLE_FROM else 2}f}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 3 more`."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
