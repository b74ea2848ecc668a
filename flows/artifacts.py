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
from ..report.trust import FAULT_KIND
from ..schemas.month import Month
from ..schemas.project import Project
from ..schemas.wording import counted, listed
from ..warehouse.published import Published, open_published
from .request import Request
from .tracker import Summary

_ROWS_SHOWN = 24
_RANGE_SHOWN = 120
_FINDINGS_SHOWN = 10

_ROWS = """
    sum(rows_read)::BIGINT AS read, sum(rows_loaded)::BIGINT AS loaded, sum(rows_known)::BIGINT AS known,
    sum(rows_rejected)::BIGINT AS rejected, sum(rows_skipped)::BIGINT AS not_data"""

_REJECTIONS = f"""
    SELECT file, count(*) AS rows, min(row_number) AS first_row, arg_min(reason, row_number) AS fault,
        arg_min(content, row_number) AS cells
    FROM meta.rejected_rows GROUP BY load_id, file, {FAULT_KIND}
    ORDER BY -load_id, rows DESC, first_row"""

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


def artifacts_of(project: Project, summary: Summary, request: Request) -> list[Artifact]:
    """Those of a backfill are about its range."""
    currency = project.settings.currency
    with open_published(project) as warehouse:
        artifacts = [
            Artifact("reconciliation", "Every row delivered so far", [*_reconciliation(warehouse, currency)]),
            Artifact("month-gate", "Which months passed the gate", [*_gate(warehouse, summary, request)]),
            # Even if empty, or Prefect would go on showing an earlier run's as the latest.
            Artifact(
                "rejected-rows", "Rows that could not be loaded", [*_rejections(warehouse.sql(_REJECTIONS))]
            ),
            Artifact("reviews", "Open reviews", [*_reviews(summary.ingested.reviews)]),
        ]
        if request.months:
            title = f"What changed from {request.start} to {request.through}"
            artifacts.append(Artifact("backfill", title, [*_changes(warehouse, summary, request, currency)]))
        if month := _month_shown(warehouse, summary, request):
            file = project.report(month)
            report = (
                f"The full report is {markdown_text(str(file))}"
                if file.exists()
                else f"For the full report, run `spendtide report --month {month}`."
            )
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


def _in_range(request: Request) -> pl.Expr:
    months = [month.first_day for month in request.months]
    return pl.col("month").is_between(months[0], months[-1]) if months else pl.lit(True)


def _month_shown(warehouse: Published, summary: Summary, request: Request) -> Month | None:
    if not request.months:
        return summary.newest
    analysed = warehouse.sql("SELECT month FROM meta.months WHERE state = 'analysed'")
    return max(map(Month.of, analysed.filter(_in_range(request))["month"]), default=None)


def _changes(warehouse: Published, summary: Summary, request: Request, currency: str) -> Iterator[str]:
    stored = {
        Month.of(day): row
        for day, *row in warehouse.sql("SELECT month, orders, spend FROM meta.months").rows()
    }
    before = {Month.of(change.month): change for change in reversed(summary.ingested.changes)}
    rows = []
    for month in request.months:
        orders, spend = stored.get(month, (0, None))
        steps = counted(len(summary.computed[month]), "step") if month in summary.computed else "nothing"
        if change := before.get(month):
            note = f"Spend was {change.spend_before:,.2f} ({change.cause})"
        else:
            note = "" if orders or spend else "No orders"
        rows.append((str(month), orders, spend, steps, note))
    yield f"Spend is in {currency}."
    columns = ["month", "orders", "spend", "computed", "note"]
    table = pl.DataFrame(rows, schema=columns, orient="row", infer_schema_length=None)
    if (
        table.height > _RANGE_SHOWN
        and (filled := table.filter(pl.col("note") != "No orders")).height < table.height
    ):
        yield f"Left out: {counted(table.height - filled.height, 'month')} without orders."
        table = filled
    yield from _first_rows(table, _RANGE_SHOWN, "meta.months")
    if around := sorted(set(summary.computed).difference(request.months)):
        yield f"Stale months outside the range were computed too: {listed([*map(str, around)])}."


def _rejections(rejected: pl.DataFrame) -> Iterator[str]:
    advice = (
        "Each kind of fault in each file, with its first row. Mend the file, or deliver those rows again."
    )
    yield advice if rejected.height else "No row is rejected."
    yield from _first_rows(rejected, _ROWS_SHOWN, "meta.rejected_rows")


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


def _gate(warehouse: Published, summary: Summary, request: Request) -> Iterator[str]:
    if summary.problem:
        yield f"**The run stopped short.** {markdown_text(summary.problem)}"
    # A month that is blocked holds back all later ones, so it matters to any range.
    checks = warehouse.sql("""
        SELECT month, source, outcome, detail FROM meta.checks
        ORDER BY outcome <> 'blocked', month DESC, source, check_name""")
    checks = checks.filter(_in_range(request) | (pl.col("outcome") == "blocked"))
    outcomes = checks.group_by("outcome").len().sort("len", "outcome", descending=[True, False]).rows()
    if outcomes:
        yield f"Checks: {', '.join(f'{number:,} {outcome}' for outcome, number in outcomes)}."
    failed = checks.filter(pl.col("outcome") != "passed")
    yield from _first_rows(failed, _ROWS_SHOWN, "meta.checks")
    yield "### Months, newest first"
    months = warehouse.sql("SELECT month, orders, spend, state, reason FROM meta.months ORDER BY month DESC")
    yield from _first_rows(months.filter(_in_range(request)), _ROWS_SHOWN, "meta.months")


def _reviews(reviews: pl.DataFrame) -> Iterator[str]:
    advice = "Answer each with `spendtide review ID CHOICE`. Those that block hold new files back."
    yield advice if reviews.height else "No review is open."
    choices = pl.col("choices").list.join(" or ")
    shown = reviews.select("review_id", "question", "amount", choices, blocks="is_blocking")
    yield from _first_rows(shown, _ROWS_SHOWN, "meta.reviews")


def _findings(results: MonthResults) -> Iterator[str]:
    if not (findings := shown_findings(results)):
        yield "Nothing stands out this month."
    rows = pl.DataFrame(findings, schema=["rank", "finding", "status"])
    yield from _first_rows(rows, _FINDINGS_SHOWN, "results.findings")


def _first_rows(rows: pl.DataFrame, shown: int, table: str) -> Iterator[str]:
    if rows.height:
        yield markdown_table(rows.head(shown))
    if rows.height > shown:
        yield f"And {rows.height - shown:,} more in `{table}`."
