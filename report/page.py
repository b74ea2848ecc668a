"""The monthly report: one HTML file that asks for nothing outside itself."""

from pathlib import Path

import polars as pl
from altair.utils.schemapi import debug_mode
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..schemas.month import Month
from ..schemas.project import Project
from .files import write_file
from .fingerprints import report_fingerprint
from .results import Results, open_results
from .sections import SECTIONS
from .sections.spend import headlines

LEADING_FINDINGS = 10

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_report(project: Project, month: Month | None = None, why_stale: str | None = None) -> Path:
    """Writes reports/YYYY-MM.html, by default for the newest analysed month.

    `why_stale` is for what the warehouse cannot know: a change since it was published.
    """
    with open_results(project, month) as results:
        page = _page(project, results, why_stale or results.why_stale())
    path = project.report(results.month)
    write_file(page.encode(), path)
    return path


def _page(project: Project, results: Results, why_stale: str | None) -> str:
    with debug_mode(False):  # Altair would spend longer checking each chart than Vega takes to draw it.
        sections = [section(results) for section in SECTIONS]
    given = {reason for section in sections for reason in section.reasons}
    notes = results.notes.filter(~pl.col("note").is_in(given)).to_dicts()
    claimed = {step for section in sections for step in section.steps}
    return _TEMPLATES.get_template("page.html").render(
        project=project.root.name,
        title=f"{results.month.first_day:%B %Y}",
        why_stale=why_stale,
        fingerprint=report_fingerprint(project, results, why_stale),
        headlines=headlines(results),
        findings=results.sql("FROM findings ORDER BY rank").to_dicts(),
        leading=LEADING_FINDINGS,
        sections=[(section, [n for n in notes if n["step"] in section.steps]) for section in sections],
        other_notes=[note for note in notes if note["step"] not in claimed],
        money=results.money,
    )
