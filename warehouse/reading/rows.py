"""The rules that make a record a row of an input table, or give the reason why it cannot be one."""

from collections.abc import Iterator, Mapping

import polars as pl

from ...schemas.settings.sources import SourceSettings
from ...schemas.tables.inputs import FIELDS, INPUTS, LARGEST_NUMBER, ROUNDED_ID, TRADE_ROLES, has_amount
from .dates import FIRST_YEAR, LAST_YEAR, parse_dates
from .denomination import with_currency
from .distinct import matching
from .mapping import NUMBERS
from .numbers import DECIMAL, common_mark, read_numbers
from .table import is_text

_ERROR = r"^#(?:REF!|N/A|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|#+)$"
_ODD = r"^#|[^ -~]"
_SHOWN = 80


def key_field(role: str, source: SourceSettings) -> str | None:
    """The field that no row of this role can do without, other than its date."""
    if role not in TRADE_ROLES:
        return INPUTS[role].columns[1].name
    return "order_id" if source.orders and source.lines else None


def parse_records(
    records: pl.DataFrame,
    texts: pl.Series,
    headers: Mapping[str, str],
    role: str,
    source: SourceSettings,
    currency: str,
) -> pl.DataFrame:
    """`records` with each field parsed, the row's `money`, and the `reason` if it must be rejected.

    `texts` holds every text that is in the fields.
    """
    rows = records.with_columns(pl.col(field).alias(f"{field}_text") for field in headers)
    spellings = _spellings(pl.Series(matching(texts, _ODD), dtype=pl.String))
    clean = [pl.col(field).replace(spellings) for field in headers if spellings and is_text(field)]
    rows = rows.with_columns(*clean, *_typed(rows, headers, source))
    rows = _with_money(rows, role, headers)
    if "currency" in rows.columns:
        rows = with_currency(rows, headers, role, source, currency)
    faults = list(_faults(role, source, headers))
    # Messages are costly to build, so only the rows at fault get one.
    faulty = rows.filter(pl.any_horizontal(condition for condition, _ in faults))
    if faulty.is_empty():
        return rows.with_columns(reason=pl.lit(None, pl.String))
    reasons = faulty.select(
        "row_number", reason=pl.coalesce(pl.when(condition).then(why) for condition, why in faults)
    )
    reason = pl.col("row_number").replace_strict(
        reasons["row_number"], reasons["reason"], default=None, return_dtype=pl.String
    )
    return rows.with_columns(reason=reason)


def _spellings(texts: pl.Series) -> dict[str, str | None]:
    """What some of `texts` become: one spelling of each, and null for a spreadsheet error."""
    text = pl.first().str.replace_all("\r\n", "\n").str.normalize("NFC")
    clean = texts.to_frame().select(pl.when(~pl.first().str.contains(_ERROR)).then(text)).to_series()
    return {old: new for old, new in zip(texts, clean, strict=True) if old != new}


def _typed(
    rows: pl.DataFrame, headers: Mapping[str, str], source: SourceSettings
) -> Iterator[pl.Series | pl.Expr]:
    def cells(field: str) -> pl.Series:
        """Leave out shifted rows, so that they do not affect how the column is parsed."""
        texts, faults = rows[f"{field}_text"].alias(headers[field]), rows["misshapen"]
        return texts.set(faults.is_not_null(), None) if faults.count() else texts

    if "order_date" in headers:
        yield parse_dates(cells("order_date"), source.day_first).alias("order_date")
    numbers = {
        field: read_numbers(cells(field), rows[f"{field}_is_number"]) for field in NUMBERS if field in headers
    }
    fallback = (
        source.decimal or common_mark(numbers.values()) or next(iter(rows["formula_mark"].head(1)), None)
    )
    for field, column in numbers.items():
        parsed = column.parsed(fallback)
        yield from (parsed["value"].alias(field), parsed["symbol"].alias(f"{field}_symbol"))
    for field in ("order_date", *NUMBERS):
        if field not in headers:
            yield pl.lit(None, FIELDS[field].type.polars).alias(field)


def _with_money(rows: pl.DataFrame, role: str, headers: Mapping[str, str]) -> pl.DataFrame:
    quantity, price, amount = pl.col("quantity"), pl.col("unit_price"), pl.col("amount")
    fits = (quantity.cast(pl.Float64) * price.cast(pl.Float64)).abs() < LARGEST_NUMBER
    product = (pl.when(fits).then(quantity) * price).cast(DECIMAL)
    # A dash reads as zero only where there is no price to go by.
    given = (
        pl.col("amount_text").str.contains(r"^\D*[-−–—]\D*$").not_().fill_null(False)
        if "amount" in headers
        else pl.lit(False)
    )
    rows = rows.with_columns(
        amount=pl.when(given).then(amount).otherwise(pl.coalesce(product, amount)), too_large=~fits & ~given
    )
    return rows.with_columns(money=pl.coalesce("amount", "total") if role == "lines" else pl.col("total"))


def _faults(
    role: str, source: SourceSettings, headers: Mapping[str, str]
) -> Iterator[tuple[pl.Expr, pl.Expr]]:
    """Each condition that rejects a row, with its reason. The first that holds is given."""

    def holds(field: str, problem: str) -> pl.Expr:
        value = pl.col(f"{field}_text").str.head(_SHOWN)
        shown = pl.lit(f"{headers[field]!r} holds '") + value + pl.lit(f"', {problem}")
        return shown.fill_null(pl.lit(f"{headers[field]!r} is blank"))

    def unreadable(field: str) -> pl.Expr:
        return pl.col(f"{field}_text").is_not_null() & pl.col(field).is_null()

    yield pl.col("misshapen").is_not_null(), pl.col("misshapen")
    key = key_field(role, source) or "order_id"
    if key in headers:
        yield pl.col(key).is_null(), holds(key, "a spreadsheet error")
        yield pl.col(key).str.contains(ROUNDED_ID), holds(key, "an id that a spreadsheet has rounded")
    if role not in TRADE_ROLES:
        return
    beside_orders = role == "lines" and source.orders is not None
    for field in headers:
        if field == "order_date":
            lacking = unreadable(field) if beside_orders else pl.col(field).is_null()
            yield lacking, holds(field, f"which is not a date from {FIRST_YEAR} to {LAST_YEAR}")
        elif field in NUMBERS:
            yield unreadable(field), holds(field, "which is not a number that can be read")
        elif field == "status":
            yield unreadable(field), holds(field, "a spreadsheet error")
    if "quantity" in headers:
        yield pl.col("quantity_symbol").is_not_null(), holds("quantity", "which is not a quantity")
        yield pl.col("too_large"), holds("quantity", "which at that price is too large an amount")
    if "currency" in headers:
        yield (
            unreadable("currency"),
            holds("currency", "which is not a currency code, or not that of the amount"),
        )
    yield (
        pl.col("unclear_currency"),
        pl.lit("the amounts are in different currencies: ") + pl.col("marks").str.replace_all("\n", ", "),
    )
    if not beside_orders and not (role == "orders" and source.lines and has_amount(source.lines.columns)):
        blank = [repr(headers[field]) for field in NUMBERS if field in headers]
        yield (
            pl.col("money").is_null(),
            pl.lit(f"the row has no amount: {' or '.join(blank) or 'it'} is blank"),
        )
