"""Phrases that messages, findings and the report share."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from string import Formatter
from typing import Any

_WHOLE_FROM = 100


def plural(noun: str) -> str:
    return re.sub(r"(?<![aeou])y$", "ie", noun) + "s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else plural(noun)}"


def in_money(amount: Decimal | float, currency: str) -> str:
    """Whole units, except for small amounts such as prices, the smallest of which differ by less than a cent."""
    has_fraction = abs(amount) < 1 and round(amount, 2) != round(amount, 4)
    return f"{currency} {amount:,.{0 if abs(amount) >= _WHOLE_FROM else 4 if has_fraction else 2}f}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 3 more`."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def percent(share: float) -> str:
    """Never 0% for something, or 100% for less than all."""
    rounded = f"{share:,.0%}"
    if 0 < share < 1:
        return {"0%": "<1%", "100%": ">99%"}.get(rounded, rounded)
    return rounded


def how_sure(confidence: float) -> str:
    return "sure" if confidence >= 0.8 else "likely" if confidence >= 0.5 else "possible"


class Wording:
    """Fills in a template, whose fields are plain names. Beside Python's own formats there are:

    | Format | The value is | Shown as |
    |---|---|---|
    | `money`, `change` | an amount | DKK 1,200 and +DKK 1,200 |
    | `price` | an `amount` with its own `currency` | USD 0.0425 |
    | `percent`, `growth` | a share | 12% and +12% |
    | `sureness` | a confidence | likely |
    | `count:company` | a number | 3 companies |
    | `buyer`, `company`, `supplier`, `item` | an id | its name |
    """

    def __init__(
        self, currency: str, name: Callable[[str, str], str] = lambda entity, own_id: own_id
    ) -> None:
        self._currency, self._name = currency, name

    def format(self, template: str, /, **values: Any) -> str:
        parts = Formatter().parse(template)
        return "".join(
            [
                text if name is None else text + self.format_field(values[name], spec or "")
                for text, name, spec, _ in parts
            ]
        )

    def format_field(self, value: Any, format_spec: str) -> str:
        match format_spec.split(":"):
            case ["money"]:
                return in_money(Decimal(str(value)), self._currency)
            case ["change"]:
                amount = Decimal(str(value))
                return ("−" if amount < 0 else "+") + in_money(abs(amount), self._currency)
            case ["price"]:
                amount = Decimal(str(value["amount"]))
                return f"{value['currency']} {amount:,.{2 if amount >= 1 else 4}f}"
            case ["percent"]:
                return percent(value)
            case ["growth"]:
                return ("−" if value < 0 else "+" if value else "") + percent(abs(value))
            case ["sureness"]:
                return how_sure(value)
            case ["count", noun]:
                return counted(value, noun)
            case ["buyer" | "company" | "supplier" | "item" as entity]:
                return self._name(entity, value)
            case _:
                return format(value, format_spec)
