"""Keeps reports/ in line with the published warehouse."""

from functools import partial
from pathlib import Path

from ..schemas.month import Month
from ..schemas.project import Project
from .tracker import Summary, Tracker


def update_reports(project: Project, summary: Summary, tracker: Tracker, *, write: bool) -> None:
    for month in _reports_due(project, summary) if write else ():
        summary.report = tracker.task(f"report {month}", partial(_write_report, project, month))


def _reports_due(project: Project, summary: Summary) -> list[Month]:
    """The newest month's, unless it is there and nothing changed; and any earlier one that is now outdated."""
    if not summary.newest:
        return []
    due = {month for month in summary.computed if project.report(month).exists()}
    if summary.computed or summary.loads.height or not project.report(summary.newest).exists():
        due.add(summary.newest)
    return sorted(due)


def _write_report(project: Project, month: Month) -> Path:
    from ..report.page import write_report  # Altair takes a second to import.

    return write_report(project, month)
