"""Commands that turn a month's results into files."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from ..schemas.errors import SettingsError
from ..schemas.month import Month
from ..schemas.wording import counted
from .options import HERE, ProjectFolder

if TYPE_CHECKING:
    from ..schemas.project import Project


def report(*, month: str | None = None, company: str | None = None, project: ProjectFolder = HERE) -> None:
    """Write a month's report, as one HTML file in reports/.

    Args:
        month: As YYYY-MM. By default, the newest analysed month.
        company: An id or whole name, in any case. Its report holds no other company's figures, and goes in
            reports/companies/.
    """
    from ..flows.own_steps import analyses_of
    from ..report.page import write_company_report, write_report

    opened, [chosen], stale = _open_and_warn(project, month, month, company)
    if company is None:
        print(write_report(opened, chosen, stale.get(chosen), analyses_of(opened)))
    else:
        print(write_company_report(opened, company, chosen))


def export(
    *,
    to: Path,
    month: str | None = None,
    first: Annotated[str | None, Parameter(name="--from")] = None,
    through: str | None = None,
    company: str | None = None,
    format: Literal["csv", "parquet"] | None = None,
    project: ProjectFolder = HERE,
) -> None:
    """Write the result tables of a month or a range of months, with names beside ids.

    Args:
        to: A workbook if it ends in .xlsx, and otherwise a folder with a file for each table.
        month: As YYYY-MM. By default, the newest analysed month.
        first: The first month of a range, as YYYY-MM.
        through: The last month of that range. By default, the newest analysed month.
        company: An id or whole name, in any case. Only its own figures are written.
        format: Of a folder's files. By default csv, unless the folder's name ends in .parquet.
    """
    from ..report.export import export_months

    if month is not None and (first is not None or through is not None):
        raise SettingsError("Give --month for one month, or --from and --through for a range, but not both.")
    if through is not None and first is None:
        raise SettingsError("--through needs --from, the first month of the range.")
    opened, months, stale = _open_and_warn(project, first, through if month is None else month, company)
    print(export_months(opened, to, months[-1], format, stale, first_month=months[0], company=company))


def _open_and_warn(
    folder: Path, first: str | None, last: str | None, company: str | None
) -> tuple["Project", list[Month], dict[Month, str]]:
    """Return the project, the months to show, and why the results of any of them are out of date."""
    from ..flows.pending import pending_work
    from ..report.company.pack import stale_pack_error
    from ..report.results import chosen_months, open_results, out_of_date
    from ..schemas.project import Project

    project = Project.open(folder)
    start, end = (None if month is None else Month.parse(month) for month in (first, last))
    with open_results(project, end) as results:
        months = chosen_months(results.warehouse, start, end)
        published = {month: results.why_stale(month) for month in months}
    pending = pending_work(project)
    for fault in pending.faults:
        _warn(f"Could not check whether the results are up to date. {fault}")
    rederived = None
    if is_held_back := pending.reviews["is_blocking"].any():
        _warn("The results leave out the files that wait for `spendtide review`.")
    if pending.has_other_aliases if is_held_back or pending.faults else pending.rederives:
        rederived = (
            "The files, sources, aliases, rates, categories or contracts changed after they were published"
        )
    if pending.new_files:
        _warn(f"The results leave out {counted(len(pending.new_files), 'new file')} in the inbox.")
    stale = {}
    for month in months:
        if (
            reason := published[month]
            or pending.months.filter(month=month.first_day)["reason"].item()
            or rederived
        ):
            if company is not None:
                raise stale_pack_error(month, reason)
            stale[month] = reason
            _warn(out_of_date(month, reason))
    return project, months, stale


def _warn(sentence: str) -> None:
    from .terminal import printable

    print(f"Warning: {printable(sentence)}", file=sys.stderr)
