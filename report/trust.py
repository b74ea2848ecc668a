"""How far the answers can be trusted: the models' scores, the data's quality, and what has been restated."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..schemas.analysis import Analysis, Model
from ..schemas.view import Bars, Block, Listing, Nothing, Remark, Results, Section, View, Words, view
from ..warehouse.database import literal

_UNSCORED = (
    "No score this month: it takes earlier predictions that have come due, with outcomes of both kinds."
)


class _Metric(NamedTuple):
    label: str
    meaning: str = ""
    """What the label leaves to explain."""


_ERROR = "The error is how far up to a year of next-month forecasts were off, as a share of spend. Lower is better."
_HELD = "A rule held if it kept half its confidence over the next three months."
_METRICS = {
    "accuracy": _Metric("Right category"),
    "accuracy_when_sure": _Metric("Right category when sure", "Only the sure ones are used."),
    "error_in_total": _Metric("Error in total", _ERROR),
    "error_by_company": _Metric("Error by company", _ERROR),
    "error_by_category": _Metric("Error by category", _ERROR),
    "roc_auc": _Metric(
        "Risks in the right order",
        "ROC AUC: how often one that fell silent had a higher risk than one that did not; 0.5 is chance.",
    ),
    "hold_rate": _Metric("Rules that held", _HELD),
    "hold_rate@": _Metric("Rules that held, of the first {}", _HELD),
    "stability": _Metric(
        "Stayed together", "Stayed together is 1 if those who shared a segment still do, and 0 by chance."
    ),
    "variance_explained": _Metric(
        "Spend explained", "Spend explained is the share of its variance between segments."
    ),
    "hit_rate@": _Metric("Bought from their list of {}"),
    "ndcg@": _Metric(
        "Bought high on their list of {}",
        "High on their list is NDCG, which counts a purchase for more the higher it stood.",
    ),
}
"""By name. The length of a list follows an `@`."""
_LOADS = """
    SELECT load_id FROM core.orders WHERE month = this_month()
    UNION SELECT load_id FROM core.order_lines WHERE month = this_month()
    UNION SELECT load_id FROM meta.rejected_rows WHERE date_trunc('month', order_date) = this_month()"""
_FILES = f"""
    SELECT file "File", source "Source", rows_read "Rows read", rows_loaded "Loaded",
        rows_known "Known already", rows_rejected "Rejected", rows_skipped "Headers, totals and blanks",
        (SELECT count(*) FROM core.orders o WHERE o.load_id = l.load_id AND month = this_month())
            "Orders and invoices of this month"
    FROM meta.loads l WHERE load_id IN ({_LOADS}) ORDER BY load_id DESC"""
_RECORDS = """
    SELECT source "Source", count(*) "Records",
        nullif(count(matched_order_id) FILTER (NOT is_spend), 0) "Invoices for orders already counted",
        nullif(count(*) FILTER (NOT is_spend AND matched_order_id IS NULL), 0) "Cancelled, or not spend",
        nullif(count(*) FILTER (is_spend AND NOT is_activity), 0) "Credits",
        count(*) FILTER (is_activity) "Orders", sum(total) FILTER (is_spend) "Spend"
    FROM core.orders WHERE month = this_month() GROUP BY 1 ORDER BY 1"""
_OWN_REJECTED = f"""meta.rejected_rows
    WHERE date_trunc('month', order_date) = this_month() OR order_date IS NULL AND load_id IN ({_LOADS})"""
# A question about names, say, leaves every total as it is.
_REVIEWS = """
    SELECT question "Question", list_max(totals) - list_min(totals) "Could move spend by"
    FROM meta.reviews WHERE is_blocking OR "Could move spend by" > 0 ORDER BY 2 DESC, review_id"""
FAULT_KIND = r"regexp_replace(reason, $$holds '.*',|^Order \S+$$, '')"
"""A rejected row's reason without the value or the order that it quotes, so that like faults count together."""
_REJECTED = f"""
    SELECT file "File", min(reason) "Reason, with an example", min(row_number) "First row", count(*) "Rows"
    FROM {_OWN_REJECTED}
    GROUP BY load_id, file, {FAULT_KIND} ORDER BY 4 DESC, 1, 2"""
_WARNINGS = """
    SELECT replace(check_name, '_', ' ') "Check", source "Source", outcome "Outcome", detail "Detail"
    FROM meta.checks WHERE month = this_month() AND outcome <> 'passed' ORDER BY ALL"""
_RESTATEMENTS = """
    SELECT month "Month", restated_at::DATE "Changed on", cause "Cause", orders_before "Orders before",
        orders_after "Orders after", spend_before "Spend before", spend_after "Spend after"
    FROM meta.restatements WHERE month <= this_month() ORDER BY restated_at DESC, month DESC"""


def trust_views(analyses: Sequence[Analysis]) -> list[View]:
    models = [model for analysis in analyses for model in analysis.models]
    scores = View(
        "Model scores", "How good are the predictions?", partial(_model_scores, models), place="appendix"
    )
    return [scores, data_quality, restatements]


def _model_scores(models: list[Model], results: Results) -> Section:
    scores = results.sql(
        "FROM results.model_scores WHERE month = this_month() ORDER BY model, metric, baseline"
    )
    known = {model.name: model for model in models}
    known |= {name: Model(name, name, "case") for name in scores["model"] if name not in known}
    blocks = [_score(model, scores.filter(model=name).to_dicts()) for name, model in known.items()]
    blocks.sort(key=lambda block: isinstance(block, Remark))
    return Section(
        "Earlier predictions are held against what then happened, beside simple rules that a model has to beat.",
        [blocks[start : start + 2] for start in range(0, len(blocks), 2)],
    )


def _score(model: Model, scores: list[dict[str, Any]]) -> Block:
    if not scores:
        return Remark(model.title, Nothing(_UNSCORED, model.topics))
    metrics = {score["metric"]: _metric(score["metric"]) for score in scores}
    labels = ", ".join(f"({literal(name)}, {literal(metric.label)})" for name, metric in metrics.items())
    query = f"""
        WITH named AS (
            FROM results.model_scores JOIN (VALUES {labels}) labels(metric, name) USING (metric)
            WHERE month = this_month() AND model = {literal(model.name)}
        )
        SELECT name || ': ' || who AS label, value, is_quiet FROM (
            SELECT metric, name, 'the model' AS who, value, false AS is_quiet FROM named
            UNION SELECT metric, name, baseline, baseline_value, true FROM named
        ) ORDER BY metric, is_quiet, who"""
    scored = model.output + " of {predicted_month:%B %Y}, for {cases:count:" + model.case + "}."
    meanings = dict.fromkeys(metric.meaning for metric in metrics.values() if metric.meaning)
    caption = Words(" ".join([scored, *meanings]), **scores[0])
    return Bars(model.title, query, "Simple rules are in grey", "{value:.3f}", caption)


def _metric(name: str) -> _Metric:
    """The metrics of users' own models go by their names."""
    stem, at, length = name.partition("@")
    if known := _METRICS.get(stem + at):
        return known._replace(label=known.label.format(length))
    return _Metric(name.replace("_", " ").capitalize())


@view("Data quality", "Can the data be trusted?")
def data_quality(results: Results) -> Section:
    counts = results.row(f"""
        SELECT * FROM
            (SELECT count(*) FILTER (outcome = 'passed') AS passed, count(*) AS checks
            FROM meta.checks WHERE month = this_month()),
            (SELECT count(*) AS records, count(*) FILTER (is_activity) AS orders
            FROM core.orders WHERE month = this_month()),
            (SELECT count(*) AS rejected, sum(abs(amount)) AS rejected_amount FROM {_OWN_REJECTED}),
            (SELECT count(*) AS reviews, sum("Could move spend by") AS in_doubt FROM ({_REVIEWS}))""")
    answer = "The month passed {passed:,} of {checks:count:check}."
    if counts["records"] != counts["orders"]:
        answer += " The files hold {records:count:record} for it, which come to {orders:count:order}."
    answer += " No figure includes the {rejected:count:rejected row} below." * bool(counts["rejected"])
    blocks = (
        (Listing("From records to orders", _RECORDS, most=None), counts["records"]),
        (
            Listing("Warnings from the month's checks", _WARNINGS, most=None),
            counts["passed"] < counts["checks"],
        ),
        (Listing("Rejected rows of this month, or of no readable date", _REJECTED), counts["rejected"]),
        (Listing("Open reviews that could move the figures", _REVIEWS), counts["reviews"]),
    )
    files = Listing(
        "Files that hold this month's orders", _FILES, Nothing("No file has orders in this month.")
    )
    return Section(
        Words(answer, **counts),
        [[block] for block, has_rows in blocks if has_rows],
        appendix=[[files]],
        warning=Words(" ".join(_doubts(counts)), **counts),
    )


def _doubts(counts: dict[str, Any]) -> Iterator[str]:
    if counts["rejected"]:
        worth = ", with readable amounts of {rejected_amount:,.0f} as exported" * bool(
            counts["rejected_amount"]
        )
        yield "These figures leave out {rejected:count:rejected row}" + worth + "."
    if counts["reviews"]:
        reach = " by {in_doubt:money}" * bool(counts["in_doubt"])
        yield "{reviews:count:open question} about the data could move the spend of all months" + reach + "."


@view("Restatements", "Have earlier figures changed?")
def restatements(results: Results) -> Section:
    if not (months := results.sql(_RESTATEMENTS)["Month"].n_unique()):
        return Section("No month up to this one has had its orders changed since it was analysed.")
    answer = Words("The orders of {months:count:month} changed after analysis.", months=months)
    return Section(answer, [[Listing("Latest changes", _RESTATEMENTS)]])
