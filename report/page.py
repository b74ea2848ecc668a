"""The monthly report: one HTML file that asks for nothing outside itself."""

from pathlib import Path

import polars as pl
from altair.utils.schemapi import debug_mode
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..schemas.month import Month
from ..schemas.project import Project
from .files import write_file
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


def write_report(project: Project, month: Month | None = None) -> Path:
    """Writes reports/YYYY-MM.html, by default for the newest analysed month."""
    with open_results(project, month) as results:
        page = _page(results, project.root.name)
    path = project.report(results.month)
    write_file(page.encode(), path)
    return path


def _page(results: Results, project_name: str) -> str:
    with debug_mode(False):  # Altair would spend longer checking each chart than Vega takes to draw it.
        sections = [section(results) for section in SECTIONS]
    given = {reason for section in sections for reason in section.reasons}
    notes = results.notes.filter(~pl.col("note").is_in(given)).to_dicts()
    claimed = {step for section in sections for step in section.steps}
    return _TEMPLATES.get_template("page.html").render(
        project=project_name,
        title=f"{results.month.first_day:%B %Y}",
        standing=results.row("FROM meta.months WHERE month = this_month() AND state <> 'analysed'"),
        headlines=headlines(results),
        findings=results.sql("FROM findings ORDER BY rank").to_dicts(),
        leading=LEADING_FINDINGS,
        sections=[(section, [n for n in notes if n["step"] in section.steps]) for section in sections],
        other_notes=[note for note in notes if note["step"] not in claimed],
        money=results.money,
    )
