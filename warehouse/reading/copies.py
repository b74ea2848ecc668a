"""Sheets that would count orders twice: copies, filtered views and hidden leftovers."""

from itertools import combinations

import polars as pl

from ...schemas.errors import ExportError
from .sheet import Sheet
from .table import Table

_CURE = "Delete the one that is not wanted, or name the one `sheet` to read."


def without_exact_copies(sheets: list[Sheet]) -> list[Sheet]:
    """Drop duplicate sheets, keeping the first visible one."""
    kept: list[Sheet] = []
    for sheet in sorted(sheets, key=lambda sheet: sheet.hidden):
        if not any(sheet.cells.equals(other.cells) for other in kept):
            kept.append(sheet)
    return kept


def refuse_doubtful_sheets(rows: pl.DataFrame, tables: list[Table], fields: list[str]) -> None:
    """Raise if sheets look like versions of each other, or a hidden sheet may or may not count."""
    if len({table.sheet.name for table in tables}) == 1:
        return
    sheet_of_table = {index: table.sheet.name for index, table in enumerate(tables)}
    contents = rows.select(
        sheet=pl.col("table").replace_strict(sheet_of_table, return_dtype=pl.String),
        content=rows.select(fields).hash_rows(),
    )
    sheets = {name: set(part["content"]) for (name,), part in contents.group_by("sheet", maintain_order=True)}
    for (first, these), (second, those) in combinations(sheets.items(), 2):
        if 2 * (shared := len(these & those)) > min(len(these), len(those)):
            raise ExportError(
                f"sheets {first!r} and {second!r} share {shared:,} of their rows, "
                f"which would be counted twice. {_CURE}"
            )
    for table in tables:
        if table.sheet.hidden and table.sheet.name in sheets and len(sheets) > 1:
            raise ExportError(
                f"the hidden sheet {table.sheet.name!r} also holds orders. "
                "Unhide it to have it read, delete it, or name the one `sheet` to read."
            )
