"""Which currency each row is in, from its currency cell, its amounts' symbols and their headers."""

import re
from collections.abc import Mapping

import polars as pl

from ...schemas.errors import ExportError
from ...schemas.settings.sources import SourceSettings
from .currencies import meanings
from .headers import column_names, locate
from .mapping import MONEY
from .table import Table

_LIKELY_HEADERS = ("Currency", "Currency Code", "Curr", "Ccy", "Währung", "Devise", "Moneda", "Valuta")
_LIKE_AMOUNT = (
    r"(?i)(?!.*(?:vat|tax|gst|mwst|iva|date))"
    r".*(?:amount|amt|total|value|cost|spend|orig|foreign|bel[oø]|betrag|import|montant|valor)"
)


def with_currency(
    rows: pl.DataFrame, headers: Mapping[str, str], role: str, source: SourceSettings, assumed: str
) -> pl.DataFrame:
    """`rows` with `currency` settled, the `marks` that name it, and `unclear_currency` if they disagree."""
    orders = source.orders if role == "lines" else None
    inherits = orders is not None and "currency" in orders.columns
    grouped = role == "lines" and "order_id" in headers
    own = pl.col("currency").str.to_uppercase().str.strip_suffix(".")
    symbols = [f"{field}_symbol" for field in MONEY if field in headers]
    if not any(rows[name].count() for name in ("currency", *symbols, "header_marks")):
        return rows.with_columns(marks=pl.lit(""), unclear_currency=False)
    rows = rows.with_columns(
        marks=pl.concat_str(own, *symbols, "header_marks", separator="\n", ignore_nulls=True)
    )
    if grouped and "currency" not in headers:
        rows = _with_marks_of_order(rows, unmarked="" if inherits else assumed)
    settled = {
        marks: _currency(marks.split("\n"), assumed, inherits=inherits)
        for marks in rows["marks"].unique(maintain_order=True)
        if marks
    }
    if orders and not inherits:
        _refuse_foreign_lines(settled, assumed)
    known = pl.col("marks").replace_strict(settled, default=None, return_dtype=pl.String)
    # Left blank, a line would take the currency of its order's other lines.
    explicit = inherits or (grouped and "currency" in headers)
    implied = pl.col("currency").is_null() & (known == assumed) & pl.lit(not explicit)
    return rows.with_columns(
        currency=pl.when((known != "") & ~implied).then(known),
        unclear_currency=pl.col("marks").is_in([marks for marks, code in settled.items() if code == ""]),
    )


def refuse_unread_currency(table: Table, source: SourceSettings, assumed: str) -> None:
    """Where the table has another amount, such a column may be about that one."""
    is_settled = source.currency or any("currency" in export.columns for export in source.exports.values())
    if is_settled or not (found := locate(table.header, {"currency": _LIKELY_HEADERS})):
        return
    names, taken = column_names(table.header), table.positions.values()
    if any(place not in taken and re.match(_LIKE_AMOUNT, name) for place, name in enumerate(names)):
        return
    for cell in table.part(table.sheet.cells).to_series(found["currency"]).drop_nulls().unique().sort():
        if (codes := meanings(cell.upper())) and assumed not in codes:
            header = names[found["currency"]]
            raise ExportError(
                f'{header!r} holds {cell!r}, but is not mapped. Add `currency = ["{header}", ""]` to the columns or, '
                f'if every amount is in {assumed}, set `currency = "{assumed}"` for this source.'
            )


def _with_marks_of_order(rows: pl.DataFrame, unmarked: str) -> pl.DataFrame:
    """An order is converted at one rate, so the marks of all its lines must agree."""
    if rows["marks"].n_unique() <= 1:
        return rows
    marks = pl.col("marks")
    own = pl.when((marks == "") & pl.col("money").is_not_null()).then(pl.lit(unmarked)).otherwise(marks)
    shared = marks.filter(marks != "").unique().sort().str.join("\n").over("order_id")
    return rows.with_columns(marks=own).with_columns(marks=shared)


def _refuse_foreign_lines(settled: Mapping[str, str | None], assumed: str) -> None:
    for code in settled.values():
        if code and code != assumed:
            raise ExportError(
                f"it has lines in {code}, but lines take their order's currency, by default {assumed}. "
                "Set `currency` for this source, or map a `currency` column in `orders`."
            )


def _currency(marks: list[str], assumed: str, *, inherits: bool) -> str | None:
    """The currency that all `marks` can mean: "" if there is none, and None if the order is to say."""
    possible = set.intersection(*({*meanings(mark), *({mark} & {assumed})} for mark in marks))
    if len(possible) <= 1:
        return next(iter(possible), "")
    if inherits:
        return None
    if assumed in possible:
        return assumed
    raise ExportError(
        f"it has amounts in {marks[0]!r}, which is not {assumed} "
        f"and could be any of {', '.join(sorted(possible))}. "
        "Set `currency` for this source, or map a `currency` column of three-letter codes."
    )
