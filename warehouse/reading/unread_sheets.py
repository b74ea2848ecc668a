"""Sheets that lack the mapped headers, and so are not read, although they hold purchases."""

from datetime import timedelta

import polars as pl

from ...schemas.errors import ExportError
from .dates import is_date, parse_dates
from .numbers import read_numbers
from .sheet import Sheet
from .table import Table

_TOP_ROWS = 1_000
_NEAR = timedelta(days=366)


def refuse_unread_purchases(sheets: list[Sheet], tables: list[Table], rows: pl.DataFrame) -> None:
    """`rows` are the purchases in `tables`."""
    for sheet in sheets:
        if not any(table.sheet is sheet for table in tables) and _has_other_purchases(sheet, rows):
            raise ExportError(
                f"sheet {sheet.name!r} looks like more purchases, but lacks the headers of {tables[0].sheet.name!r}. "
                "List its headers too in `columns`, or name the one `sheet` to read."
            )


def _has_other_purchases(sheet: Sheet, rows: pl.DataFrame) -> bool:
    """It has amounts, and known suppliers on new days. A summary, a master or a sheet of lines does not."""
    known = rows.drop_nulls("order_date")
    cells = sheet.cells.head(_TOP_ROWS)
    cells = cells.filter(pl.sum_horizontal(pl.all().is_not_null()) > 2)
    if known.is_empty() or any(_mostly(column.is_in(known["order_id"].implode())) for column in cells):
        return False
    start, end = known.select(first=pl.min("order_date") - _NEAR, last=pl.max("order_date") + _NEAR).row(0)
    days = {column.name: _days(column) for column in cells if _mostly(is_date(column))}
    days = {name: column for name, column in days.items() if _mostly(column.is_between(start, end))}
    if not any(_mostly(read_numbers(column).is_number()) for column in cells.drop(days)):
        return False
    # An id that is a short number could be a quantity or an amount.
    suppliers = known.unpivot(["supplier_name", "supplier_id"], index="order_date", value_name="supplier")
    suppliers = suppliers.filter(pl.col("supplier").str.contains(r"\p{L}|^\d{5,}$"))
    named = [column for column in cells if column.is_in(suppliers["supplier"].implode()).any()]
    seen = suppliers.select(pl.struct("order_date", "supplier")).to_series().implode()
    repeats = [
        _mostly(pl.DataFrame({"order_date": day, "supplier": supplier}).to_struct().is_in(seen))
        for day in days.values()
        for supplier in named
    ]
    return bool(repeats) and not any(repeats)


def _mostly(flags: pl.Series) -> bool:
    return 2 * flags.sum() >= max(len(flags), 1)


def _days(texts: pl.Series) -> pl.Series:
    try:
        return parse_dates(texts, day_first=True)
    except ExportError:
        return pl.Series(dtype=pl.Date).clear(len(texts))
