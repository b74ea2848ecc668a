"""Commands that turn a month's results into files."""

from pathlib import Path
from typing import Literal

from .options import HERE, ProjectFolder


def report(*, month: str | None = None, project: ProjectFolder = HERE) -> None:
    """Write a month's report, as one HTML file in reports/.

    Args:
        month: As YYYY-MM. By default, the newest analysed month.
    """
    from ..report.page import write_report
    from ..schemas.month import Month
    from ..schemas.project import Project

    print(write_report(Project.open(project), None if month is None else Month.parse(month)))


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
    from ..schemas.month import Month
    from ..schemas.project import Project

    print(export_month(Project.open(project), to, None if month is None else Month.parse(month), format))
