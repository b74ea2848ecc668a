"""A proposal as the text of spendtide.toml."""

import json
import re
import textwrap
from collections.abc import Iterator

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
    yield "# day_first = true  # settles dates such as 01/02/2024, where a file does not"
    yield '# decimal = ","  # settles numbers such as 1,299, where a file does not'
    for group in system.groups:
        yield from _export(f"sources.{system.name}.{group.role}", group)


def _export(table: str, group: Group) -> Iterator[str]:
    yield f"\n# {_ROLES.get(group.role, f'A master file of {group.role}.')}"
    yield f"[{table}]"
    yield f"files = {_one_or_more([f'inbox/{pattern}' for pattern in group.patterns])}"
    yield f"\n[{table}.columns]"
    for field, headers in group.columns.items():
        yield f"{field} = {_one_or_more(headers)}"
    for note in group.notes:
        yield from (f"# {line}" for line in textwrap.wrap(re.sub(_CONTROL, " ", note), _WIDTH))
    if group.role in _ROLES and not group.has("order_id"):
        offers = group.unmapped(f"{LIKE_DOCUMENT}|^id$", "order_id")
        yield "# Each row counts as an order. Map an id only if no other order, in any file, can have it."
        yield from (f"# order_id = {_quoted(header)}" for header in offers)


def _one_or_more(texts: list[str]) -> str:
    return _quoted(texts[0]) if len(texts) == 1 else f"[{', '.join(map(_quoted, texts))}]"


def _quoted(text: str) -> str:
    """A JSON string is a TOML string, but for the one control character that JSON leaves bare."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
