"""A listing as a table that sorts, pages, links and downloads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import polars as pl

from ...schemas.month import Month
from ...schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from ...schemas.view import Listing
from ..resolved import cell_text, column_style
from ..results import MonthResults
from .address import Address, address
from .periods import subject_address

PAGE_ROWS = 50
_SLICED = ("company", "supplier", "buyer", "item", "segment")

Row = dict[str, Any]


@dataclass(frozen=True)
class Tabulation:
    listing: Listing
    adds_up: Sequence[str] = ()
    """The headings that get a total."""
    link: Callable[[Row], Address] | None = None
    """Where a row's first cell leads. Other cells lead to what their heading names."""
    is_optional: bool = False
    """It is left out if it is empty."""


@dataclass(frozen=True)
class Cell:
    text: str
    link: Address | None = None


@dataclass(frozen=True)
class Heading:
    text: str
    style: str
    order: str | None
    link: Address


@dataclass(frozen=True)
class Grid:
    key: str
    title: str
    headings: list[Heading]
    rows: list[list[Cell]]
    footers: list[list[Cell]]
    position: str
    turns: dict[str, Address]
    download: Address


def sorted_rows(key: str, listing: Listing, results: MonthResults, at: Address) -> pl.DataFrame:
    rows = results.sql(listing.query)
    order = at.get(f"sort.{key}")
    if (heading := order.removeprefix("-")) not in rows.columns:
        return rows
    column = pl.col(heading)
    match rows.schema[heading]:
        case pl.String:
            column = column.str.to_lowercase()
        case pl.Struct():
            column = column.struct.field("amount")
    return rows.sort(column, descending=order != heading, nulls_last=True, maintain_order=True)


def grid(key: str, table: Tabulation, results: MonthResults, at: Address) -> Grid | None:
    """None if there are no rows. Without a page in the address, it shows the listing's first few."""
    listing = table.listing
    if (rows := sorted_rows(key, listing, results, at)).is_empty():
        return None
    asked, pages = at.get(f"page.{key}"), -(-rows.height // PAGE_ROWS)
    page = min(int(asked[:9]), pages) if asked.isdecimal() else 0
    start = max(page - 1, 0) * PAGE_ROWS
    shown = rows.slice(start, PAGE_ROWS if page else listing.most or PAGE_ROWS)
    first, *others = (rows[name] for name in rows.columns if not name.endswith("_id"))
    names = [first.name, *(column.name for column in others if _says_something(column))]

    def text(heading: str, value: Any) -> str:
        return cell_text(listing, heading, value, results.wording)

    def cells(row: Row) -> list[Cell]:
        links = [_link(heading, row, results.month) for heading in names]
        links[0] = table.link(row) if table.link else links[0]
        return [Cell(text(heading, row[heading]), link) for heading, link in zip(names, links, strict=True)]

    def footer(label: str, total: Callable[[str], Any]) -> list[Cell]:
        return [
            Cell(label),
            *(Cell(text(name, total(name)) if name in table.adds_up else "") for name in names[1:]),
        ]

    body, footers = [cells(row) for row in shown.iter_rows(named=True)], []
    if table.adds_up and (more := rows.height - shown.height):
        footers.append(
            footer(f"{more:,} more", lambda name: Decimal(rows[name].sum()) - Decimal(shown[name].sum()))
        )
    if table.adds_up and rows.height > 1:
        footers.append(footer("Total", lambda name: rows[name].sum()))
    turns = (
        {"Previous": page - 1, "Next": page + 1} if page else {"Show more": int(rows.height > shown.height)}
    )
    return Grid(
        key,
        listing.title,
        [
            _heading(key, name, column_style(rows.schema[name], [row[place].text for row in body]), at)
            for place, name in enumerate(names)
        ],
        body,
        footers,
        f"{start + 1:,} to {start + shown.height:,} of {rows.height:,}" * (shown.height < rows.height),
        {label: at.with_({f"page.{key}": to}) for label, to in turns.items() if 1 <= to <= pages},
        at.with_({"download": key}),
    )


def _says_something(column: pl.Series) -> bool:
    return (column != UNKNOWN).any() if column.dtype == pl.String else column.count() > 0


def _heading(key: str, name: str, style: str, at: Address) -> Heading:
    now = at.get(f"sort.{key}")
    first, second = (f"-{name}", name) if style in ("number", "date") else (name, f"-{name}")
    link = at.with_(
        {
            f"sort.{key}": second if now == first else first,
            f"page.{key}": 1 if at.get(f"page.{key}") else None,
        }
    )
    return Heading(name, style, {name: "ascending", f"-{name}": "descending"}.get(now), link)


def _link(heading: str, row: Row, month: Month) -> Address | None:
    """A column `Supplier` leads to the supplier in `supplier_id`, and so on."""
    subject = heading.lower()
    # A suggested group of unclassified lines is no category.
    if row[heading] is None or (subject == "category" and row[heading].startswith(f"{UNCLASSIFIED}: ")):
        return None
    if subject == "order" and row.get("source_id"):
        return address("/order", source=row["source_id"], id=row[heading])
    own_id = (
        row.get(f"{subject}_id") if subject in _SLICED else row[heading] if subject == "category" else None
    )
    return subject_address(month, subject, own_id) if own_id else None
