"""A month's result tables as one workbook, or as a folder of files."""

from pathlib import Path

import polars as pl

from ..schemas.errors import SettingsError
from ..schemas.month import Month
from ..schemas.project import Project
from ..warehouse.database import quoted
from .files import SUFFIXES, remove_file, write_file, write_table, write_workbook
from .results import MonthResults, open_results, out_of_date

GUIDE_SHEET = "About the columns"
STALE_SHEET = "Out of date"
STALE_FILE = "OUT_OF_DATE.txt"


def export_month(
    project: Project,
    to: Path,
    month: Month | None = None,
    format: str | None = None,
    why_stale: str | None = None,
) -> Path:
    """Empty tables are written too, so that no file of an earlier export passes for this month's.

    `why_stale` is for what the warehouse cannot know: a change since it was published.
    """
    suffix = _suffix(to, format)
    if to.resolve().is_relative_to(project.root / "inbox"):
        raise SettingsError(
            f"{to} is in the inbox, where results could be loaded as orders. Export elsewhere."
        )
    with open_results(project, month) as results:
        tables = {name: results.sql(f"FROM {quoted(name)} ORDER BY ALL") for name in results.tables}
        why_stale = why_stale or results.why_stale()
    warning = why_stale and out_of_date(results.month, why_stale)
    if suffix == ".xlsx":
        sheets = {STALE_SHEET: pl.DataFrame({"warning": [warning]})} if warning else {}
        sheets |= {"findings": tables["findings"], GUIDE_SHEET: _guide(results, tables), **tables}
        write_workbook(sheets, to)
        return to
    # The warning comes first and goes last, so that an export cut short never has stale tables without it.
    if warning:
        write_file(f"{warning}\n".encode(), to / STALE_FILE)
    for name, rows in tables.items():
        write_table(rows, to / f"{name}{suffix}")
    if not warning:
        remove_file(to / STALE_FILE)
    return to


def _suffix(to: Path, format: str | None) -> str:
    named = to.suffix.lower() if to.suffix.lower() in SUFFIXES else None
    asked = format and f".{format}"
    if named and asked and named != asked:
        raise SettingsError(f"{to.name} ends in {named}, but the format is {format}. Leave one of them out.")
    return named or asked or ".csv"


def _guide(results: MonthResults, tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """A row for each table, and then one for each of its columns."""
    lines = []
    for name, rows in tables.items():
        table = results.tables[name]
        meanings = {
            c.name: c.meaning.replace("project currency", results.settings.currency) for c in table.columns
        }
        lines.append((name, "(each row)", table.grain))
        for before, column in zip([None, *rows.columns], rows.columns, strict=False):
            lines.append((name, column, meanings.get(column, f"The name that goes with {before}")))
    return pl.DataFrame(lines, schema=["table", "column", "meaning"], orient="row")
