"""What a run leaves on its page in Prefect, as Markdown read from the published warehouse."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from ..mining.analyses.segments.views import who_trades_alike
from ..report.content import shown_findings
from ..report.escaping import markdown_text
from ..report.markdown import markdown_section, markdown_table
from ..report.resolved import resolve
from ..report.results import MonthResults
from ..schemas.project import Project
from ..schemas.wording import counted
from ..warehouse.published import Published, open_published
from .tracker import Summary

_ROWS_SHOWN = 24
_FINDINGS_SHOWN = 10

_ROWS = """
    sum(rows_read)::BIGINT AS read, sum(rows_loaded)::BIGINT AS loaded, sum(rows_known)::BIGINT AS known,
    sum(rows_rejected)::BIGINT AS rejected, sum(rows_skipped)::BIGINT AS not_data"""

_HEADERS_AGAINST_LINES = """
    WITH lines AS (SELECT source, order_id, sum(amount) AS amount FROM core.order_lines GROUP BY ALL)
    SELECT source, count(*) AS orders, sum(total) AS order_totals, sum(coalesce(amount, 0)) AS line_amounts,
        order_totals - line_amounts AS difference,
        count(*) FILTER (total <> coalesce(amount, 0)) AS orders_that_differ
    FROM core.orders LEFT JOIN lines USING (source, order_id) GROUP BY source ORDER BY source"""


@dataclass(frozen=True)
class Artifact:
    key: str
    title: str
    paragraphs: list[str]

    @property
    def markdown(self) -> str:
        return "\n\n".join(self.paragraphs)


def artifacts_of(project: Project, summary: Summary) -> list[Artifact]:
    currency = project.settings.currency
    with open_published(project) as warehouse:
        artifacts = [
            Artifact("reconciliation", "Every row delivered so far", [*_reconciliation(warehouse, currency)]),
            Artifact("month-gate", "Which months passed the gate", [*_gate(warehouse, summary)]),
        ]
        if (reviews := summary.ingested.reviews).height:
            artifacts.append(Artifact("reviews", "Open reviews", [*_reviews(reviews)]))
        if month := summary.newest:
            report = f"The full report is {markdown_text(str(project.report(month)))}"
            results = MonthResults(warehouse, month, project.settings)
            artifacts += [
                Artifact(
                    "segments",
                    f"Segments in {month}",
                    [*markdown_section(resolve(who_trades_alike, results))],
                ),
                Artifact("findings", f"Top findings in {month}", [report, *_findings(results)]),
            ]
    return artifacts


def _reconciliation(warehouse: Published, currency: str) -> Iterator[str]:
    total = warehouse.sql(f"SELECT {_ROWS} FROM meta.loads").fill_null(0).row(0)
    yield "**{:,} rows read** = {:,} loaded + {:,} known + {:,} rejected + {:,} not data.".format(*total)
    yield f"### Headers against lines, in {currency}"
    yield "Cancelled orders and second records count here, though they are not spend."
    yield markdown_table(warehouse.sql(_HEADERS_AGAINST_LINES))
    if waiting := warehouse.sql("SELECT count(*) FROM meta.waiting_orders").item():
        yield f"Not counted, for want of a header or lines: {counted(waiting, 'order')} in `meta.waiting_orders`."
    yield "### Files, newest first"
    files = warehouse.sql(f"SELECT file, {_ROWS} FROM meta.loads GROUP BY load_id, file ORDER BY -load_id")
    yield from _first_rows(files, _ROWS_SHOWN, "meta.loads")


def _gate(warehouse: Published, summary: Summary) -> Iterator[str]:
    if summary.problem:
        yield f"**The run stopped short.** {markdown_text(summary.problem)}"
    outcomes = warehouse.sql(
        "SELECT outcome, count(*) FROM meta.checks GROUP BY ALL ORDER BY 2 DESC, 1"
    ).rows()
    if outcomes:
        yield f"Checks: {', '.join(f'{checks:,} {outcome}' for outcome, checks in outcomes)}."
    failed = warehouse.sql("""
        SELECT month, source, outcome, detail FROM meta.checks WHERE outcome <> 'passed'
        ORDER BY outcome <> 'blocked', month DESC, source, check_name""")
    yield from _first_rows(failed, _ROWS_SHOWN, "meta.checks")
    yield "### Months, newest first"
    months = warehouse.sql("SELECT month, orders, spend, state, reason FROM meta.months ORDER BY month DESC")
    yield from _first_rows(months, _ROWS_SHOWN, "meta.months")


def _reviews(reviews: pl.DataFrame) -> Iterator[str]:
    yield "Answer each with `spendtide review ID CHOICE`. Those that block hold new files back."
    choices = pl.col("choices").list.join(" or ")
    shown = reviews.select("review_id", "question", "amount", choices, blocks="is_blocking")
    yield from _first_rows(shown, _ROWS_SHOWN, "meta.reviews")


def _findings(results: MonthResults) -> Iterator[str]:
    if not (findings := shown_findings(results)):
        yield "Nothing stands out this month."
    rows = pl.DataFrame(findings, schema=["rank", "finding", "status"])
    yield from _first_rows(rows, _FINDINGS_SHOWN, "latest.findings")


def _first_rows(rows: pl.DataFrame, shown: int, table: str) -> Iterator[str]:
    if rows.height:
        yield markdown_table(rows.head(shown))
    if rows.height > shown:
        yield f"And {rows.height - shown:,} more in `{table}`."
