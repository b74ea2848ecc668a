"""What a finding is, and what finders are given to word one."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import polars as pl

from ....schemas.month import Month
from ....schemas.step import Read
from ....schemas.tables.columns import UNKNOWN
from ....schemas.wording import in_money


@dataclass(frozen=True)
class Finding:
    kind: str
    sentence: str
    amount: Decimal | float | None
    company_id: str | None = None
    supplier_id: str | None = None
    about: tuple[str, ...] = ()
    """What else tells it from others of its kind. Never a month or an amount."""

    @property
    def id(self) -> str:
        subject = "\x1f".join((self.company_id or "", self.supplier_id or "", *self.about))
        return f"{self.kind}-{hashlib.sha256(subject.encode()).hexdigest()[:10]}"


@dataclass(frozen=True)
class Context:
    month: Month
    currency: str
    names: dict[str, dict[str, str]]
    """By entity, and then by id."""
    enough: int
    """How many findings of a kind can matter."""

    def name(self, entity: str, entity_id: str) -> str:
        return self.names[entity].get(entity_id, entity_id)

    def players(self, row: dict[str, Any]) -> tuple[str, str]:
        """The names of a row's company and supplier; blank where it has no such column."""
        return self.name("company", row.get("company_id", "")), self.name(
            "supplier", row.get("supplier_id", "")
        )

    def money(self, amount: Decimal | float) -> str:
        return in_money(amount, self.currency)

    def largest(self, rows: pl.DataFrame, amount: str | pl.Expr) -> list[dict[str, Any]]:
        """The rows with most `amount`, which each gets under that name. Unknown players are left out."""
        ids = [name for name in rows.columns if name.endswith("_id")]
        known = rows.filter(pl.col(name).ne_missing(UNKNOWN) for name in ids) if ids else rows
        ranked = known.with_columns(amount=amount).filter(pl.col("amount") > 0)
        in_order = ranked.sort(pl.col(pl.String)).sort("amount", descending=True, maintain_order=True)
        return in_order.head(self.enough).to_dicts()


@dataclass(frozen=True)
class Finder:
    """Words what one table holds."""

    read: Read
    find: Callable[[pl.DataFrame, Context], Iterator[Finding]]
