"""A finding is data: a kind, a subject, a period and figures. It is worded when it is shown."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import polars as pl

from .month import Month
from .step import Read
from .tables.columns import UNKNOWN

SURE, LIKELY, POSSIBLE = 0.9, 0.6, 0.25
"""Confidences, for findings that have no probability of their own."""
FIRST_FINDINGS = 3
"""So many lead the list, each of another kind."""


@dataclass(frozen=True)
class Kind:
    name: str
    means: str
    """What a finding's amount is, as a phrase: "Paid above the reference price this month"."""
    action: str
    """What to do next, as a template."""
    orders: str
    """A query for the orders behind the findings `f` of this kind; see `orders_where`."""
    is_event: bool = False
    """It happens in one month. Another month's is another finding."""
    for_marketplace: bool = False
    """It matters to whoever runs a marketplace. For a buyer it comes after the rest."""
    for_buyer: bool = False
    """The reverse."""
    is_of_supplier: bool = False
    """A supplier has one at most, which stays the same finding whichever company it names."""
    internal_action: str = ""
    """What to do instead, if the supplier is part of the user's own organisation."""


@dataclass(frozen=True)
class Finding:
    """Its templates are for `Wording` to fill in from the figures, `amount`, `company_id` and `supplier_id`."""

    kind: Kind
    template: str
    """What happened."""
    amount: Decimal | float | None
    figures: Mapping[str, Any] = field(default_factory=dict)
    company_id: str | None = None
    supplier_id: str | None = None
    about: tuple[str, ...] = ()
    """What else tells it from others of its kind. Never a month or an amount."""
    part: str = ""
    """What tells it from others about the same in one month. The id without a part or a month dismisses them all."""
    first_month: Month | None = None
    """Where its period begins, if before the month in which it is found."""
    why: str = ""
    """The cause, as far as the orders show it."""
    confidence: float = LIKELY
    """A grade from 0 to 1 of how surely it is what it seems, and not chance or a quirk of the data."""
    at_stake: Decimal | float | None = None
    """The money that acting on it could move in a year, if that is not its amount."""
    stories: Sequence[tuple[str, ...]] = ()
    """Of findings that share one of these, the first is listed and the rest are part of it."""
    is_echo: bool = False
    """Another finding tells its story better, whatever money either has at stake."""


def finding_id(kind: str, subject: tuple[str, ...]) -> str:
    """Users keep these in `dismissed`, so the recipe is fixed."""
    return f"{kind}-{hashlib.sha256(chr(0x1F).join(subject).encode()).hexdigest()[:10]}"


@dataclass(frozen=True)
class Finder:
    """Turns what one table holds into findings. `find` gets its rows, the month, and each of `also` by name."""

    read: Read
    find: Callable[..., Iterator[Finding]]
    kinds: Sequence[Kind]
    also: Mapping[str, Read] = field(default_factory=dict)
    is_largest_first: bool = False
    """Its findings come by falling amount, so none is asked for after a trivial one."""


def largest_first(rows: pl.DataFrame, amount: str | pl.Expr) -> Iterator[dict[str, Any]]:
    """The rows with some `amount`, which each gets under that name. Unknown entities are left out."""
    if rows.is_empty():
        return iter(())
    ids = [name for name in rows.columns if name.endswith("_id")]
    known = rows.filter(pl.col(name).ne_missing(UNKNOWN) for name in ids) if ids else rows
    ranked = known.with_columns(amount=amount).filter(pl.col("amount") > 0)
    ties = ranked.select(pl.col(pl.String)).columns
    return ranked.sort("amount", *ties, descending=[True, *(False for _ in ties)]).iter_rows(named=True)


def unknown_as_null(rows: pl.DataFrame, *ids: str) -> pl.DataFrame:
    """For findings that are worth knowing even where the export does not say who paid or who was paid."""
    return rows.with_columns(pl.col(ids).replace(UNKNOWN, None))


def figures(row: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: row[name] for name in names}


OF_ITS_KIND = "$findings"
"""Stands for the findings of a kind, in the query for their orders."""
IN_PERIOD = "o.month BETWEEN f.first_month AND f.month"


def orders_where(
    condition: str,
    table: str = "(FROM core.orders WHERE is_spend)",
    role: str = "'subject'",
    period: str = IN_PERIOD,
) -> str:
    """The orders `o` in a finding's period that meet `condition`. `table` needs month, source and order_id."""
    return _behind(f"NULL, {role}", table, f"{condition} AND {period}")


def lines_where(
    condition: str, role: str = "'subject'", period: str = IN_PERIOD, table: str = "features.lines"
) -> str:
    """The same for lines `o`."""
    return _behind(f"o.line_number, {role}", table, f"{condition} AND {period}")


def _behind(columns: str, table: str, condition: str) -> str:
    selected = f"f.month, f.finding_id, o.source, o.order_id, {columns}"
    return f"SELECT {selected} FROM {OF_ITS_KIND} f JOIN {table} o ON {condition}"
