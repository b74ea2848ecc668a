"""Sheets that lack the mapped headers, and so are not read, although they hold purchases."""

import re
from collections.abc import Sequence
from datetime import timedelta

import polars as pl

from ...schemas.errors import ExportError
from ...schemas.settings.sources import ExportSettings
from .dates import is_date, parse_dates
from .mapping import Mapping
from .numbers import read_numbers
from .sheet import Sheet
from .table import Table, find_tables

_TOP_ROWS = 1_000
_NEAR = timedelta(days=366)
# Not a currency's code or a unit.
_NAME = r"\p{Lu}\p{Ll}|\p{L}{4}|\p{Lo}{2}"
_PLAN = re.compile(r"(?i)\b(?:budget|forecast|plan|presupuesto)s?\b")
_PLANNED = re.compile(rf"{_PLAN.pattern}[ \d/-]*")


def refuse_unread_purchases(
    sheets: list[Sheet], tables: list[Table], rows: pl.DataFrame, others: Sequence[ExportSettings]
) -> None:
    """`rows` are the purchases in `tables`. The `others` read the same file."""
    for sheet in sheets:
        if any(table.sheet is sheet for table in tables):
            continue
        has_more = _continues(sheet, tables[0]) or _has_other_purchases(sheet, rows)
        if has_more and not any(_reads(other, sheet) for other in others):
            raise ExportError(
                f"sheet {sheet.name!r} looks like more purchases, but lacks the headers of {tables[0].sheet.name!r}. "
                "Give it those, list its own too in `columns`, or name the one `sheet` to read."
            )


def _reads(export: ExportSettings, sheet: Sheet) -> bool:
    try:
        return bool(find_tables([sheet], Mapping.of(export).columns, export.sheet))
    except ExportError:
        return False


def _continues(sheet: Sheet, table: Table) -> bool:
    position = table.positions.get("order_date")
    if position is None or sheet.cells.width != table.sheet.cells.width:
        return False
    return _mostly(is_date(sheet.cells.to_series(position).head(_TOP_ROWS)))


def _has_other_purchases(sheet: Sheet, rows: pl.DataFrame) -> bool:
    """It has amounts, and suppliers on new days. A summary, a master or a sheet of lines does not."""
    known = rows.drop_nulls("order_date")
    cells = sheet.cells.head(_TOP_ROWS)
    cells = cells.filter(pl.sum_horizontal(pl.all().is_not_null()) > 2)
    if known.is_empty() or any(_mostly(column.is_in(known["order_id"].implode())) for column in cells):
        return False
    start, end = known.select(first=pl.min("order_date") - _NEAR, last=pl.max("order_date") + _NEAR).row(0)
    days = {column.name: _days(column) for column in cells if _mostly(is_date(column))}
    days = {name: column for name, column in days.items() if _mostly(column.is_between(start, end))}
    rest = cells.drop(days)
    amounts = [numbers for numbers in map(read_numbers, rest) if _mostly(numbers.is_number())]
    sums = [numbers.parsed(".")["value"].sum() for numbers in amounts]
    if not days or not amounts or known["money"].sum() in sums:
        return False
    # An id that is a short number could be a quantity or an amount.
    suppliers = known.unpivot(["supplier_name", "supplier_id"], index="order_date", value_name="supplier")
    suppliers = suppliers.filter(pl.col("supplier").str.contains(r"\p{L}|^\d{5,}$"))
    named = [column for column in rest if column.is_in(suppliers["supplier"].implode()).any()]
    if not named:
        return any(map(_holds_names, rest)) and not _is_plan(sheet, pl.concat(days.values()))
    seen = suppliers.select(pl.struct("order_date", "supplier")).to_series().implode()
    return not any(
        _mostly(pl.DataFrame({"order_date": day, "supplier": supplier}).to_struct().is_in(seen))
        for day in days.values()
        for supplier in named
    )


def _holds_names(texts: pl.Series) -> bool:
    """The first may be a header."""
    return (names := texts[1:]).n_unique() > 1 and _mostly(names.str.contains(_NAME))


def _is_plan(sheet: Sheet, days: pl.Series) -> bool:
    is_by_month = ((days.dt.day() == 1) | (days == days.dt.month_end())).all()
    # A column such as `Budget code` is found among invoices too.
    is_named = _PLAN.search(sheet.name) or any(_PLANNED.fullmatch(text or "") for text in sheet.cells.row(0))
    return bool(is_by_month and is_named)


def _mostly(flags: pl.Series) -> bool:
    return 2 * flags.sum() >= max(len(flags), 1)


def _days(texts: pl.Series) -> pl.Series:
    try:
        return parse_dates(texts, day_first=True)
    except ExportError:
        return pl.Series(dtype=pl.Date).clear(len(texts))
