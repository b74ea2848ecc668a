"""The result tables of one or more months, as one workbook, or as a folder of files."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from ..schemas.errors import SettingsError
from ..schemas.month import Month
from ..schemas.project import Project
from ..schemas.table import Table
from ..schemas.tables.columns import COMPANY_ID, ORDER_DATE, SUPPLIER_ID, money, text
from ..schemas.tables.findings import FINDING_ORDERS
from ..schemas.wording import listed
from ..warehouse.ddl import with_names
from .company.pack import narrowed
from .files import SHEET_ROWS, SUFFIXES, remove_file, write_file, write_table, write_workbook
from .results import MonthResults, chosen_months, open_results, out_of_date

GUIDE_SHEET = "About the columns"
STALE_SHEET = "Out of date"
STALE_FILE = "OUT_OF_DATE.txt"

_ORDERS_SHEET = "finding_orders"
_ORDERS = replace(
    FINDING_ORDERS,
    name="""(
        SELECT b.*, o.order_date, o.company_id, o.supplier_id, l.description,
            CASE WHEN b.line_number IS NULL THEN o.total ELSE l.amount END AS amount
        FROM results.finding_orders b JOIN core.orders o USING (source, order_id)
        LEFT JOIN core.order_lines l USING (source, order_id, line_number))""",
    key=tuple(FINDING_ORDERS.column_names),
    grain="One order or line behind a finding.",
    columns=(
        *FINDING_ORDERS.columns,
        ORDER_DATE,
        COMPANY_ID,
        SUPPLIER_ID,
        text("description", "What the line is for").optional(),
        money("amount", "The line's value, or the whole order's total"),
    ),
)


def export_months(
    project: Project,
    to: Path,
    month: Month | None = None,
    format: str | None = None,
    stale: Mapping[Month, str] | None = None,
    *,
    first_month: Month | None = None,
    company: str | None = None,
) -> Path:
    """The months from `first_month` to `month`, of the whole project or of one company.

    Empty tables are written too, so that no file of an earlier export passes for this one's.
    `stale` is for what the warehouse cannot know: why a month has changed since it was published.
    """
    suffix = _suffix(to, format)
    if to.resolve().is_relative_to(project.root / "inbox"):
        raise SettingsError(
            f"{to} is in the inbox, where results could be loaded as orders. Export elsewhere."
        )
    with open_results(project, month) as whole:
        months = chosen_months(whole.warehouse, first_month, whole.month)
        with narrowed(whole, company, months[0]) as results:
            described = results.tables | ({_ORDERS_SHEET: _ORDERS} if results.has_finding_orders else {})
            in_range = f"t.month BETWEEN DATE '{months[0].first_day}' AND this_month()"
            tables = {
                name: results.sql(f"{with_names(table)} WHERE {in_range} ORDER BY {_order(table)}")
                for name, table in described.items()
            }
            warnings = _warnings(results, months, stale or {})
    if suffix == ".xlsx":
        sheets = {STALE_SHEET: pl.DataFrame({"warning": warnings})} if warnings else {}
        guide = _guide(described, tables, project.settings.currency)
        write_workbook(sheets | {"findings": tables["findings"], GUIDE_SHEET: guide} | _sheets(tables), to)
        return to
    if company is not None:
        _refuse_other_files(to, {STALE_FILE, *(f"{name}{suffix}" for name in tables)})
    # The warning comes first and goes last, so that an export cut short never has stale tables without it.
    if warnings:
        write_file("".join(f"{warning}\n" for warning in warnings).encode(), to / STALE_FILE)
    for name, rows in tables.items():
        write_table(rows, to / f"{name}{suffix}")
    if not warnings:
        remove_file(to / STALE_FILE)
    return to


def _order(table: Table) -> str:
    """Sorting by the key alone, where it is known, is quicker."""
    return ", ".join(f"t.{name}" for name in table.key) or "ALL"


def _warnings(results: MonthResults, months: list[Month], stale: Mapping[Month, str]) -> list[str]:
    reasons = {month: stale.get(month) or results.why_stale(month) for month in months}
    return [out_of_date(month, why) for month, why in reasons.items() if why]


def _sheets(tables: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """The findings' orders can outnumber any table, so they run on over further sheets."""
    parts = enumerate(tables.get(_ORDERS_SHEET, pl.DataFrame()).iter_slices(SHEET_ROWS), 1)
    return tables | {_ORDERS_SHEET + f" {number}" * (number > 1): rows for number, rows in parts}


def _refuse_other_files(folder: Path, own: set[str]) -> None:
    """A folder is sent as a whole, with whatever an export of the whole project left in it."""
    if others := sorted(path.name for path in folder.glob("[!.]*") if path.name not in own):
        raise SettingsError(
            f"{folder} holds {listed(others, 3)}, which may tell of other companies. Export to a new folder."
        )


def _suffix(to: Path, format: str | None) -> str:
    named = to.suffix.lower() if to.suffix.lower() in SUFFIXES else None
    asked = format and f".{format}"
    if named and asked and named != asked:
        raise SettingsError(f"{to.name} ends in {named}, but the format is {format}. Leave one of them out.")
    return named or asked or ".csv"


def _guide(described: dict[str, Table], tables: dict[str, pl.DataFrame], currency: str) -> pl.DataFrame:
    """A row for each table, and then one for each of its columns."""
    lines = []
    for name, rows in tables.items():
        table = described[name]
        meanings = {c.name: c.meaning.replace("project currency", currency) for c in table.columns}
        lines.append((name, "(each row)", table.grain))
        for before, column in zip([None, *rows.columns], rows.columns, strict=False):
            lines.append((name, column, meanings.get(column, f"The name that goes with {before}")))
    return pl.DataFrame(lines, schema=["table", "column", "meaning"], orient="row")
