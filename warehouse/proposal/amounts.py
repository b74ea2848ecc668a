"""The expression for an amount that no one column states: its parts, its scale and its sign."""

import re

import polars as pl

from ..database import quoted
from ..reading.statuses import CREDIT, meaning, plain
from .doubts import question_amounts
from .groups import Group
from .header_words import words
from .ranking import UNSURE, is_price_unit, tier
from .sql import among, number
from .vocabulary import term

_DEBITS = {"s", "d", "dr", "db", "debit", "soll", "debe", "debet", "cargo", "dbit", "+", "af", "out"}
_CREDITS = {"h", "c", "k", "cr", "credit", "haben", "haber", "kredit", "abono", "crdt", "-", "bij", "in"}
_INDICATOR = {"debit", "credit", "indicator", "dc", "cd", "sh", "h", "c", "k", "shkzg", "drcr", "type"}
_BOTH_SIDES = {"dc", "cd", "sh", "drcr", "shkzg"}
_REFUND = (
    r"\b(?:refund\w*|return\w*|credit|cn|crn|cm|devolucion|reembolso|remboursement|retour\w*|\w*erstattung)\b"
)
# Ways to pay, and things that are bought.
_OTHER_SENSES = (
    r"credit (?:card|transfer|purchase|check|report|rating|insurance)|(?:direct|bacs|ach|on) credit"
    r"|return (?:flight|air|rail|train|ticket|fare|trip|journey|travel|freight|postage|shipping)"
    r"|\b(?:tax|vat|annual|day) return|\b(?:return|refund)able"
)
_PAYMENT = r"(?i)\b(?:payment|pmt|autopay|repayment|zahlung|pago|paiement|r[eè]glement|betaling)\b"
_CREDIT_NUMBER = r"^(?:CN|CRN|CM|NC|AV|GS)[-/ ]?\d"
_CLEAR_MAJORITY = 0.6
_FEW_MARKS = 8


def is_refund(value: str) -> bool:
    return meaning(value) == CREDIT or bool(re.search(_REFUND, re.sub(_OTHER_SENSES, "", plain(value))))


def settle_amounts(group: Group) -> None:
    _scale_price(group)
    for field in ("amount", "total"):
        if headers := group.headers(field):
            _settle(group, field, headers)
    if not group.has("amount", "total") and group.has("quantity") and group.has("unit_price"):
        _multiply(group)
    _question_unused_signs(group)


def _question_unused_signs(group: Group) -> None:
    """Columns that seem to bear on what a row is worth, and that nothing in the mapping reads."""
    used = " ".join([*group.expressions.values(), *group.not_spend.values()])
    labels = group.headers("status") + group.headers("type")
    is_unsigned = group.money is not None and not (group.numbers(group.money) < 0).any()
    for cells in group.cells:
        if quoted(cells.name) in used or cells.name in labels:
            continue
        said = words(cells.name) - {"indicator", "note", "item", "line"}
        is_flag = said in ({"reversed"}, {"approved"}) or (
            is_unsigned and said and said <= {"debit", "credit"}
        )
        is_flag = is_flag and cells.n_unique() in (2, 3) and not cells.str.contains(r"\d\d").any()
        marks_credits = (
            is_unsigned and cells.has_nulls() and set(cells.drop_nulls().unique().head(2)) == {"CR"}
        )
        takes_back = said == {"reversed", "amount"} or (said == {"cancelled", "quantity"} and not group.money)
        if is_flag or marks_credits or (takes_back and group.numbers(cells.name).abs().sum()):
            group.questions.append(f"Does {cells.name!r} change what a row is worth, or whether it is spend?")
        is_document = is_unsigned and not group.expressions and said & {"no", "invoice", "document"}
        if is_document and 0 < cells.str.contains(_CREDIT_NUMBER).sum() < cells.count():
            group.questions.append(
                f"Some rows of {cells.name!r} are numbered like credit notes. Are they credits?"
            )


def _settle(group: Group, field: str, headers: list[str]) -> None:
    header, credit = headers[0], group.files[0].credit
    if not credit and tier(header) == UNSURE:
        group.questions.append(f"Is {header!r} what was spent? Its header does not say.")
    values = pl.concat(file.spend_numbers(file.columns.get(field)) for file in group.files)
    plain_sql = sql = number(header)
    if credit:
        sql, values = _net_of_credit(group, header, credit, values)
    elif signed := _by_indicator(group, sql, values):
        sql, values = signed
    elif _is_negated(group, header, values):
        sql, values = f"-{sql}", -values
    sql, values = _with_refunds(group, sql, values)
    if header == group.money:
        question_amounts(group, header, values)
    if "cents" in words(header):
        sql = f"({sql}) * 0.01" if sql != plain_sql else f"{sql} * 0.01"
    if sql != plain_sql:
        group.expressions[field] = sql
        if len(headers) > 1:
            group.questions.append(f"The files head the amount differently. Does {sql} suit them all?")


def _payments(group: Group) -> pl.Series:
    """The rows that speak of a payment, which may settle the account."""
    return group.cells.select(pl.any_horizontal(pl.all().str.contains(_PAYMENT)).fill_null(False)).to_series()


def _debit_is_spend(group: Group, debits: pl.Series, credits: pl.Series, source: str) -> bool:
    """An expense account or a card debits a purchase, and a supplier's account credits it."""
    payments = _payments(group)
    debit, credit = (float(side.abs().sum()) for side in (debits, credits))
    if (
        debit > 2 * float(credits.filter(~payments).abs().sum())
        and (debits != 0).sum() >= (credits != 0).sum()
    ):
        return True
    if credit <= 2 * debit or debits.filter(payments).sum():
        group.questions.append(
            f"By {source}, debits are {debit:,.2f} and credits {credit:,.2f}. Which are purchases? "
            "Check the signs, and put any rows that only settle invoices in `not_spend`."
        )
    return debit >= credit


def _net_of_credit(group: Group, debit: str, credit: str, debits: pl.Series) -> tuple[str, pl.Series]:
    sides = [(debit, debits.fill_null(0)), (credit, group.numbers(credit).fill_null(0))]
    if not _debit_is_spend(group, sides[0][1], sides[1][1], f"{debit!r} and {credit!r}"):
        sides.reverse()
    (plus, bought), (minus, returned) = sides
    # Some files sign one of the two columns as well.
    first, second = (-1 if (side < 0).sum() > (side > 0).sum() else 1 for side in (bought, returned))
    sql = f"{'-' * (first < 0)}coalesce({number(plus)}, 0) {'+' if second < 0 else '-'} coalesce({number(minus)}, 0)"
    return sql, bought * first - returned * second


def _by_indicator(group: Group, sql: str, values: pl.Series) -> tuple[str, pl.Series] | None:
    for header in group.cells.columns:
        if group.cells[header].n_unique() > _FEW_MARKS:
            continue
        marks = group.distinct(header)
        debits, credits = (
            {mark for mark in marks if (plain(mark) or mark) in side} for side in (_DEBITS, _CREDITS)
        )
        spellings = {plain(mark) or mark for mark in marks}
        if not marks or debits | credits != marks or len(spellings) > bool(debits) + bool(credits):
            continue
        name, cells = quoted(header), group.cells[header]
        if len(spellings) == 1:
            # A later file may have the other mark.
            says_both = words(header) >= {"debit", "credit"} or term(header) in _BOTH_SIDES
            if says_both and not cells.has_nulls() and not (values < 0).any():
                other = f"lower({name}) {among(_CREDITS if debits else _DEBITS)}"
                return f"CASE WHEN {other} THEN -abs({sql}) ELSE {sql} END", values
            continue
        is_debit = cells.is_in(debits).fill_null(False)
        if any(
            2 * (side < 0).sum() > len(side) for side in (values.filter(is_debit), values.filter(~is_debit))
        ):
            # The amounts carry the sign already.
            continue
        if not words(header) & _INDICATOR and max(map(len, marks)) == 1:
            group.questions.append(f"Does {header!r} tell debits from credits? If not, map the amount alone.")
        signed = values * (2 * is_debit.cast(pl.Int8) - 1)
        if not _debit_is_spend(group, values * is_debit, values * ~is_debit, repr(header)):
            debits, credits, signed = credits, debits, -signed
        return (
            f"CASE WHEN {name} {among(debits)} THEN {sql} WHEN {name} {among(credits)} THEN -{sql} END",
            signed,
        )
    return None


def _is_negated(group: Group, header: str, values: pl.Series) -> bool:
    """Whether purchases are written as money leaving an account."""
    if not (values < 0).any():
        return False
    values = (
        values.filter(~(_payments(group) & (values > 0)))
        if (values < 0).sum() * 2 >= values.count()
        else values
    )
    below, above = int((values < 0).sum()), int((values > 0).sum())
    if below < above or (below == above and values.sum() >= 0):
        return False
    if below < 2 or below < _CLEAR_MAJORITY * (below + above) or values.sum() >= 0:
        group.questions.append(
            f"{header!r} has {below:,} negative and {above:,} positive amounts. Are purchases the negative ones?"
        )
    return True


def _with_refunds(group: Group, sql: str, values: pl.Series) -> tuple[str, pl.Series]:
    """Credit notes that only their type or status tells from invoices."""
    for field in ("type", "status"):
        for header in group.headers(field)[:1]:
            # A status such as Refunded may stand on the purchase itself, so `ingest` asks about it.
            kinds = {
                v
                for v in group.distinct(header)
                if is_refund(v) and (field == "type" or meaning(v) == CREDIT)
            }
            unsigned = (group.cells[header].is_in(kinds) & (values > 0)).fill_null(False)
            if unsigned.any():
                sql = f"CASE WHEN {quoted(header)} {among(kinds)} THEN -abs({sql}) ELSE {sql} END"
                return sql, (-values).zip_with(unsigned, values)
    return sql, values


def _scale_price(group: Group) -> None:
    """A price may be in cents, or for a hundred units or a pack."""
    if not (group.has("unit_price") and group.has("quantity")):
        return
    price = group.headers("unit_price")[0]
    sql = number(price) + " * 0.01" * ("cents" in words(price))
    if per := _price_unit(group, price):
        sql += f" / coalesce(nullif({number(per)}, 0), 1)"
    if sql != number(price):
        group.expressions["unit_price"] = sql


def _price_unit(group: Group, price: str) -> str | None:
    others = group.unmapped("", "quantity")
    if not group.has("amount"):
        for header in filter(is_price_unit, group.cells.columns):
            if header not in others and group.distinct(header) & {"C", "M", "H", "K", "CWT"}:
                group.questions.append(
                    f"How many units is a price for, by {header!r}? Divide the amount by that."
                )
        return next(filter(is_price_unit, others), None)
    quantity, amount = (group.numbers(group.headers(name)[0]) for name in ("quantity", "amount"))
    ratio = quantity * group.numbers(price) / amount
    most = 0.9 * int(ratio.is_finite().sum())
    if ((ratio - 1).abs() < 0.01).sum() >= most:
        return None
    fits = (h for h in others if ((ratio / group.numbers(h) - 1).abs() < 0.01).sum() >= most)
    return next(fits, None)


def _multiply(group: Group) -> None:
    """With no amount, a line is worth its quantity at its price, less any discount."""
    quantity, price = group.headers("quantity")[0], group.headers("unit_price")[0]
    plain_sql = f"{number(quantity)} * {number(price)}"
    sql = f"{number(quantity)} * {group.expressions.get('unit_price', number(price))}"
    discounts = [h for h in group.cells.columns if "discount" in words(h)]
    blank = [h for h in discounts if words(h) & {"amount", "value", "total", "percent"}]
    discounts = [h for h in discounts if group.cells[h].count()] or blank
    for header in discounts:
        cells, value = group.cells[header], f"coalesce({number(header)}, 0)"
        is_amount, is_percent = words(header) & {"amount", "value", "total"}, "percent" in words(header)
        has_sign = cells.str.ends_with("%").any()
        is_unused = not (has_sign or group.numbers(header).abs().sum())
        # A later file may use it. Two columns may then state one discount.
        if is_unused and (discounts[1:] or "net" in words(price) or not (is_amount or is_percent)):
            continue
        if has_sign := has_sign or (is_unused and is_percent):
            digits = f"nullif(regexp_replace({quoted(header)}, '^[^0-9]*$|[% ]+$', ''), '')"
            value = f"coalesce(replace({digits}, ',', '.')::DECIMAL(9, 4), 0)"
        if "net" in words(price):
            group.questions.append(f"Is {price!r} before {header!r}? This takes it to be.")
        if is_amount and not has_sign:
            sql = f"{sql} - abs({value})"
            continue
        sql = f"{sql} * (100 - {value}) / 100"
        if not has_sign and (not is_percent or (group.numbers(header) < 1).all()):
            group.questions.append(
                f"Is {header!r} a percentage, a fraction or an amount? This takes the first."
            )
    sql, _ = _with_refunds(group, sql, group.numbers(quantity) * group.numbers(price))
    if sql != plain_sql:
        group.expressions["amount"] = sql
