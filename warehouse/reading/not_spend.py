"""Which rows of an export are not spend, and why."""

from collections.abc import Mapping

import polars as pl

from ...schemas.settings.sources import SourceSettings
from .statuses import CREDIT, LIKELY_HEADERS, SPEND, meaning, plain

NOT_SPEND = "not_spend"
Verdicts = Mapping[str, str]
"""What the user has said of some statuses and types: CREDIT or NOT_SPEND, by the value in lower case."""

_PAYMENT = r"payment|pymt|pmt|zahlung|paiement|pago|pagamento|betaling|reglement|lastschrift"
_THANKS = r"than(?:k|$)|danke?\b|merci|gracias|obrigad|\btak\b"
_HOW = (
    r"online|internet|mobile|automatic|auto|ach|electronic|direct debit|dd|card|credit card|corporate|corp|ba"
)
_REPAYMENT = (
    rf"(?:{_PAYMENT}|direct debit).*(?:{_THANKS})|(?:{_THANKS}).*(?:{_PAYMENT})"
    r"|\b(?:auto|direct) ?pay\b|\bcard repayment\b"
    rf"|\b(?:online|mobile|internet) (?:{_PAYMENT})$|^ausgleich .*(?:karte|abrechnung)"
    rf"|^(?:(?:{_HOW}) )*(?:re)?(?:{_PAYMENT})"
    r"(?: (?:received|deduction|recu|recibido|recebido|erhalten|by direct debit))?$"
)
# Not `Vodafone top-up`, which is a purchase or its refund.
_TOP_UP = (
    r"(?i)^(?:(?:account|auto|automatic|balance|card|wallet) )*(?:top[ -]?up|aufladung|recarga)"
    r"(?: (?:by|from|via) .*)?$|^(?:card load|funds (?:added|loaded)|money added)\b"
)


def with_not_spend(rows: pl.DataFrame, source: SourceSettings, verdicts: Verdicts) -> pl.DataFrame:
    """`rows` with `not_spend_reason`. The user's conditions come first, then the user's word, then common usage."""
    cancelled, spend = (
        {value.lower() for value in values or ()}
        for values in (source.cancelled_statuses, source.spend_statuses)
    )

    def reason(field: str, value: str) -> str | None:
        if field == "status" and value.lower() in cancelled:
            return "cancelled"
        if verdicts.get(value.lower()) == NOT_SPEND:
            return value.lower()
        return None if value.lower() in spend or meaning(value) in (SPEND, CREDIT) else meaning(value)

    values = {field: _values(rows, field) for field in LIKELY_HEADERS}
    reasons = [
        _each(cells, {value: reason(field, value) for value in _distinct(cells)})
        for field, cells in values.items()
    ]
    if credits := [value for value, verdict in verdicts.items() if verdict == CREDIT]:
        is_credit = pl.any_horizontal(cells.str.to_lowercase().is_in(credits) for cells in values.values())
        rows = rows.with_columns(
            pl.when(is_credit & (pl.col("money") > 0)).then(-pl.col(field)).otherwise(field).alias(field)
            for field in ("total", "amount", "quantity", "money")
        )
    return rows.with_columns(
        type=values["type"],
        not_spend_reason=pl.coalesce("not_spend_reason", *reasons, reason_by_payee(rows, values["type"])),
    )


def _values(rows: pl.DataFrame, field: str) -> pl.Series:
    """A column that is not mapped counts if most of it is common values: `State` may as well be a place."""
    unmapped = rows[f"unmapped_{field}"]
    known = [value for value in _distinct(unmapped) if meaning(value)]
    return unmapped if known and 2 * unmapped.is_in(known).sum() > unmapped.count() else rows[field]


def reason_by_payee(rows: pl.DataFrame, types: pl.Series) -> pl.Expr:
    """Statements list their balances, void cheques and what is paid into the card, where a merchant would be."""
    payees = rows.select(pl.coalesce("supplier_name", "description")).to_series()
    distinct = payees.drop_nulls().unique()
    suspects = distinct.filter(
        distinct.str.contains(rf"(?i)balance|sald|solde|void|pay|debit|ausgleich|{_PAYMENT}|règl")
    ).to_list()
    payment_types = [value for value in _distinct(types) if plain(value) in _PAYMENT.split("|")]
    top_ups = distinct.filter(distinct.str.contains(_TOP_UP)).to_list()
    if not suspects and not payment_types and not top_ups:
        return pl.lit(None, pl.String)
    words = pl.Series([plain(payee) for payee in suspects], dtype=pl.String)
    is_repayment = payees.is_in(
        pl.Series(suspects, dtype=pl.String).filter(words.str.contains(_REPAYMENT)).implode()
    )
    if payment_types:
        is_repayment |= types.is_in(payment_types) & payees.str.contains(f"(?i){_PAYMENT}").fill_null(True)
    is_balance = payees.is_in(
        [payee for payee in suspects if meaning(payee) == "balance" and " " in plain(payee)]
    )
    is_void = payees.is_in([payee for payee in suspects if meaning(payee) == "void"])
    return pl.coalesce(
        pl.when(is_void).then(pl.lit("void")),
        pl.when(is_balance).then(pl.lit("balance")),
        pl.when(is_repayment, pl.col("money") < 0).then(pl.lit("card repayment")),
        pl.when(payees.is_in(top_ups), pl.col("money") < 0).then(pl.lit("top-up")),
    )


def _distinct(cells: pl.Series) -> list[str]:
    return cells.drop_nulls().unique().to_list() if cells.count() else []


def _each(cells: pl.Series, reasons: dict[str, str | None]) -> pl.Expr:
    given = {value: reason for value, reason in reasons.items() if reason}
    return (
        pl.lit(cells).replace_strict(given, default=None, return_dtype=pl.String)
        if given
        else pl.lit(None, pl.String)
    )
