"""A proposal as the text of spendtide.toml."""

import re
import textwrap
from collections.abc import Iterator

import tomlkit

from ..reading.mapping import MONEY
from .groups import Group
from .systems import System
from .vocabulary import LIKE_DOCUMENT

_WIDTH = 100
_CONTROL = r"[\x00-\x1f\x7f]"
_ROLES = {"orders": "One row for each order or payment.", "lines": "One row for each line of an order."}


def settings_text(currency: str, systems: list[System]) -> str:
    lines = [
        "# Proposed by `spendtide init`. Check each column, then run `spendtide run`.",
        '# Of a list of headers, the first that a file has is read; a last "" allows none.',
        f"currency = {_quoted(currency)}",
        '# timezone = "Europe/Copenhagen"  # UTC by default',
    ]
    for system in systems:
        lines += _source(system)
    return "\n".join(lines) + "\n"


def _source(system: System) -> Iterator[str]:
    yield f"\n[sources.{system.name}]"
    yield f'channel = "{system.channel}"  # "outside" is for a system that also sees other trade'
    if system.currency:
        yield f"currency = {_quoted(system.currency)}"
    if system.spend_statuses is not None:
        yield f"spend_statuses = {_quoted(system.spend_statuses)}  # `ingest` asks about any other uncommon value"
    if system.off_contract_values:
        yield f"off_contract_values = {_quoted(system.off_contract_values)}"
    day_first = system.day_first
    setting = "# day_first = true" if day_first is None else f"day_first = {day_first}".lower()
    yield f"{setting}  # settles dates such as 01/02/2024, where a file does not"
    yield '# decimal = ","  # settles numbers such as 1,299, where a file does not'
    for group in system.groups:
        yield from _export(f"sources.{system.name}.{group.role}", group)


def _export(table: str, group: Group) -> Iterator[str]:
    yield f"\n# {_ROLES.get(group.role, f'A master file of {group.role}.')}"
    yield f"[{table}]"
    yield f"files = {_one_or_more([f'inbox/{pattern}' for pattern in group.patterns])}"
    if group.fill_down:
        yield f"fill_down = {_quoted(group.fill_down)}"
    yield f"\n[{table}.columns]"
    yield from _columns(group)
    for note in group.notes:
        yield from _comment(note)
    if group.role in _ROLES and not group.has("order_id"):
        offers = group.unmapped(f"{LIKE_DOCUMENT}|^id$", "order_id")
        yield "# Each row counts as an order. Map an id only if no other order, in any file, can have it."
        yield from (f"# order_id = {_quoted(header)}" for header in offers)
    if group.not_spend or group.questions:
        yield f"\n[{table}.not_spend]"
        yield from (f"{_key(reason)} = {_sql(test)}" for reason, test in group.not_spend.items())
        yield from (f"# {reason} = {_sql(test)}" for reason, test in group.offers.items())
    if group.dimensions:
        yield f"\n[{table}.dimensions]"
        yield from (f"{name} = {_one_or_more(headers)}" for name, headers in group.dimensions.items())


def _columns(group: Group) -> Iterator[str]:
    """While there is a question the money is commented out, so that nothing loads on a guess."""
    by_position = not group.files[0].sample.headers
    values = {
        field: headers[0].removeprefix("column ") if by_position else _one_or_more(headers)
        for field, headers in group.columns.items()
    }
    values |= {field: f"{{ sql = {_sql(sql)} }}" for field, sql in group.expressions.items()}
    held = [field for field in MONEY if field in values and group.questions]
    yield from (f"{field} = {value}" for field, value in values.items() if field not in held)
    if not group.questions:
        return
    for question in group.questions:
        yield from _comment(f"TO SETTLE: {question}")
    yield "# Then correct these lines, and take the # off them:"
    if "order_date" not in values and "order_id" not in values:
        yield '# order_date = "?"'
    yield from (f"# {field} = {values[field]}" for field in held)
    if not group.files[0].is_priced:
        yield f'# {"total" if group.role == "orders" else "amount"} = "?"'
    yield "# The columns, with samples:"
    for cells in group.files[0].sample.cells:
        samples = cells.drop_nulls().unique(maintain_order=True).head(3).str.head(30)
        name = cells.name.removeprefix("column ") if by_position else _quoted(cells.name)
        yield re.sub(_CONTROL, " ", f"#   {name}: {' | '.join(samples)}")


def _comment(text: str) -> Iterator[str]:
    return (f"# {line}" for line in textwrap.wrap(re.sub(_CONTROL, " ", text), _WIDTH))


def _key(name: str) -> str:
    return name if name.isidentifier() else _quoted(name)


def _sql(text: str) -> str:
    """A literal string where it can be one, as SQL is full of quotes."""
    if re.search(_CONTROL, text) or "'''" in text:
        return _quoted(text)
    return f"'''{text}'''" if "'" in text else f"'{text}'"


def _one_or_more(texts: list[str]) -> str:
    return _quoted(texts[0] if len(texts) == 1 else texts)


def _quoted(value: str | list[str]) -> str:
    return tomlkit.item(value).as_string()
