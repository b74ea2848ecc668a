"""The monthly report: one HTML file that asks for nothing outside itself."""

from pathlib import Path

from altair.utils.schemapi import debug_mode
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..schemas.month import Month
from ..schemas.project import Project
from .blocks import Section
from .files import writing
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
    path = project.reports / f"{results.month}.html"
    with writing(path) as file:
        file.write(page.encode())
    return path


def _page(results: Results, project_name: str) -> str:
    with debug_mode(False):  # Altair would spend longer checking each chart than Vega takes to draw it.
        sections = [section(results) for section in SECTIONS]
    claimed = {step for section in sections for step in section.steps}
    return _TEMPLATES.get_template("page.html").render(
        project=project_name,
        title=f"{results.month.first_day:%B %Y}",
        standing=results.row("FROM meta.months WHERE month = this_month() AND state <> 'analysed'"),
        headlines=headlines(results),
        findings=results.sql("FROM findings ORDER BY rank").to_dicts(),
        leading=LEADING_FINDINGS,
        sections=[(section, _limits(results, section)) for section in sections],
        other_notes=[(topic, note) for step, topic, note in results.notes.iter_rows() if step not in claimed],
        money=results.money,
    )


def _limits(results: Results, section: Section) -> list[tuple[str, str]]:
    """The notes of a section's steps, other than those that it has given as reasons."""
    return [
        (topic, note)
        for step, topic, note in results.notes.iter_rows()
        if step in section.steps and note not in section.reasons
    ]
