"""What each month's report is drawn from, as a fingerprint that costs far less than its content."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from ..schemas.month import Month
from ..schemas.project import Project
from ..warehouse.ledger import fingerprint
from ..warehouse.published import Published

_PACKAGE = Path(__file__).parents[1]
_DELIVERED = """
    SELECT month, load_id, count(*) FROM core.orders GROUP BY ALL
    UNION ALL SELECT month, load_id, count(*) FROM core.order_lines GROUP BY ALL
    UNION ALL SELECT date_trunc('month', order_date), load_id, count(*) FROM meta.rejected_rows GROUP BY ALL"""
# Each row has the first month whose report can show it, or none if all can. The ledger stands for the orders, the
# names and the results.
_FACTS = (
    "FROM meta.ledger WHERE kind <> 'inputs'",
    "FROM meta.months",
    "FROM meta.checks",
    "FROM meta.restatements",
    "SELECT date_trunc('month', order_date) AS month, * FROM meta.rejected_rows",
    f"FROM ({_DELIVERED}) JOIN meta.loads USING (load_id)",
    """SELECT NULL::DATE AS month, question, list_max(totals) - list_min(totals) AS doubt
    FROM meta.reviews WHERE is_blocking OR doubt > 0""",
)


def report_bases(project: Project, warehouse: Published, months: Iterable[Month]) -> dict[Month, str]:
    """While a month's basis stays the same, so does its report. Later months leave it as it is."""
    facts = " UNION ALL ".join(
        f"SELECT month::DATE AS month, hash(t) AS fact FROM ({query}) t" for query in _FACTS
    )
    digests = warehouse.sql(f"SELECT month, sum(fact)::TEXT FROM ({facts}) GROUP BY 1 ORDER BY 1").rows()
    shared = fingerprint(version("spendtide"), project.root.name, project.settings, _code(project))
    return {
        month: fingerprint(shared, [digest for day, digest in digests if not day or day <= month.first_day])
        for month in months
    }


def _code(project: Project) -> list[bytes]:
    """The code of the views and of their wording, which can change while the version does not."""
    files = [file for part in ("mining", "report", "schemas") for file in (_PACKAGE / part).rglob("*.py")]
    files += project.root.glob("steps/*.py")
    # An editor's lock file is a link to nowhere.
    return [file.read_bytes() for file in sorted(files) if file.is_file()]
