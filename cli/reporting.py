"""Commands that turn a month's results into files."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ..schemas.month import Month
from ..schemas.wording import counted
from .options import HERE, ProjectFolder

if TYPE_CHECKING:
    from ..schemas.project import Project


def report(*, month: str | None = None, project: ProjectFolder = HERE) -> None:
    """Write a month's report, as one HTML file in reports/.

    Args:
        month: As YYYY-MM. By default, the newest analysed month.
    """
    from ..flows.own_steps import analyses_of
    from ..report.page import write_report

    opened, chosen, why_stale = _open_and_warn(project, month)
    print(write_report(opened, chosen, why_stale, analyses_of(opened)))


def export(
    *,
    to: Path,
    month: str | None = None,
    format: Literal["csv", "parquet"] | None = None,
    project: ProjectFolder = HERE,
) -> None:
    """Write a month's result tables, with names beside ids.

    Args:
        to: A workbook if it ends in .xlsx, and otherwise a folder with a file for each table.
        month: As YYYY-MM. By default, the newest analysed month.
        format: Of a folder's files. By default csv, unless the folder's name ends in .parquet.
    """
    from ..report.export import export_month

    opened, chosen, why_stale = _open_and_warn(project, month)
    print(export_month(opened, to, chosen, format, why_stale))


def _open_and_warn(folder: Path, month: str | None) -> tuple["Project", Month, str | None]:
    """Return the project, the month to show, and a warning if its results are out of date."""
    from ..flows.pending import pending_work
    from ..report.results import open_results, out_of_date
    from ..schemas.project import Project

    project = Project.open(folder)
    with open_results(project, None if month is None else Month.parse(month)) as results:
        chosen, why_stale = results.month, results.why_stale()
    pending = pending_work(project)
    for fault in pending.faults:
        _warn(f"Could not check whether the results are up to date. {fault}")
    why_stale = why_stale or pending.months.filter(month=chosen.first_day)["reason"].item()
    if pending.reviews["is_blocking"].any():
        _warn("The results leave out the files that wait for `spendtide review`.")
    elif pending.rederives:
        why_stale = (
            why_stale or "The files, sources, aliases, rates or categories changed after they were published"
        )
    if pending.new_files:
        _warn(f"The results leave out {counted(len(pending.new_files), 'new file')} in the inbox.")
    if why_stale:
        _warn(out_of_date(chosen, why_stale))
    return project, chosen, why_stale


def _warn(sentence: str) -> None:
    from .terminal import printable

    print(f"Warning: {printable(sentence)}", file=sys.stderr)
