"""What the demo prints once its run is done."""

from pathlib import Path

from ..report.content import shown_findings
from ..report.results import open_results
from ..schemas.finding import FIRST_FINDINGS
from ..schemas.project import Project
from .shell import command_line
from .terminal import say


def show_highlights(folder: Path) -> None:
    project = Project.open(folder)
    with open_results(project, None) as results:
        findings = shown_findings(results)[:FIRST_FINDINGS]
    say(f"\nMost worth doing in {results.month.in_words}", style="bold")
    for finding in findings:
        say(f"{finding['rank']}. {finding['finding']}")
    say(f"\nRead the report:  {folder / project.report(results.month).relative_to(project.root)}")
    say(f"Explore:          {command_line('explore', '--project', folder)}")
