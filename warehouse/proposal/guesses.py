"""Which column of one file is which field: suggested by its header, and borne out by its cells."""

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import product

import polars as pl

from ...schemas.tables.inputs import has_amount
from ..reading.currencies import MEANINGS, meanings
from ..reading.mapping import MONEY
from ..reading.numbers import read_numbers
from . import vocabulary
from .header_words import words
from .ranking import PLAIN, UNSURE, money_field, rank, tier
from .samples import Sample
from .vocabulary import KNOWN, MASTERS, currency_mark, term

_NEARLY_ALL, _FEW = 0.9, 0.01
_LOOKED_AT = 1_000
_TITLE_CURRENCY = r"(?:\bin|\b[Cc]urrency:?)\s+([A-Z]{3})\b"
_PRICE_TOLERANCE = 0.3
"""Room for a discount or VAT between quantity × price and the amount, but not for another unit."""


@dataclass
class Guess:
    sample: Sample
    columns: dict[str, str]
    master: str | None = None
    """The role of a master file."""
    credit: str | None = None
    """The header of the credits, where the amount's is that of the debits."""
    fill_down: list[str] = field(default_factory=list)
    expressions: dict[str, str] = field(default_factory=dict)
    excluded: pl.Series | None = None
    """Which of the purchases only repeat others."""

    @property
    def purchases(self) -> pl.DataFrame:
        """The cells without titles, totals and notes, and without the excluded rows."""
        cells, date = self.sample.cells, self.columns.get("order_date")
        cells = cells.filter(self.sample.dated(date)) if date and not self.master else cells
        return cells if self.excluded is None else cells.filter(~self.excluded)

    def spend_numbers(self, header: str | None) -> pl.Series:
        """A column of `purchases` as numbers, blank if this file lacks it."""
        cells = self.purchases
        if header is None or header not in cells:
            return pl.repeat(None, cells.height, dtype=pl.Float64, eager=True)
        return read_numbers(cells[header]).parsed(".")["value"].cast(pl.Float64)

    @property
    def records(self) -> pl.DataFrame:
        """The guessed columns under their fields' names, without titles, totals and notes."""
        cells = self.purchases
        return pl.DataFrame({name: cells[header] for name, header in self.columns.items()})

    @property
    def money(self) -> str | None:
        """The header of what a row is worth."""
        return self.columns.get("amount") or self.columns.get("total")

    def take_money(self, name: str, header: str) -> None:
        """Makes `header` the one column of amounts."""
        self.columns.pop("amount", None)
        self.columns.pop("total", None)
        self.columns[name] = header

    @property
    def is_priced(self) -> bool:
        return has_amount(self.columns)

    @property
    def header_currencies(self) -> tuple[str, ...]:
        """What the currency in the amount's header, if it has one, can mean."""
        headers = (self.columns.get(name, "") for name in ("amount", "total", "unit_price"))
        return MEANINGS.get(next(filter(None, map(currency_mark, headers)), ""), ())

    def currencies(self) -> set[tuple[str, ...]]:
        """What each mention of a currency can mean, in headers, amounts, the currency column or the title."""
        records, marks = self.records, set()
        # Some ledgers name only the foreign currencies, which says nothing of the blanks.
        if "currency" in records:
            is_stated = pl.col("currency").is_not_null()
            is_stated |= is_stated.any().over("order_id") if "order_id" in records else False
            if records.select(is_stated.mean() >= _NEARLY_ALL).item():
                marks = set(records["currency"].drop_nulls().str.to_uppercase().unique())
        for name in self.columns.keys() & MONEY:
            marks |= set(read_numbers(records[name]).readings["symbol"].drop_nulls().unique())
        if not marks and not self.header_currencies:
            marks = set(re.findall(_TITLE_CURRENCY, self.sample.title))
        return (set(map(meanings, marks)) | {self.header_currencies}) - {()}


def guess(sample: Sample) -> Guess:
    if not sample.headers:
        return Guess(sample, _by_values(sample))
    columns: dict[str, str] = {}
    # Known headers are given out first, so that no other field takes one by its words.
    for known_only in (True, False):
        for name in KNOWN:
            free = [header for header in sample.candidates(name) if header not in columns.values()]
            if free and name not in columns and (not known_only or term(free[0]) in KNOWN[name]):
                columns[name] = free[0]
    if "order_date" not in columns and (header := _other_date(sample)):
        columns["order_date"] = header
    if "order_date" in columns:
        _prefer_own_date(sample, columns)
    trade = Guess(sample, columns)
    _take_debits_and_credits(trade)
    has_order = term(columns.get("order_id", "id")) not in vocabulary.ROW_IDS
    _drop_weaker_amount(trade)
    is_sure = "order_date" in columns and trade.is_priced and tier(columns.get("amount", "")) != UNSURE
    if (
        not has_order
        and (not is_sure or _lists_suppliers(sample, columns))
        and (master := _master(sample, columns))
    ):
        return master
    _take_bare_headers(sample, columns)
    _settle_price(sample, columns)
    if trade.money and not trade.credit:
        _prefer_whole_value(trade)
        _prefer_line_value(trade)
        _drop_repeated_amount(trade)
    _prefer_invoice_date(trade)
    _settle_currency(trade)
    _take_numbers_for_ids(trade)
    return trade


def _prefer_own_date(sample: Sample, columns: dict[str, str]) -> None:
    """An invoice may be keyed in long after its date, and has no date of payment or approval while it waits."""
    header = columns["order_date"]
    is_entry = "created" in term(header) and term(columns.get("order_id", "")) not in vocabulary.ORDER_IDS
    may_wait = words(header) & {"payment", "approved", "posting"}
    for other in sample.candidates("order_date") if is_entry or may_wait else ():
        gain = int(sample.dated(other).sum()) / int(sample.dated(header).sum() or 1)
        if gain > 1 + _FEW or (is_entry and gain >= 1 and words(other) & {"invoice", "transaction"}):
            columns["order_date"] = other
            return


def _prefer_invoice_date(found: Guess) -> None:
    """A list of invoices may also say when each one's order was placed."""
    sample, date = found.sample, found.columns.get("order_date")
    if not date or "order" not in words(date) or "invoice" not in words(found.money or ""):
        return
    for other in sample.candidates("order_date"):
        if "invoice" in words(other) and sample.dated(other).sum() >= sample.dated(date).sum():
            found.columns["order_date"] = other
            return


def _drop_weaker_amount(found: Guess) -> None:
    """An original, gross or unexplained amount gives way to a plainer total, and a `Total` to its `Subtotal`."""
    amount, total = found.columns.get("amount"), found.columns.get("total")
    if not amount or not total:
        return
    is_weaker = tier(amount) > max(tier(total), PLAIN) or (
        (words(amount), words(total)) == ({"total"}, {"subtotal"})
    )
    if is_weaker and not words(amount) & {"line", "item"}:
        del found.columns["amount"]
    elif tier(total) == UNSURE:
        del found.columns["total"]


def _prefer_whole_value(found: Guess) -> None:
    """In a list of orders or invoices, what has been paid so far is only part of the spend."""
    listed = words(found.columns.get("order_date", "")) & {"order", "invoice"}
    if listed and "payment" in words(found.money or ""):
        others = [header for header in found.sample.amounts() if "payment" not in words(header)]
        if others:
            best = max(others, key=lambda header: bool(listed & words(header)))
            found.take_money(money_field(best), best)


def _prefer_line_value(found: Guess) -> None:
    """An amount that gives another when multiplied by the quantity is a price."""
    if "quantity" not in found.columns or not (price := found.money):
        return
    quantity = found.spend_numbers(found.columns["quantity"])
    value = quantity * found.spend_numbers(price)
    several = (quantity > 1) & (value != 0)
    for header in found.sample.amounts() if several.any() else ():
        fits = ((found.spend_numbers(header) / value - 1).abs() < 0.01).filter(several)
        if header != price and fits.sum() >= _NEARLY_ALL * len(fits):
            found.take_money("amount", header)
            found.columns.setdefault("unit_price", price)
            return


def _drop_repeated_amount(found: Guess) -> None:
    """An amount that stands on each of the rows that it covers is not a row's value."""
    columns, money = found.columns, found.money
    if "order_id" in columns and {"quantity", "unit_price", "amount"} <= columns.keys():
        value = found.spend_numbers(columns["quantity"]) * found.spend_numbers(columns["unit_price"])
        if _covers(found, "order_id", value):
            del columns["amount"]
            return
    for header in found.sample.amounts() if "order_date" in columns else ():
        if header != money and _covers(found, "order_date", found.spend_numbers(header)):
            found.take_money("amount", header)
            return


def _covers(found: Guess, name: str, parts: pl.Series) -> bool:
    """Whether the amount is the sum of `parts` over the rows that repeat it and agree in the field `name`."""
    key = found.purchases[found.columns[name]]
    rows = pl.DataFrame({"key": key, "amount": found.spend_numbers(found.money), "part": parts})
    sums = rows.group_by("key", "amount").agg(pl.sum("part"), count=(pl.col("part") != 0).sum())
    covers = (sums["amount"] / sums["part"]).is_between(0.99, 1 + _PRICE_TOLERANCE)
    # Single rows must agree too, or two equal purchases would pass for a sum in a currency of half the worth.
    return all(2 * fits.sum() > len(fits) for fits in (covers, covers.filter(sums["count"] > 1)))


def _by_values(sample: Sample) -> dict[str, str]:
    """With no headers, a field is mapped only where just one column could be it."""
    shapes = {"amount": r"^\W*\d[\d.,' ]*[.,]\d\d?\W*$", "supplier_name": r"\p{L}{2}.*\p{L}{2}"}
    cells = sample.cells.head(_LOOKED_AT)
    dates = [
        c.name
        for c in cells
        if c.str.len_chars().min() != 5 and sample.holds(c.name, "order_date", _NEARLY_ALL)
    ]
    found = {"order_date": dates[:1]}
    for name, shape in shapes.items():
        found[name] = [
            c.name for c in cells if c.name not in dates and 2 * c.str.contains(shape).sum() > len(c)
        ]
    found["currency"] = [c.name for c in cells if all(MEANINGS.get(code) == (code,) for code in c.unique())]
    return {name: headers[0] for name, headers in found.items() if len(headers) == 1}


def _other_date(sample: Sample) -> str | None:
    """A column of dates that is headed as one, or else the only one."""
    dates = [
        header
        for header in sample.cells.columns
        if not re.search(vocabulary.NOT_ORDER_DATE, term(header))
        and sample.holds(header, "order_date", _NEARLY_ALL)
    ]
    headed = [header for header in dates if re.search(vocabulary.LIKE_DATE, term(header))]
    written = [header for header in dates if not sample.holds(header, "amount")]
    return next(iter(headed or written * (len(written) == 1)), None)


def _take_debits_and_credits(found: Guess) -> None:
    sample = found.sample
    for sides in (("debit", "credit"), ("out", "in"), ("invoice", "credit"), ("purchase", "credit")):
        debit, credit = ([h for h in sample.headers if _is_side(h, side)] for side in sides)
        if (
            debit
            and credit
            and all(h not in sample.cells or sample.holds(h, "amount") for h in debit + credit)
        ):
            if debit[0] in sample.cells and not _has_signed_amount(found):
                found.columns["amount"], found.credit = debit[0], credit[0]
                found.columns.pop("total", None)
            return


def _has_signed_amount(found: Guess) -> bool:
    header = found.columns.get("amount")
    return header is not None and (found.sample.numbers(header) < 0).any()


def _is_side(header: str, side: str) -> bool:
    if side in ("out", "in"):
        return term(header) in (f"money{side}", f"paid{side}", f"amount{side}", side, f"{side}flow")
    return words(vocabulary.without_currency(header)) - {"amount", "value", "total", "billed", "cents"} == {
        side
    }


def _take_bare_headers(sample: Sample, columns: dict[str, str]) -> None:
    """`Number`, `Code` and `Name` say little, but the other columns may leave them one meaning."""
    free = {words(h): h for h in reversed(sample.cells.columns) if h not in columns.values()}
    of_orders = "order" in words(columns.get("order_date", "")) or frozenset({"line"}) in free
    fits = {
        ("order_id", "no"): of_orders,
        ("item_number", "code"): "description" in columns and "quantity" in columns,
        ("supplier_name", "name"): "quantity" not in columns,
    }
    for (name, word), does_fit in fits.items():
        if does_fit and (header := free.get(frozenset({word}))):
            columns.setdefault(name, header)
    # Spanish books give Base, IVA and Total.
    if any(re.search(r"(?i)\biva\b", header) for header in sample.headers):
        for header in sample.named(("base",))[:1]:
            if sample.holds(header, "amount"):
                columns["amount"] = header


def _settle_price(sample: Sample, columns: dict[str, str]) -> None:
    """Of several quantities and prices, the two that give the amount."""
    if not {"quantity", "unit_price", "amount"} <= columns.keys():
        return
    amount, numbers = sample.numbers(columns["amount"]), cache(sample.numbers)
    columns["quantity"], columns["unit_price"] = max(
        product(sample.candidates("quantity"), sample.candidates("unit_price")),
        key=lambda pair: ((amount / numbers(pair[0]) / numbers(pair[1]) - 1).abs() < _PRICE_TOLERANCE).sum(),
    )


def _settle_currency(found: Guess) -> None:
    """A currency column may speak of another amount than the chosen one."""
    sample, columns = found.sample, found.columns
    chosen = found.money
    if found.header_currencies:
        columns.pop("currency", None)
    if found.header_currencies or not chosen:
        return
    currencies = [h for h in sample.cells.columns if "currency" in words(h) and not rank(h, "amount")]
    sides = {"original", "billed"}
    side = words(chosen) & sides
    others = [header for header in sample.candidates("amount") if header != chosen]
    if side and (own := [header for header in currencies if words(header) & sides == side]):
        columns["currency"] = own[0]
    elif "currency" in columns and "original" not in side and not words(columns["currency"]) & {"billed"}:
        # Beside a billed amount, or an original one that has no other, it is the currency of the purchase.
        is_converted = any(
            "original" in words(header)
            and (sample.numbers(header).abs() != sample.numbers(chosen).abs()).any()
            for header in others
        )
        unclaimed = is_converted and not any("original" in words(header) for header in currencies)
        varies = sample.cells[columns["currency"]].n_unique() > 1
        if (side and others) or (unclaimed and varies):
            del columns["currency"]
        elif not is_converted:
            _prefer_foreign_amount(found, chosen, others)


def _prefer_foreign_amount(found: Guess, chosen: str, others: list[str]) -> None:
    """Until a purchase is foreign, nothing shows whether `Amount` is converted. `Foreign Currency Amount` is not."""
    cells = found.sample.cells
    if any({"original", "currency"} <= words(h) and not rank(h, "amount") for h in found.sample.headers):
        return
    for header in others:
        if {"original", "currency"} <= words(header) and cells[header].count() == cells[chosen].count():
            found.take_money("amount" if "amount" in found.columns else "total", header)


def _take_numbers_for_ids(found: Guess) -> None:
    for entity in ("buyer", "company", "supplier"):
        header = found.columns.get(f"{entity}_name")
        if header and f"{entity}_id" not in found.columns:
            cells = found.sample.cells[header].drop_nulls()
            if cells.str.contains(r"^[A-Z]{0,3}(?:-?\d+)+$").all():
                found.columns[f"{entity}_id"] = found.columns.pop(f"{entity}_name")
                for name in found.sample.candidates(f"{entity}_name"):
                    if name not in found.columns.values() and _names(found.sample, header, name):
                        found.columns.setdefault(f"{entity}_name", name)


def _names(sample: Sample, number: str, name: str) -> bool:
    """Whether nearly every number has a name of its own in that column."""
    pairs = sample.cells.select(number, name).drop_nulls().unique()
    # One number may be for one-time vendors, and one firm may have several.
    has_one = pairs[number].is_unique().sum() >= _NEARLY_ALL * pairs[number].n_unique()
    return (
        has_one and 2 * pairs[name].n_unique() > pairs[number].n_unique() and "contact" not in name.casefold()
    )


def _lists_suppliers(sample: Sample, columns: dict[str, str]) -> bool:
    """A list of suppliers may say when each was created, and what has been spent with it."""
    first = sample.cells.to_series()
    return (
        "created" in term(columns["order_date"])
        and first.name == columns.get("supplier_id")
        and first.is_unique().all()
        and bool(re.search(MASTERS["suppliers"][2], term(sample.path.name)))
    )


def _master(sample: Sample, columns: dict[str, str]) -> Guess | None:
    """A master is keyed by its first column. Its header or the file's name says what it lists."""
    if sample.cells.is_empty():
        return None
    first = sample.cells.columns[0]
    roles = [role for role, (key, *_) in MASTERS.items() if term(first) in KNOWN[key]]
    roles += [role for role, (*_, called) in MASTERS.items() if re.search(called, term(sample.path.name))]
    for role in roles:
        key, name, _ = MASTERS[role]
        if names := [header for header in sample.named(vocabulary.NAMES + KNOWN[name]) if header != first]:
            return Guess(sample, columns | {key: first, name: names[0]}, role)
    return None
