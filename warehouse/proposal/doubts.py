"""Signs that the chosen amounts would not add up to the spend. Each becomes a question."""

import re

import polars as pl

from ..database import quoted
from ..reading.not_spend import reason_by_payee
from ..reading.records import SCALED
from ..reading.statuses import CREDIT, NAMES_CREDITS, SPEND, meaning, plain
from .exclusions import document_keys, line_numbers
from .groups import Group
from .header_words import words
from .ranking import is_header

# Of the purchases. Smaller credits to nobody may be adjustments.
_UNNAMED_SHARE = 0.05
_OF_DOCUMENT = {"invoice", "order", "payment", "total", "subtotal"}
_COMING_IN = r"\b(?:in|deposits?|receipts?|eingang|entradas?)\b"
_WITHHELD = r"\b(?:retention|retain|withh[eo]ld|retenci|retenue|ritenut|\w*einbehalt|(?:wht|tds|cis|irpf)\b)"


def question_amounts(group: Group, header: str, values: pl.Series) -> None:
    """`values` are the amounts of `group.cells`, with purchases positive."""
    counts = _counts_as_spend(group, values)
    spend = values.set(~counts, None)
    # An earlier question may well be about the same rows.
    if not group.questions:
        _question_offsets(group, header, values.filter(counts))
    if not group.questions:
        _question_income(group, spend)
    _question_reversals(group, values, counts)
    _question_repeats(group, header, values)
    for file, own in group.by_file(spend):
        _question_signs_of_file(group, file.sample.path.name, own)
    _question_deductions(group, header, values)
    _question_scale(group, header)
    _question_subheaders(group, header)
    if not group.files[0].credit:
        _question_gaps(group, header, counts)


def _column(group: Group, field: str) -> pl.Series:
    blank = pl.repeat(None, pl.len(), dtype=pl.String)
    return group.cells.select(pl.coalesce(*group.headers(field), blank)).to_series()


def _counts_as_spend(group: Group, values: pl.Series) -> pl.Series:
    """The rows that no flag, status or payee rules out."""
    fields = ("supplier_name", "description", "status", "type")
    rows = pl.DataFrame({field: _column(group, field) for field in fields} | {"money": values})
    labels = group.values("status") | group.values("type")
    ruled_out = [label for label in labels if meaning(label) not in (None, SPEND, CREDIT)]
    is_out = pl.any_horizontal(
        pl.col("status", "type").is_in(ruled_out),
        reason_by_payee(rows, rows["type"]).is_not_null(),
        *(group.cells.select(flag).to_series() for flag in group.flags),
    )
    return ~rows.select(is_out.fill_null(False)).to_series()


def _question_offsets(group: Group, header: str, values: pl.Series) -> None:
    """Refunds are a small part of spend. Repayments, top-ups and the other side of a journal are as large."""
    bought, offset = float(values.clip(lower_bound=0).sum()), -float(values.clip(upper_bound=0).sum())
    # In a short file, one refund may well be most of the purchases.
    if offset and offset >= bought * (0.5 if (values < 0).sum() > 1 else 0.9):
        group.questions.append(
            f"In {header!r}, purchases of {bought:,.2f} are offset by {offset:,.2f} of the other sign. Is that all "
            "refunds? Put any payments, income or balancing entries in `not_spend`."
        )


def _question_income(group: Group, values: pl.Series) -> None:
    """A refund comes from someone who was paid. On a bank's statement, other money comes in too."""
    payees = _column(group, "supplier_name").fill_null(_column(group, "supplier_id"))
    payees = payees.fill_null(_column(group, "description"))
    paid, is_credit = payees.filter(values > 0), values < 0
    unnamed = -float(values.filter(is_credit & payees.is_null()).sum())
    if 2 * paid.count() > len(paid) and unnamed > _UNNAMED_SHARE * float(values.clip(lower_bound=0).sum()):
        group.questions.append(
            f"Rows that name nobody take {unnamed:,.2f} off the spend. Put any top-ups or transfers in `not_spend`."
        )
    elif (credit := group.files[0].credit) and re.search(_COMING_IN, plain(credit)):
        is_refund = payees.str.contains("(?i)refund") & ~payees.str.contains(r"(?i)\b(?:tax|vat|gst)\b")
        strangers = payees.filter(is_credit & ~payees.is_in(paid.drop_nulls().implode()) & ~is_refund)
        for payer in strangers.head(1):
            group.questions.append(
                f"Is what {payer!r} has under {credit!r} a refund? Put any income or transfers in `not_spend`."
            )


def _question_reversals(group: Group, values: pl.Series, counts: pl.Series) -> None:
    """A cancelled row and the entry that reverses it must both count, or neither."""
    supplier = _column(group, "supplier_id").fill_null(_column(group, "supplier_name"))
    rows = pl.DataFrame({"supplier": supplier, "value": values.abs()})
    cancelled, credits = rows.filter(~counts & (values > 0)), rows.filter(counts & (values < 0))
    unexplained = credits.join(rows.filter(counts & (values > 0)), on=rows.columns, how="anti")
    found = cancelled.join(unexplained, on=rows.columns, how="semi")
    if found.height and 2 * found.height >= cancelled.height:
        name, value = found.row(0)
        group.questions.append(
            f"Rows that are not spend, such as {value:,.2f} to {name!r}, also have a row of the other sign. "
            "If that reverses them, put it in `not_spend` too, or it is taken off twice."
        )


def _question_repeats(group: Group, header: str, values: pl.Series) -> None:
    """An invoice's total may stand on each of its rows, and an order line's value on each of its receipts."""
    if not (key := _repeat_key(group, header)):
        return
    # Files may overlap, which the loader sees to.
    file = pl.concat(pl.repeat(n, f.purchases.height, eager=True) for n, f in enumerate(group.files))
    rows = group.cells.select(key=pl.struct(key), file=file, value=values).filter(
        group.cells[key[-1]].is_not_null()
    )
    documents = rows.group_by("key", "file").agg(pl.len(), same=pl.col("value").n_unique() == 1)
    same = documents.filter(pl.col("len") > 1)["same"]
    said = words(header)
    # Equal lines are common, so an amount that may be a line's must be repeated in nearly all documents.
    is_total = group.has("order_id") or (said & _OF_DOCUMENT and not said & {"line", "item"})
    if same.sum() > (len(same) / 2 if is_total else max(4, 0.9 * documents.height)):
        by = ", ".join(map(quoted, [*key, header]))
        group.offers["repeated"] = (
            f"{quoted(key[-1])} IS NOT NULL AND row_number > min(row_number) OVER (PARTITION BY {by})"
        )
        group.questions.append(
            f"{header!r} is the same on all the rows that share {key[-1]!r}. "
            "If it counts once, take the # off `repeated`."
        )


def _repeat_key(group: Group, header: str) -> list[str]:
    """The headers that identify the document or line that `header` values."""
    said = words(header)
    if group.has("order_id"):
        is_of_line = group.has("amount") and "superseded" not in group.offers
        own = (line_numbers(group) or _items_by_payment(group))[:1] if is_of_line else []
        return own and [group.headers("order_id")[0], *own]
    own = sorted(document_keys(group), key=lambda key: not words(key) & said)[:1]
    supplier = (group.headers("supplier_id") or group.headers("supplier_name"))[:1]
    return own and list(dict.fromkeys([*supplier, *group.headers("order_date")[:1], *own]))


def _items_by_payment(group: Group) -> list[str]:
    """The headers that name an item, in a file that may list it again for each payment."""
    has_payments = any(words(header) - {"no", "amount"} == {"payment"} for header in group.cells.columns)
    return [*group.headers("item_number"), *group.headers("description")] * has_payments


def _question_gaps(group: Group, header: str, counts: pl.Series) -> None:
    """A billed or converted amount may be filled in only once it is billed, or only for foreign purchases."""
    own = group.numbers(header)
    is_partial = bool(words(header) & {"billed", "payment"})
    lacks = counts & (own.fill_null(0) == 0 if is_partial else own.is_null())
    if (
        not lacks.any()
        or len(group.headers("amount") + group.headers("total")) > 1
        or group.has("unit_price")
    ):
        return
    for other in group.files[0].sample.amounts():
        if count := (lacks & (group.numbers(other) != 0)).sum():
            group.questions.append(
                f"{header!r} has no amount in {count:,} of the rows where {other!r} has one. Which is the spend?"
            )
            return


def _question_signs_of_file(group: Group, name: str, values: pl.Series) -> None:
    names_credits = re.search(NAMES_CREDITS, plain(name))
    if names_credits and values.count() and (values > 0).all():
        group.questions.append(
            f"{name} would add to the spend, despite its name. "
            "If it holds credits, give it a source of its own, with a minus before the amount."
        )
    if not names_credits and (values < 0).sum() > max(2, (values > 0).sum()):
        group.questions.append(
            f"Most of {name} would be taken off the spend. "
            "If it only has the opposite sign, give it a source of its own."
        )


def _question_deductions(group: Group, header: str, values: pl.Series) -> None:
    """What is retained, or withheld for tax, is part of the cost although it is not in the payment."""
    amounts = group.files[0].sample.amounts()
    for other in group.cells.columns:
        if other == header or not re.search(_WITHHELD, plain(other)):
            continue
        withheld = group.numbers(other).abs()
        whole = (values.abs() + withheld).filter(withheld > 0)
        is_after = words(header) & {"payment", "payable", "due"} or any(
            (group.numbers(gross).abs().filter(withheld > 0) == whole).all() for gross in amounts
        )
        if len(whole) and is_after:
            group.questions.append(f"Is {header!r} after {other!r}? If so, add that back: it is spend too.")


def _question_scale(group: Group, header: str) -> None:
    if found := SCALED.search(group.files[0].sample.title):
        group.questions.append(
            f"The title says {found[0]!r}. Is {header!r} in thousands or millions? If so, multiply it."
        )
    cells = group.cells[header].drop_nulls() if header in group.cells else pl.Series(dtype=pl.String)
    is_padded = cells.str.contains(r"^[+-]?00").any() and cells.str.contains(r"^[+-]?\d+[+-]?$").all()
    if is_padded and "cents" not in words(header):
        group.questions.append(
            f"{header!r} has amounts like {cells[0]!r}. Are the last two digits cents? If so, multiply it by 0.01."
        )
    if words(header) == {"cost"} and group.has("quantity") and not group.has("unit_price"):
        group.questions.append(f"Is {header!r} for one unit? If so, map it as `unit_price`.")


def _question_subheaders(group: Group, header: str) -> None:
    """One header merged over several columns, such as Gross, VAT and Net, names only the first."""
    sample = group.files[0].sample
    if header in sample.cells and header in sample.headers[:-1]:
        first, following = sample.cells[header][0], sample.headers[sample.headers.index(header) + 1]
        if first and is_header(first) and following.startswith("column ") and following in sample.cells:
            group.questions.append(
                f"{header!r} heads several columns, of which {first!r} is the first. Which is the spend?"
            )
