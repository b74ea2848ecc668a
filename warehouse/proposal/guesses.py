"""Which column of one file is which field: suggested by its header, and borne out by its cells."""

import re
from dataclasses import dataclass

import polars as pl

from ..reading.currencies import MEANINGS
from ..reading.dates import is_date
from ..reading.numbers import read_numbers
from . import vocabulary as words
from .samples import Sample
from .vocabulary import KNOWN, MASTERS, currency_mark, term

MONEY = ("total", "amount", "unit_price")
_NEARLY_ALL = 0.9
_PRICE_TOLERANCE = 0.3
"""Room for a discount or VAT between quantity × price and the amount, but not for another unit."""


@dataclass(frozen=True)
class Guess:
    sample: Sample
    columns: dict[str, str]
    master: str | None = None
    """The role of a master file."""

    @property
    def records(self) -> pl.DataFrame:
        """The guessed columns under their fields' names, without titles, totals and notes."""
        rows = pl.DataFrame({field: self.sample.cells[header] for field, header in self.columns.items()})
        return rows.filter(is_date(rows["order_date"])) if "order_date" in rows else rows

    @property
    def is_priced(self) -> bool:
        fields = self.columns.keys()
        return bool({"total", "amount"} & fields) or {"quantity", "unit_price"} <= fields

    @property
    def header_currencies(self) -> tuple[str, ...]:
        """What the currency in the amount's header, if it has one, can mean."""
        headers = (self.columns.get(field, "") for field in ("amount", "total", "unit_price"))
        return MEANINGS.get(next(filter(None, map(currency_mark, headers)), ""), ())

    def currencies(self) -> set[tuple[str, ...]]:
        """What each mention of a currency can mean, in headers, amounts and the currency column."""
        records = self.records
        marks = set(records["currency"].str.to_uppercase().unique()) if "currency" in records else set()
        for field in self.columns.keys() & MONEY:
            marks |= set(read_numbers(records[field]).readings["symbol"].unique())
        return ({MEANINGS.get(mark, ()) for mark in marks} | {self.header_currencies}) - {()}


def guess(sample: Sample) -> Guess:
    columns = {
        field: header
        for field, terms in KNOWN.items()
        if (header := next((name for name in sample.named(terms) if sample.holds(name, field)), None))
    }
    if "order_date" not in columns and (header := _other_date(sample)):
        columns["order_date"] = header
    trade = Guess(sample, columns)
    has_order = term(columns.get("order_id", "id")) not in words.ROW_IDS
    if not has_order and not ("order_date" in columns and trade.is_priced):
        return _master(sample, columns) or trade
    _settle_price(sample, columns)
    _settle_currency(trade)
    _take_numbers_for_ids(trade)
    return trade


def _other_date(sample: Sample) -> str | None:
    for header in sample.cells.columns:
        fits = re.search(words.LIKE_DATE, term(header)) and not re.search(words.NOT_ORDER_DATE, term(header))
        if fits and sample.holds(header, "order_date", _NEARLY_ALL):
            return header
    return None


def _settle_price(sample: Sample, columns: dict[str, str]) -> None:
    """Of several prices, the one that the quantity counts in."""
    if not {"quantity", "unit_price", "amount"} <= columns.keys():
        return
    each = sample.numbers(columns["amount"]) / sample.numbers(columns["quantity"])
    columns["unit_price"] = max(
        sample.named(KNOWN["unit_price"]),
        key=lambda header: ((each / sample.numbers(header) - 1).abs() < _PRICE_TOLERANCE).sum(),
    )


def _settle_currency(found: Guess) -> None:
    """A currency column may speak of another amount than the chosen one."""
    columns = found.columns
    is_original = term(columns.get("amount", "")).startswith("original")
    if found.header_currencies:
        columns.pop("currency", None)
    elif is_original and (headers := found.sample.named(words.ORIGINAL_CURRENCIES)):
        columns["currency"] = headers[0]


def _take_numbers_for_ids(found: Guess) -> None:
    for entity in ("buyer", "company", "supplier"):
        header = found.columns.get(f"{entity}_name")
        if header and f"{entity}_id" not in found.columns:
            cells = found.sample.cells[header].drop_nulls()
            if cells.str.contains(r"^[A-Z]{0,3}-?\d+$").all():
                found.columns[f"{entity}_id"] = found.columns.pop(f"{entity}_name")


def _master(sample: Sample, columns: dict[str, str]) -> Guess | None:
    """A master is keyed by its first column. Its header or the file's name says what it lists."""
    if sample.cells.is_empty():
        return None
    first = sample.cells.columns[0]
    roles = [role for role, (key, *_) in MASTERS.items() if term(first) in KNOWN[key]]
    roles += [role for role, (*_, called) in MASTERS.items() if re.search(called, term(sample.path.name))]
    for role in roles:
        key, name, _ = MASTERS[role]
        if names := [header for header in sample.named(words.NAMES + KNOWN[name]) if header != first]:
            return Guess(sample, columns | {key: first, name: names[0]}, role)
    return None
