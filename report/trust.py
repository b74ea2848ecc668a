"""How far the answers can be trusted: the models' scores, the data's quality, and what has been restated."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ..schemas.analysis import Analysis, Model
from ..schemas.view import Bars, Block, Listing, Nothing, Remark, Results, Section, View, Words, view
from ..warehouse.database import literal

_UNSCORED = (
    "No score this month: it takes earlier predictions that have come due, with outcomes of both kinds."
)
_METRICS = {
    "accuracy": ("Right category", "Accuracy: only the sure ones are used."),
    "error": (
        "Error",
        "The error is how far up to a year of forecasts of the next month were off, as a share of spend.",
    ),
    "roc_auc": (
        "Risks in the right order",
        "ROC AUC: how often one that fell silent had a higher risk than one that did not; 0.5 is chance.",
    ),
    "hold_rate": (
        "Rules that held",
        "A rule held if it kept half its confidence over the next three months.",
    ),
    "stability": (
        "Stayed together",
        "Stayed together is 1 if those who shared a segment still do, and 0 by chance.",
    ),
    "variance_explained": (
        "Spend explained",
        "Spend explained is the share of its variance between segments.",
    ),
    "hit_rate": ("Bought from their list", ""),
    "ndcg": (
        "Bought high on their list",
        "High on their list is NDCG, which counts a purchase for more the higher it stood.",
    ),
}
"""By how a metric's name begins: its label, and what that leaves to explain."""
_LOADS = """
    SELECT load_id FROM core.orders WHERE month = this_month()
    UNION SELECT load_id FROM core.order_lines WHERE month = this_month()
    UNION SELECT load_id FROM meta.rejected_rows WHERE date_trunc('month', order_date) = this_month()"""
_FILES = f"""
    SELECT file "File", source "Source", rows_read "Rows read", rows_loaded "Loaded",
        rows_known "Known already", rows_rejected "Rejected", rows_skipped "Not data",
        (SELECT count(*) FROM core.orders o WHERE o.load_id = l.load_id AND month = this_month())
            "Records of this month"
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
# Reasons quote the cell at fault, so they are counted without it.
_REJECTED = f"""
    SELECT file "File", min(reason) "Reason, with an example", min(row_number) "First row", count(*) "Rows"
    FROM {_OWN_REJECTED}
    GROUP BY load_id, file, regexp_replace(reason, ' holds ''.*''', '') ORDER BY 4 DESC, 1, 2"""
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
    scored = results.sql("SELECT DISTINCT model FROM model_scores ORDER BY 1")["model"]
    undeclared = [
        Model(name, name, "case") for name in scored if name not in {model.name for model in models}
    ]
    blocks = [_score(results, model) for model in (*models, *undeclared)]
    return Section(
        "Earlier predictions are held against what then happened, beside simple rules that a model has to beat.",
        [blocks[start : start + 2] for start in range(0, len(blocks), 2)],
    )


def _score(results: Results, model: Model) -> Block:
    scores = results.sql("FROM model_scores WHERE model = ? ORDER BY metric, baseline", model.name)
    if scores.is_empty():
        return Remark(model.title, Nothing(_UNSCORED, model.topics))
    meanings = [text for name, (_, text) in _METRICS.items() if scores["metric"].str.starts_with(name).any()]
    scored = model.output + " of {predicted_month:%B %Y}, for {cases:count:" + model.case + "}."
    caption = Words(" ".join(filter(None, [scored, *meanings])), **scores.row(0, named=True))
    return Bars(model.title, _scores(model), "Score (simple rules in grey)", "{value:.3f}", caption)


def _scores(model: Model) -> str:
    labels = " ".join(
        f"WHEN metric ^@ '{name}' THEN {literal(label)} || metric[{len(name) + 1}:]"
        for name, (label, _) in _METRICS.items()
    )
    return f"""
        WITH named AS (
            SELECT *, replace(replace(CASE {labels} ELSE metric END, '_', ' '), '@', ' of ') AS name
            FROM model_scores WHERE model = {literal(model.name)}
        )
        SELECT upper(name[1]) || name[2:] || ': ' || who AS label, value, is_quiet FROM (
            SELECT metric, name, 'the model' AS who, value, false AS is_quiet FROM named
            UNION SELECT metric, name, baseline, baseline_value, true FROM named
        ) ORDER BY metric, is_quiet, who"""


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
        answer += " The files hold {records:count:record} for it, which come to the headline's {orders:count:order}."
    answer += " No figure includes the {rejected:count:rejected row} below." * bool(counts["rejected"])
    blocks = (
        (Listing("From records to orders", _RECORDS, most=None), counts["records"]),
        (
            Listing("Warnings from the month's checks", _WARNINGS, most=None),
            counts["passed"] < counts["checks"],
        ),
        (Listing("Rejected rows of this month, or of no readable date", _REJECTED), counts["rejected"]),
        (Listing("Open questions, which spendtide review answers", _REVIEWS), counts["reviews"]),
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
