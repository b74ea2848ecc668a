"""What the demo prints once its run is done."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from ..report.content import shown_findings
from ..report.results import open_results
from ..schemas.project import Project
from .terminal import say

FINDINGS_SHOWN = 4


def show_highlights(folder: Path) -> None:
    project = Project.open(folder)
    with open_results(project, None) as results:
        findings = shown_findings(results, most_of_a_kind=1)[:FINDINGS_SHOWN]
    say(f"\nMost worth doing in {results.month.first_day:%B %Y}", style="bold")
    for finding in findings:
        say(f"{finding['rank']}. {finding['finding']}")
    say(f"\nRead the report:  {folder / project.report(results.month).relative_to(project.root)}")
    say(f"Explore:          {_command()} explore --project {shlex.quote(str(folder))}")


def _command() -> str:
    """The command as the user can type it: under `make demo`, `spendtide` is not on the PATH."""
    program = Path(sys.argv[0])
    if shutil.which(program.name) and "MAKELEVEL" not in os.environ:
        return program.name
    return shlex.quote(min(os.path.relpath(program), str(program), key=len))
