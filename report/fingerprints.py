"""Each report ends in a fingerprint of what it was drawn from, so any later run can tell whether it is current."""

import re
from importlib.metadata import version
from pathlib import Path

from ..schemas.project import Project
from ..warehouse.database import literal, quoted
from ..warehouse.ledger import fingerprint
from . import queries
from .results import Results

_TITLE_END = "· Spendtide</title>".encode()
_STAMP = re.compile(rb"<!-- drawn from (\w+) -->")


def report_fingerprint(project: Project, results: Results, why_stale: str | None) -> str:
    """Of the rows themselves, with their names, so that a rebuilt warehouse gives the same."""
    digests = " UNION ALL ".join(
        f"SELECT {literal(name)}, sum(hash(t::TEXT))::TEXT FROM {quoted(name)} t" for name in results.tables
    )
    rows = [results.sql(query).rows() for query in (f"{digests} ORDER BY ALL", *queries.ALL)]
    wording = (version("spendtide"), project.root.name, results.currency, results.saving_window)
    return fingerprint(str(results.month), rows, wording, why_stale)


def stored_fingerprint(path: Path) -> str | None:
    """Empty for a report that has none, and None for a file that Spendtide did not write."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    if _TITLE_END not in content:
        return None
    return stamp[1].decode() if (stamp := _STAMP.search(content)) else ""
