"""What every page of the explorer is made of."""

from dataclasses import dataclass, field
from typing import Any

from .grid import Tabulation

AMOUNT = ",.2f"
"""The format of money in the explorer's own tables, where the parts must be seen to add up."""


@dataclass(frozen=True)
class Page:
    template: str
    title: str
    values: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, Tabulation] = field(default_factory=dict)
    """By the key under which addresses sort, page and download each."""
