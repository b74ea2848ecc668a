"""What the demo prints once its run is done."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

import polars as pl

from ..mining.analyses.association_rules.views import bought_together
from ..mining.analyses.segments.views import who_trades_alike
from ..report.cells import shown
from ..report.content import shown_findings
from ..report.resolved import Table, resolve
from ..report.results import MonthResults
from ..schemas.project import Project
from ..simulator import Truth
from ..warehouse.published import Published, open_published
from .terminal import say, show

_QUERY = "SELECT rank, status, finding FROM latest.findings ORDER BY rank"


def show_highlights(folder: Path, truth: Truth) -> None:
    opened = Project.open(folder)
    with open_published(opened) as warehouse:
        show("What was planted, and what Spendtide says", _planted(warehouse, truth))
        results = MonthResults(warehouse, truth.last_month, opened.settings)
        for view in (who_trades_alike, bought_together):
            table = next(block for block in resolve(view, results).blocks if isinstance(block, Table))
            show(table.title, pl.DataFrame(table.rows, schema=list(table.columns), orient="row"))
        show(
            "Findings: the largest of each kind", pl.DataFrame(shown_findings(results, 1), schema=["finding"])
        )
    project = f"--project {shlex.quote(str(folder))}"
    say("\nTry next", style="bold")
    say(f'  {_command()} sql {project} "{_QUERY}"')
    say(f"  {_command()} serve {project}")


def _planted(warehouse: Published, truth: Truth) -> pl.DataFrame:
    """Describe one planted case or look-alike of each kind."""

    def answer(query: str, *params: object) -> str:
        return shown(next(iter(warehouse.sql(query, *params).to_series().drop_nulls()), "nothing")).replace(
            "_", " "
        )

    def one_of_each(cases: pl.DataFrame) -> list[dict[str, Any]]:
        return (
            cases.sort("is_case", descending=True, maintain_order=True)
            .unique("kind", keep="first", maintain_order=True)
            .to_dicts()
        )

    def label(case: dict[str, Any]) -> str:
        return ("" if case["is_case"] else "look-alike: ") + case["kind"].replace("_", " ")

    outside = shown(truth.off_marketplace.filter("is_case")["spend"].sum())
    rows = [("1 Outside", "all months", outside, answer("SELECT sum(spend) FROM results.off_marketplace"))]
    saving = "SELECT saving FROM latest.supplier_consolidation WHERE company_name = ? AND category = ?"
    for case in one_of_each(truth.savings):
        planted = shown(case["saving"]) if case["is_case"] else label(case)
        rows.append(("2 Saving", case["company"], planted, answer(saving, case["company"], case["category"])))
    change = "SELECT spend_change FROM latest.company_monthly WHERE source = 'all' AND company_name = ?"
    for case in one_of_each(truth.movers.filter("is_case")):
        rows.append(("3 Change", case["company"], shown(case["change"]), answer(change, case["company"])))
    status = "SELECT status FROM latest.supplier_status WHERE supplier_id = 'marketplace:' || ?"
    for case in one_of_each(truth.supplier_fates):
        rows.append(("4 Supplier", case["supplier"], label(case), answer(status, case["supplier_id"])))
    channelled = "SELECT channelled FROM latest.buyer_concentration WHERE company_name = ?"
    for case in one_of_each(truth.channelled):
        rows.append(("5 Channelled", case["company"], label(case), answer(channelled, case["company"])))
    shows = (
        "SELECT count(*) || ' lists' FROM latest.recommendations WHERE supplier_name = ? AND item_name = ?"
    )
    for case in one_of_each(truth.never_recommended):
        rows.append(
            (
                "6 Never show",
                case["description"],
                label(case),
                answer(shows, case["supplier"], case["description"]),
            )
        )
    return pl.DataFrame(rows, schema=["question", "who or what", "planted", "found"], orient="row")


def _command() -> str:
    """The command as the user can type it: under `make demo`, `spendtide` is not on the PATH."""
    program = Path(sys.argv[0])
    if shutil.which(program.name) and "MAKELEVEL" not in os.environ:
        return program.name
    return shlex.quote(min(os.path.relpath(program), str(program), key=len))
