"""Keeps reports/ in line with the published warehouse, whatever became of earlier runs."""

import re
from collections.abc import Sequence
from functools import partial

import polars as pl

from ..report.basis import report_bases
from ..report.content import content_of
from ..report.files import remove_file, write_file
from ..report.page import stored_fingerprint, write_report
from ..report.results import MonthResults, analysed_months
from ..schemas.analysis import Analysis
from ..schemas.month import MONTH_PATTERN, Month
from ..schemas.project import Project
from ..warehouse.published import open_published
from .tracker import Summary, Tracker

_DRAFT = re.compile(r"\.\d{4}-\d\d\.html\.\d+")
_MONTHS_NAMED = 3
_RECEIPTS = "current-reports.txt"


def update_reports(
    project: Project, summary: Summary, tracker: Tracker, analyses: Sequence[Analysis], *, write: bool
) -> None:
    """Remove reports whose results are gone. With `write`, redraw outdated ones and add the newest month's."""
    for draft in project.reports.glob(".*.html.*"):
        if _DRAFT.fullmatch(draft.name):
            remove_file(draft)
    stored = _stored_fingerprints(project)
    known = _read_receipts(project)
    doubted = {
        month: stored[month] for month, receipt in _receipts(project, stored).items() if receipt not in known
    }
    gone, outdated, analysed = _compare(project, doubted, analyses) if doubted else ([], [], [])
    for month in gone:
        remove_file(project.report(month))
    if gone:
        summary.notices.append(f"Removed {_reports_of(gone)}, whose results no longer stand.")
    due = {month for month in outdated if write and month in analysed}
    if waiting := [month for month in outdated if month not in due]:
        summary.notices.append(f"Out of date until the next `spendtide run`: {_reports_of(waiting)}.")
    if write and (newest := summary.newest):
        if not project.report(newest).exists():
            due.add(newest)
        elif newest not in stored:
            summary.notices.append(
                f"{project.report(newest)} is not Spendtide's report, and is left alone. Rename it and run again."
            )
    for month in sorted(due):
        summary.report = tracker.task(
            f"report {month}", partial(write_report, project, month, analyses=analyses)
        )
    if doubted or due:
        # `spendtide report` takes no lock, and may meanwhile have drawn one from the warehouse before this.
        current = {
            month: stamp
            for month, stamp in _stored_fingerprints(project).items()
            if month in due or (stamp == stored.get(month) and month not in waiting)
        }
        write_file("\n".join(_receipts(project, current).values()).encode(), project.private / _RECEIPTS)


def _receipts(project: Project, stored: dict[Month, str]) -> dict[Month, str]:
    """A receipt is kept for each report found current, so that it is not worked out again in every run."""
    if not stored:
        return {}
    with open_published(project) as warehouse:
        bases = report_bases(project, warehouse, stored)
    return {month: f"{month}:{bases[month]}:{stamp}" for month, stamp in stored.items()}


def _read_receipts(project: Project) -> list[str]:
    try:
        return (project.private / _RECEIPTS).read_text(errors="replace").split()
    except OSError:
        return []


def _stored_fingerprints(project: Project) -> dict[Month, str]:
    """Read the fingerprints of the reports that Spendtide wrote, ignoring the user's files."""
    named = [
        path for path in sorted(project.reports.glob("*.html")) if re.fullmatch(MONTH_PATTERN, path.stem)
    ]
    found = {Month.parse(path.stem): stored_fingerprint(path) for path in named}
    return {month: fingerprint for month, fingerprint in found.items() if fingerprint is not None}


def _compare(
    project: Project, stored: dict[Month, str], analyses: Sequence[Analysis]
) -> tuple[list[Month], list[Month], list[Month]]:
    """The months whose reports must go, those whose reports are outdated, and those that have results."""
    with open_published(project) as warehouse:
        analysed = analysed_months(warehouse)
        # A stale month with no orders was unloaded: nothing in its report is true any more.
        is_open = (pl.col("state") == "analysed") | ((pl.col("state") == "stale") & (pl.col("orders") > 0))
        kept = {Month.of(day) for day in warehouse.sql("FROM meta.months").filter(is_open)["month"]}
        results = MonthResults(warehouse, min(stored), project.settings)

        def is_current(month: Month) -> bool:
            results.turn_to(month)
            return (
                stored[month]
                == content_of(results, analyses, project.root.name, results.why_stale()).fingerprint
            )

        outdated = [month for month in stored if month in kept and not is_current(month)]
    return [month for month in stored if month not in kept], outdated, analysed


def _reports_of(months: list[Month]) -> str:
    if len(months) > _MONTHS_NAMED:
        return f"{len(months)} reports, from {months[0]} to {months[-1]}"
    return f"the {'reports' if months[1:] else 'report'} of {', '.join(map(str, months))}"
