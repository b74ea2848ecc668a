"""Reading one export: from its bytes to typed rows, with every row accounted for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ...schemas.errors import ExportError
from ...schemas.settings.sources import ExportSettings, SourceSettings
from ...schemas.tables.inputs import INPUTS, TRADE_ROLES
from ...schemas.validation import validated
from .copies import refuse_doubtful_sheets, without_exact_copies
from .denomination import refuse_unread_currency
from .distinct import distinct_texts
from .formats import read_sheets
from .mapping import Mapping
from .not_spend import Verdicts, with_not_spend
from .numbers import DECIMAL, read_numbers
from .records import find_records, is_priced
from .rows import key_field, parse_records
from .table import Table, find_tables
from .totals import without_totals
from .unread_sheets import refuse_unread_purchases

VERSION = 9
"""Raised when the same bytes would be read differently."""
_PLACE = pl.col("table", "row", "row_number")


@dataclass(frozen=True)
class Export:
    rows: pl.DataFrame
    """The rows of `INPUTS[role]`, with the mapping's dimensions and, for orders and lines, `not_spend_reason`.
    `row_number` is a spreadsheet's, and continues across sheets."""
    rejected: pl.DataFrame
    """`row_number`, `reason`, the `order_date`, `order_id` and `amount` where readable, and its `content`."""
    skipped: pl.DataFrame
    """`row_number`, `amount` and `content` of the rows that are not data, but have money on them."""
    rows_read: int
    rows_skipped: int
    """Rows that are not data: titles, notes, blanks, totals and headers."""
    has_ids: bool
    """Whether every table in the file has an `order_id`."""


def read_export(
    path: Path,
    name: str,
    role: str,
    source: SourceSettings,
    currency: str,
    verdicts: Verdicts | None = None,
    *,
    others: Sequence[ExportSettings] = (),
) -> Export:
    """Reads the file at `path`, which messages call `name`. Rows that name no currency are in `currency`.

    The `others` read the same file, and may take the sheets that this export leaves.
    """
    try:
        return _read(path, role, source, currency, verdicts or {}, others)
    except ExportError as error:
        raise ExportError(f"Cannot read {name}: {error}") from error


def _read(
    path: Path,
    role: str,
    source: SourceSettings,
    currency: str,
    verdicts: Verdicts,
    others: Sequence[ExportSettings],
) -> Export:
    settings = source.exports[role]
    mapping = Mapping.of(settings)
    sheets = read_sheets(path, source.encoding, separator=source.separator)
    if settings.sheet is None:
        sheets = without_exact_copies(sheets)
    tables = find_tables(sheets, mapping.columns, settings.sheet)
    found = _records(tables, mapping, role, source)
    headers = {
        field: header for table in reversed(tables) for field, header in mapping.headers(table).items()
    }
    computed = distinct_texts(found[field] for field in mapping.formulas if field in found)
    texts = pl.concat([computed, *(sheet.texts for sheet in sheets)])
    records = parse_records(found.filter(found["is_record"]), texts, headers, role, source, currency)
    parsed, extras = without_totals(records, texts, role, headers), mapping.dimensions
    if role in TRADE_ROLES:
        parsed, extras = with_not_spend(parsed, source, verdicts), [*extras, "not_spend_reason"]
        refuse_doubtful_sheets(parsed, tables, list(headers))
        if not (parsed["marks"] != "").any():
            for table in tables:
                refuse_unread_currency(table, source, currency)
        if settings.sheet is None:
            refuse_unread_purchases(sheets, tables, parsed, others)
    if role == "lines" and source.orders:
        parsed = _without_lines_that_are_not_spend(parsed, source.orders)
    accepted, faulty = (
        parsed.filter(pl.col("reason").is_null()),
        parsed.filter(pl.col("reason").is_not_null()),
    )
    left_out = _asides(found, role, source)
    if records.height > parsed.height:
        left_out = left_out.vstack(records.join(parsed, on="row_number", how="anti").select(_PLACE, "money"))
    order_id = pl.col("order_id") if "order_id" in faulty.columns else pl.lit(None, pl.String)
    rows_read = sum(len(table.rows) for table in tables)
    return Export(
        rows=validated(INPUTS[role], accepted).hstack(accepted.select(extras).get_columns()),
        rejected=_shown(faulty, tables, "reason", "order_date", order_id.alias("order_id")),
        skipped=_shown(left_out.filter(pl.col("money") != 0).sort("row_number"), tables),
        rows_read=rows_read,
        rows_skipped=rows_read - parsed.height,
        has_ids=all("order_id" in mapping.headers(table) for table in tables),
    )


def _without_lines_that_are_not_spend(lines: pl.DataFrame, headers: ExportSettings) -> pl.DataFrame:
    """An order is spend or not as a whole. If its header has no total, lines that all are not spend make it so."""
    is_kept = pl.col("not_spend_reason").is_null() | pl.col("reason").is_not_null()
    if "total" not in headers.columns and lines["not_spend_reason"].count():
        is_kept |= ~is_kept.any().over("order_id")
    return lines.filter(is_kept)


def _records(tables: list[Table], mapping: Mapping, role: str, source: SourceSettings) -> pl.DataFrame:
    parts, rows_above = [], 0
    for index, table in enumerate(tables):
        found = find_records(
            table, mapping, INPUTS[role].column_names[1:], key_field(role, source), source.decimal
        )
        row_number = pl.col("row").cast(pl.Int64) + (rows_above - table.rows.start + 1)
        parts.append(found.with_columns(row_number=row_number, table=index))
        rows_above += len(table.rows)
    return pl.concat(parts)


def _asides(found: pl.DataFrame, role: str, source: SourceSettings) -> pl.DataFrame:
    """The titles, notes and totals that have money on them, read with the file's decimal mark."""
    asides = found.filter(~found["is_record"])
    asides = asides.filter(is_priced(asides)) if asides.height else asides
    if asides.is_empty() or role not in TRADE_ROLES:
        return asides.clear().select(_PLACE, money=pl.lit(None, DECIMAL))
    field = "amount" if role == "lines" and asides["amount"].count() else "total"
    mark = read_numbers(found[field], found[f"{field}_is_number"]).evident_mark() or source.decimal or "."
    numbers = read_numbers(asides[field], asides[f"{field}_is_number"])
    return asides.select(_PLACE, money=numbers.parsed(mark)["value"])


def _shown(rows: pl.DataFrame, tables: list[Table], *columns: str | pl.Expr) -> pl.DataFrame:
    shown = rows.select("row_number", *columns, amount="money")
    if rows.is_empty():
        return shown.with_columns(content=pl.lit(None, pl.String))
    joined = pl.concat_str(pl.all().fill_null(""), separator=" | ").str.strip_chars_end(" |")
    content = pl.concat(
        table.sheet.cells[rows.filter(table=index)["row"]].select(content=joined)
        for index, table in enumerate(tables)
    )
    return shown.hstack(content)
