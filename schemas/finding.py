"""A finding is data: a kind, a subject, a period and figures. It is worded when it is shown."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import polars as pl

from .month import Month
from .step import Read
from .tables.columns import UNKNOWN


@dataclass(frozen=True)
class Finding:
    kind: str
    template: str
    """The sentence, for `Wording` to fill in from the figures, `amount`, `company_id` and `supplier_id`."""
    amount: Decimal | float | None
    figures: Mapping[str, Any] = field(default_factory=dict)
    company_id: str | None = None
    supplier_id: str | None = None
    about: tuple[str, ...] = ()
    """What else tells it from others of its kind. Never a month or an amount."""
    first_month: Month | None = None
    """Where its period begins, if before the month in which it is found."""
    is_event: bool = False
    """It happened in this month. Another month's is another finding."""


def finding_id(kind: str, subject: tuple[str, ...]) -> str:
    """Users keep these in `dismissed`, so the recipe is fixed."""
    return f"{kind}-{hashlib.sha256(chr(0x1F).join(subject).encode()).hexdigest()[:10]}"


@dataclass(frozen=True)
class Finder:
    """Turns what one table holds into findings."""

    read: Read
    find: Callable[[pl.DataFrame, Month], Iterator[Finding]]
    orders: Mapping[str, str]
    """For each kind, a query for the orders behind the findings `f` of that kind; see `orders_where`."""


def largest_first(rows: pl.DataFrame, amount: str | pl.Expr) -> list[dict[str, Any]]:
    """The rows with some `amount`, which each gets under that name. Unknown entities are left out."""
    ids = [name for name in rows.columns if name.endswith("_id")]
    known = rows.filter(pl.col(name).ne_missing(UNKNOWN) for name in ids) if ids else rows
    ranked = known.with_columns(amount=amount).filter(pl.col("amount") > 0)
    return ranked.sort(pl.col(pl.String)).sort("amount", descending=True, maintain_order=True).to_dicts()


def figures(row: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: row[name] for name in names}


IN_PERIOD = "o.month BETWEEN f.first_month AND f.month"


def orders_where(
    condition: str,
    table: str = "(FROM core.orders WHERE is_spend)",
    role: str = "'subject'",
    period: str = IN_PERIOD,
) -> str:
    """The orders `o` in a finding's period that meet `condition`. `table` needs month, source and order_id."""
    return _behind(f"NULL, {role}", table, f"{condition} AND {period}")


def lines_where(condition: str, role: str = "'subject'", period: str = IN_PERIOD) -> str:
    """The same for lines `o`."""
    return _behind(f"o.line_number, {role}", "features.lines", f"{condition} AND {period}")


def _behind(columns: str, table: str, condition: str) -> str:
    return (
        f"SELECT f.month, f.finding_id, o.source, o.order_id, {columns} FROM f JOIN {table} o ON {condition}"
    )
