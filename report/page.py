"""The monthly report: one HTML file that asks for nothing outside itself."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..mining.catalogue import ANALYSES
from ..schemas.analysis import Analysis
from ..schemas.month import Month
from ..schemas.project import Project
from .company.choice import report_path
from .company.pack import company_analyses, narrowed
from .content import Content, content_of
from .drawing import svg
from .files import write_file
from .results import open_results
from .templates import TEMPLATES

LEADING_FINDINGS = 10

_TITLE_END = "· Spendtide</title>".encode()
_STAMP = re.compile(rb"<!-- drawn from (\w+) -->")


def write_report(
    project: Project,
    month: Month | None = None,
    why_stale: str | None = None,
    analyses: Sequence[Analysis] = ANALYSES,
) -> Path:
    """Writes reports/YYYY-MM.html, by default for the newest analysed month.

    `why_stale` is for what the warehouse cannot know: a change since it was published.
    """
    with open_results(project, month) as results:
        results.require_present_format()
        content = content_of(results, analyses, project.root.name, why_stale or results.why_stale())
    return _write(content, project.report(results.month))


def write_company_report(project: Project, company: str, month: Month | None = None) -> Path:
    """Writes the report of the company with that name or id, in reports/companies/."""
    with open_results(project, month) as whole, narrowed(whole, company) as results:
        assert results.company
        content = content_of(results, company_analyses(results), results.company.name, None)
    return _write(content, report_path(project, results.company, results.month))


def _write(content: Content, path: Path) -> Path:
    template = TEMPLATES.get_template("page.html")
    page = template.render(vars(content), fingerprint=content.fingerprint, leading=LEADING_FINDINGS, svg=svg)
    write_file(page.encode(), path)
    return path


def stored_fingerprint(path: Path) -> str | None:
    """Of the content that a report was drawn from. Empty if it has none; None if Spendtide did not write it."""
    try:
        page = path.read_bytes()
    except OSError:
        return None
    if _TITLE_END not in page:
        return None
    return stamp[1].decode() if (stamp := _STAMP.search(page)) else ""
