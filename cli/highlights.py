"""What the demo prints once its run is done."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from ..schemas.project import Project
from ..warehouse.published import open_published
from .terminal import say, show

_HIGHLIGHTS = {
    "Buyer segments": """
        SELECT name AS segment, members, spend FROM latest.segments
        WHERE entity = 'buyer' AND basis = 'monthly' ORDER BY spend DESC""",
    "Bought together": "SELECT level, rule FROM latest.association_rules WHERE rank <= 2 ORDER BY 1, rank",
}
_QUERY = "SELECT supplier_name, spend FROM latest.supplier_monthly WHERE source = 'all' ORDER BY 2 DESC"


def show_highlights(folder: Path) -> None:
    with open_published(Project.open(folder)) as warehouse:
        for title, query in _HIGHLIGHTS.items():
            show(title, warehouse.sql(query))
    project = f"--project {shlex.quote(str(folder))}"
    say("\nTry next", style="bold")
    say(f'  {_command()} sql {project} "{_QUERY}"')
    say(f"  {_command()} serve {project}")


def _command() -> str:
    """As it can be typed here: under `make demo` it is not on the PATH."""
    program = Path(sys.argv[0])
    if shutil.which(program.name) and "MAKELEVEL" not in os.environ:
        return program.name
    return shlex.quote(min(os.path.relpath(program), str(program), key=len))
