"""Which column of one file is which field: suggested by its header, and borne out by its cells."""

import re
from dataclasses import dataclass, field

import polars as pl

from ..reading.currencies import MEANINGS
from ..reading.mapping import MONEY
from ..reading.numbers import read_numbers
from . import vocabulary
from .header_words import words
from .ranking import UNSURE, rank
from .samples import Sample
from .vocabulary import KNOWN, MASTERS, currency_mark, term

_NEARLY_ALL = 0.9
_LOOKED_AT = 1_000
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
    def is_priced(self) -> bool:
        fields = self.columns.keys()
        return bool({"total", "amount"} & fields) or {"quantity", "unit_price"} <= fields

    @property
    def header_currencies(self) -> tuple[str, ...]:
        """What the currency in the amount's header, if it has one, can mean."""
        headers = (self.columns.get(name, "") for name in ("amount", "total", "unit_price"))
        return MEANINGS.get(next(filter(None, map(currency_mark, headers)), ""), ())

    def currencies(self) -> set[tuple[str, ...]]:
        """What each mention of a currency can mean, in headers, amounts and the currency column."""
        records = self.records
        marks = set(records["currency"].str.to_uppercase().unique()) if "currency" in records else set()
        for name in self.columns.keys() & MONEY:
            marks |= set(read_numbers(records[name]).readings["symbol"].unique())
        return ({MEANINGS.get(mark, ()) for mark in marks} | {self.header_currencies}) - {()}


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
    trade = Guess(sample, columns)
    _take_debits_and_credits(trade)
    has_order = term(columns.get("order_id", "id")) not in vocabulary.ROW_IDS
    _drop_weaker_amount(columns)
    is_sure = "order_date" in columns and trade.is_priced and _tier(columns, "amount") != UNSURE
    if not has_order and not is_sure and (master := _master(sample, columns)):
        return master
    _take_bare_headers(sample, columns)
    _settle_price(sample, columns)
    _drop_repeated_payment(trade)
    _settle_currency(trade)
    _take_numbers_for_ids(trade)
    return trade


def _tier(columns: dict[str, str], name: str) -> int | None:
    found = rank(columns[name], name) if name in columns else None
    return found and found[0]


def _drop_weaker_amount(columns: dict[str, str]) -> None:
    """An original, gross or unexplained amount gives way to a plainer total."""
    amount, total = _tier(columns, "amount"), _tier(columns, "total")
    if amount is not None and total is not None and amount > max(total, 2):
        if not words(columns["amount"]) & {"line", "item"}:
            del columns["amount"]
    elif total == UNSURE and amount is not None:
        del columns["total"]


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


def _settle_price(sample: Sample, columns: dict[str, str]) -> None:
    """Of several prices, the one that the quantity counts in."""
    if not {"quantity", "unit_price", "amount"} <= columns.keys():
        return
    each = sample.numbers(columns["amount"]) / sample.numbers(columns["quantity"])
    columns["unit_price"] = max(
        sample.candidates("unit_price"),
        key=lambda header: ((each / sample.numbers(header) - 1).abs() < _PRICE_TOLERANCE).sum(),
    )


def _drop_repeated_payment(found: Guess) -> None:
    """An amount that stands on each of the lines that it pays for is not a line's value."""
    if not {"order_id", "quantity", "unit_price", "amount"} <= found.columns.keys():
        return
    amount, quantity, price = (
        found.spend_numbers(found.columns[n]) for n in ("amount", "quantity", "unit_price")
    )
    rows = pl.DataFrame({"order": found.records["order_id"], "amount": amount, "value": quantity * price})
    shared = rows.group_by("order", "amount").agg(pl.len(), pl.sum("value")).filter(pl.col("len") > 1)
    covers = (shared["amount"] / shared["value"]).is_between(0.99, 1 + _PRICE_TOLERANCE)
    if 2 * covers.sum() > shared.height:
        del found.columns["amount"]


def _settle_currency(found: Guess) -> None:
    """A currency column may speak of another amount than the chosen one."""
    sample, columns = found.sample, found.columns
    chosen = columns.get("amount") or columns.get("total")
    if found.header_currencies:
        columns.pop("currency", None)
    if found.header_currencies or not chosen:
        return
    currencies = [h for h in sample.cells.columns if "currency" in words(h) and not rank(h, "amount")]
    sides = {"original", "billed"}
    side = words(chosen) & sides
    rivals = [words(header) & sides for header in sample.candidates("amount") if header != chosen]
    if side and (own := [header for header in currencies if words(header) & sides == side]):
        columns["currency"] = own[0]
    elif "currency" in columns and "original" not in side and not words(columns["currency"]) & {"billed"}:
        # Beside a billed amount, or an original one that has no other, it is the currency of the purchase.
        unclaimed = {"original"} in rivals and not any("original" in words(header) for header in currencies)
        varies = sample.cells[columns["currency"]].n_unique() > 1
        if (side and rivals) or (unclaimed and varies):
            del columns["currency"]


def _take_numbers_for_ids(found: Guess) -> None:
    for entity in ("buyer", "company", "supplier"):
        header = found.columns.get(f"{entity}_name")
        if header and f"{entity}_id" not in found.columns:
            cells = found.sample.cells[header].drop_nulls()
            if cells.str.contains(r"^[A-Z]{0,3}(?:-?\d+)+$").all():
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
        if names := [header for header in sample.named(vocabulary.NAMES + KNOWN[name]) if header != first]:
            return Guess(sample, columns | {key: first, name: names[0]}, role)
    return None
