"""Rows that are not spend, where no status says so: flagged, superseded, or repeated by their parts."""

import re

import polars as pl

from ..database import quoted
from .groups import Group
from .header_words import words
from .sql import among, number
from .vocabulary import LIKE_DOCUMENT, term

_NO = {"no", "n", "f", "false", "0", "nein", "non", "nej", "falso", "faux", "falsch", "-"}
_YES = (
    r"^(?:y|yes|t|true|1|ja|j|si|sí|s|oui|o|x|l|\W|wahr|vrai|verdadero|(?:cancel|void|delet|an+ul|storn).*"
    r"|\d+\W.*\d|\d{8})$"
)
_NO_DATE = r"^(?:\d\d?\W\d\d?\W)?(?:000[01]|1753|1899|190[01]|9999)(?:\W|\d{4}$|$)"
_FLAG_WORDS = {"cancelled", "indicator", "date", "on", "at", "line", "order", "item"}
_SPLIT = r"(?i)split|parent|aufgeteilt|divid|desglos|ventil|opdelt"


def find_exclusions(group: Group) -> None:
    """Sets `not_spend`. It comes before roles, which go by the rows that are left."""
    _flags(group)
    _revisions(group)
    _split_parents(group)


def _flags(group: Group) -> None:
    for header in group.cells.columns:
        # SAP's lists shorten the deletion indicator to a letter.
        is_of_sap = header == "D" and group.distinct(header) in ({"L"}, {"L", "S"})
        if not is_of_sap and ("cancelled" not in words(header) or not words(header) <= _FLAG_WORDS):
            continue
        cells = group.cells[header].str.to_lowercase()
        values = cells.drop_nulls().unique()
        # Databases write 0000-00-00 or 1900-01-01 for no date.
        no = _NO | set(values.filter(values.str.contains(_NO_DATE)))
        marks = set(values) - no
        odd = [value for value in marks if not re.search(_YES, value)]
        # A date on most rows is rather a deadline: cancel if not shipped by then.
        if odd or 2 * cells.is_in(marks).sum() > len(cells):
            group.questions.append(
                f"Which values of {header!r} mark a cancelled row, if any? It has {min(odd or marks)!r}. "
                "Say so in `not_spend`."
            )
            continue
        # Where the mark is a word, a later file may spell out the opposite.
        is_word = values.is_empty() or any(value.isalnum() or value in no for value in values)
        test = f"lower({quoted(header)}) NOT {among(no)}" if is_word else f"{quoted(header)} IS NOT NULL"
        group.rule_out("cancelled", test, pl.col(header).str.to_lowercase().is_in(marks))


def document_keys(group: Group) -> list[str]:
    """The headers that may tie a purchase's rows together."""
    others = [h for h in group.cells.columns if re.search(LIKE_DOCUMENT, term(h)) or "no" in words(h)]
    parties = {"supplier", "buyer", "company", "item", "line", "revision", "card", "account", "category"}
    return [*group.headers("order_id")[:1], *(header for header in others if not words(header) & parties)]


def line_numbers(group: Group) -> list[str]:
    return [header for header in group.cells.columns if words(header) - {"no", "order"} == {"line"}]


def _revisions(group: Group) -> None:
    cells = group.cells
    versions = [
        h for h in cells.columns if words(h) - {"no", "order", "document"} in ({"revision"}, {"amendment"})
    ]
    if not versions or not (keys := document_keys(group)):
        return
    version, key = versions[0], keys[0]
    is_number = cells[version].str.contains(r"^\d+$").all()
    own = pl.col(version).cast(pl.Float64).fill_null(0) if is_number else pl.col(version).fill_null("")
    old = cells.select((own < own.max().over(key)) & pl.col(key).is_not_null()).to_series()
    if not old.any():
        # Nothing shows yet whether a revision restates its order, but it does restate its own lines.
        if is_number and "revision" in words(version) and (line := line_numbers(group)):
            value, by = f"try_cast({quoted(version)} AS INTEGER)", f"{quoted(key)}, {quoted(line[0])}"
            is_old = f"{value} < max({value}) OVER (PARTITION BY {by})"
            group.not_spend["superseded"] = f"{quoted(key)} IS NOT NULL AND {is_old}"
        return
    lines = line_numbers(group) or group.headers("item_number")
    loses_lines = lines and cells.filter(~old).n_unique([key, lines[0]]) < cells.n_unique([key, lines[0]])
    is_ordered = is_number or cells[version].str.len_chars().drop_nulls().n_unique() == 1
    value = f"coalesce({number(version)}, 0)" if is_number else f"coalesce({quoted(version)}, '')"
    test = f"{value} < max({value}) OVER (PARTITION BY {quoted(key)})"
    if loses_lines or not is_ordered or "amendment" in words(version):
        group.offers["superseded"] = test
        group.questions.append(
            f"Does the last {version!r} restate its whole order? If so, take the # off `superseded`."
        )
    else:
        group.not_spend["superseded"] = test
        group.exclude(old)


def _split_parents(group: Group) -> None:
    money = group.money or ""
    if money not in group.cells or not (keys := document_keys(group)):
        return
    parents = [header for header in group.cells.columns if "parent" in words(header)]
    own = next((key for key in keys if key not in parents), None)
    if own is None:
        return
    key = [*parents[:1], own]
    amount, whole = pl.col("amount"), pl.col("whole")
    rows = pl.DataFrame(
        {"key": group.cells.select(pl.coalesce(key)).to_series(), "amount": group.numbers(money)}
    )
    rows = rows.with_columns(several=(pl.len().over("key") > 2) & pl.col("key").is_not_null())
    adds_up = ((2 * amount - amount.sum().over("key")).abs() < 0.005) & (amount != 0)
    rows = rows.with_columns(whole=(pl.col("several") & adds_up).fill_null(False))
    rows = rows.with_columns(part=whole.any().over("key") & ~whole)
    if 2 * rows["whole"].sum() <= rows.filter("several")["key"].n_unique():
        return
    wholes, parts = group.cells.filter(rows["whole"]), group.cells.filter(rows["part"])
    # The mark keeps the condition from taking a later purchase whose lines happen to add up.
    marks = [f"{quoted(c.name)} IS NULL" for c in wholes if not c.count() and not parts[c.name].has_nulls()]
    marks += [
        f"regexp_matches({quoted(c.name)}, '{_SPLIT}')"
        for c in wholes
        if c.fill_null("").str.contains(_SPLIT).all()
    ]
    by = f"coalesce({', '.join(map(quoted, key))})" if parents else quoted(own)
    over = f"OVER (PARTITION BY {by})"
    test = f"{by} IS NOT NULL AND 2 * {number(money)} = sum({number(money)}) {over}"
    # Only a mark or a record type tells a whole from its one part.
    if marks:
        group.not_spend["split"] = f"{marks[0]} AND {test} AND count(*) {over} > 1"
        group.exclude(rows["whole"])
    elif wholes.height > 1:
        kinds = [c for c in wholes if c.n_unique() == 1 and c[0] and c[0] not in parts[c.name]]
        kind = next((f"{quoted(c.name)} {among({c[0]})}" for c in kinds if c.name != money), None)
        test += f" AND count(*) {over} > {1 if kind else 2}"
        group.offers["split"] = f"{kind} AND {test}" if kind else test
        group.questions.append(
            f"In most of {own!r}, one row equals the sum of the others. "
            f"If it repeats them, take the # off `split`."
        )
