"""Reading one export: from its bytes to typed rows, with every row accounted for."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ...schemas.errors import ExportError
from ...schemas.settings.sources import SourceSettings
from ...schemas.tables.inputs import INPUTS
from ...schemas.validation import validated
from .copies import refuse_doubtful_sheets, without_exact_copies
from .formats import read_sheets
from .records import find_records
from .rows import key_field, parse_records
from .table import Table, find_tables
from .totals import without_totals, without_unlabelled_subtotals

VERSION = 2
"""Raised when the same bytes would be read differently."""


@dataclass(frozen=True)
class Export:
    rows: pl.DataFrame
    """The rows of `INPUTS[role]`. `row_number` is a spreadsheet's, and continues across sheets."""
    rejected: pl.DataFrame
    """`row_number`, `reason`, the `order_date`, `order_id` and `amount` where readable, and its `content`."""
    rows_read: int
    rows_skipped: int
    """Rows that are not data: titles, notes, blanks, totals and headers."""
    has_ids: bool
    """Whether every table in the file has a column for `order_id`."""


def read_export(path: Path, name: str, role: str, source: SourceSettings, currency: str) -> Export:
    """Reads the file at `path`, which messages call `name`. Rows that name no currency are in `currency`."""
    try:
        return _read(path, role, source, currency)
    except ExportError as error:
        raise ExportError(f"Cannot read {name}: {error}") from error


def _read(path: Path, role: str, source: SourceSettings, currency: str) -> Export:
    settings = source.exports[role]
    sheets = read_sheets(path, source.encoding, separator=source.separator)
    if settings.sheet is None:
        sheets = without_exact_copies(sheets)
    tables = find_tables(sheets, settings.columns, settings.sheet)
    records = _records(tables, INPUTS[role].column_names[1:], key_field(role, source))
    headers = {field: header for table in reversed(tables) for field, header in table.headers.items()}
    parsed = without_totals(parse_records(records, headers, role, source, currency))
    if role in ("orders", "lines"):
        parsed = without_unlabelled_subtotals(parsed, role, headers)
        refuse_doubtful_sheets(parsed, tables, list(headers))
    accepted = parsed.select(*INPUTS[role].column_names, "reason").filter(pl.col("reason").is_null())
    rows_read = sum(len(table.rows) for table in tables)
    return Export(
        rows=validated(INPUTS[role], accepted),
        rejected=_rejected(parsed.filter(pl.col("reason").is_not_null()), tables),
        rows_read=rows_read,
        rows_skipped=rows_read - parsed.height,
        has_ids=all("order_id" in table.positions for table in tables),
    )


def _records(tables: list[Table], fields: list[str], key: str | None) -> pl.DataFrame:
    parts, rows_above = [], 0
    for index, table in enumerate(tables):
        row_number = pl.col("row") + (rows_above - table.rows.start + 1)
        parts.append(find_records(table, fields, key).with_columns(row_number=row_number, table=index))
        rows_above += len(table.rows)
    return pl.concat(parts)


def _rejected(rows: pl.DataFrame, tables: list[Table]) -> pl.DataFrame:
    joined = pl.concat_str(pl.all().fill_null(""), separator=" | ").str.strip_chars_end(" |")
    content = pl.concat(
        table.sheet.cells[rows.filter(table=index)["row"]].select(content=joined)
        for index, table in enumerate(tables)
    )
    order_id = pl.col("order_id") if "order_id" in rows.columns else pl.lit(None, pl.String)
    return rows.select("row_number", "reason", "order_date", order_id=order_id, amount="money").hstack(
        content
    )
