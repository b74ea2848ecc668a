"""Values that a report prints once for several rows: on an order's first line, or as a heading."""

import re
from dataclasses import replace

import polars as pl

from ...schemas.tables.inputs import ORDER_FIELDS
from ..database import quoted
from .guesses import Guess
from .header_words import words

_TOTAL = r"(?i)\b(?:(?:sub|sous)?-?total\w*|sum\w{0,2}|\w*summe|gesamt|i alt)\b"
_LABEL = r"(?i)^(?:vendor|supplier|payee|merchant|lieferant|kreditor|proveedor|fournisseur|leverandør)\s*:\s*"


def with_layout(file: Guess) -> Guess:
    """`file` with the fields that fill down, and its sample filled as the reader will fill it."""
    if file.master or "order_date" not in file.columns or not file.is_priced:
        return file
    _take_headings(file)
    file.fill_down.extend(name for name in _on_first_lines(file) if name not in file.fill_down)
    if not file.fill_down and _is_unmerged(file):
        file.fill_down.append("supplier_name")
    if not file.fill_down:
        return file
    is_record = file.sample.dated(file.columns["order_date"]) | _continues(file)
    filled = file.sample.cells.with_columns(
        pl.col(file.columns[name]).forward_fill() for name in file.fill_down if name not in file.expressions
    )
    return replace(file, sample=replace(file.sample, cells=filled.filter(is_record)))


def _is_priced(file: Guess) -> pl.Series:
    money = next(name for name in ("amount", "unit_price", "total") if name in file.columns)
    return file.sample.numbers(file.columns[money]).is_not_null()


def _continues(file: Guess) -> pl.Series:
    """The rows with no date that have an amount, and say what was bought as the dated rows do."""
    cells, date = file.sample.cells, file.columns["order_date"]
    undated = cells[date].is_null() & (file.sample.dated(date).cum_sum() > 0)
    if not undated.any():
        return undated
    telling = [file.columns[name] for name in ("description", "item_number") if name in file.columns]
    telling += [header for header in cells.columns if words(header) - {"no"} == {"invoice"}]
    says = (pl.lit(cells[header].str.contains(_TOTAL).not_().fill_null(False)) for header in telling)
    return pl.select(pl.lit(undated & _is_priced(file)) & pl.any_horizontal(*says, False)).to_series()


def _on_first_lines(file: Guess) -> list[str]:
    later = file.sample.cells.filter(_continues(file))
    blank = [
        name
        for name in ORDER_FIELDS
        if name != "total" and name in file.columns and not later[file.columns[name]].count()
    ]
    # A row that has lost its date still has its own supplier and id.
    own = {"supplier_name", "supplier_id"} & file.columns.keys() or {"order_id"} & file.columns.keys()
    return blank if later.height and own and own <= set(blank) else []


def _is_unmerged(file: Guess) -> bool:
    """Merged cells saved as text: each supplier is named once, on the first of its rows."""
    if "supplier_name" not in file.columns or "supplier_id" in file.columns:
        return False
    names = file.records["supplier_name"]
    runs = (names.is_null() & names.shift().is_not_null()).sum()
    is_once = not names.drop_nulls().is_duplicated().any()
    return runs > 1 and 2 * runs >= names.count() and names[0] is not None and is_once


def _take_headings(file: Guess) -> None:
    cells, dated = file.sample.cells, file.sample.dated(file.columns["order_date"])
    named = file.columns.get("supplier_name")
    if dated.all() or not dated.any() or (named and cells[named].filter(dated).count()):
        return
    alone = cells.select(pl.sum_horizontal(pl.all().is_not_null()) == 1).to_series()
    heads = alone & ~dated & dated.shift(-1, fill_value=False)
    header = named or max(cells.columns, key=lambda name: cells[name].filter(heads).count())
    headings = cells[header].filter(heads).drop_nulls()
    # The first purchase must be under a heading, or these are only notes.
    if headings.is_empty() or not heads[: dated.arg_true()[0]].any():
        return
    labelled = headings.str.contains(_LABEL).all()
    title = words(file.sample.title)
    of_suppliers = named or labelled or "supplier" in title or not title & {"account", "category"}
    field = "supplier_name" if of_suppliers else "category_name"
    if not named and field in file.columns:
        return
    if cells[header].filter(dated).count() or labelled:
        blank = next(name for name in cells.columns if name != header and cells[name].filter(dated).count())
        text = f"regexp_replace({quoted(header)}, '^[^:]*: *', '')" if labelled else quoted(header)
        file.expressions[field] = f"CASE WHEN {quoted(blank)} IS NULL THEN {text} END"
    elif not named and not re.fullmatch(r"column \d+", header):
        # Its own header says what it is.
        return
    file.columns[field] = header
    file.fill_down.append(field)
