"""How far the answers can be trusted: the models' scores, the data's quality, and what has been restated."""

from collections.abc import Sequence
from functools import partial

from ..schemas.analysis import Analysis, Model
from ..schemas.view import Bars, Block, Listing, Nothing, Remark, Results, Section, View, Words, view
from ..warehouse.database import literal

_UNSCORED = (
    "No score this month: it takes earlier predictions that have come due, with outcomes of both kinds."
)
_MEANINGS = {
    "accuracy": "Accuracy is the share that were given the right category; only the sure ones are used.",
    "error": "The error is how far up to a year of forecasts of the next month were off, as a share of spend.",
    "roc_auc": "ROC AUC is how often one that fell silent had a higher risk than one that did not; 0.5 is chance.",
    "hold_rate": "The hold rate is the share of rules that kept half their confidence over the next three months.",
    "stability": "Stability is 1 if those who shared a segment last month still do, and 0 by chance.",
    "variance_explained": "Variance explained is how much of the differences in spend the segments account for.",
    "hit_rate": "The hit rate is the share who then bought from their list; NDCG also rewards a high place on it.",
}
_SCORES = """
    WITH named AS (
        SELECT *, replace(replace(replace(replace(replace(replace(replace(replace(metric, 'roc_auc', 'ROC AUC'),
            'hold_rate', 'Hold rate'), 'error_', 'Error '),
            'hit_rate', 'Hit rate'), 'ndcg', 'NDCG'), '@', ' at '), 'accuracy', 'Accuracy'), '_', ' ') AS name
        FROM model_scores WHERE model = {}
    )
    SELECT upper(name[1]) || name[2:] || ': ' || who AS label, value, is_quiet FROM (
        SELECT metric, name, 'the model' AS who, value, false AS is_quiet FROM named
        UNION SELECT metric, name, baseline, baseline_value, true FROM named
    ) ORDER BY metric, is_quiet, who"""
_LOADS = """
    SELECT load_id FROM core.orders WHERE month = this_month()
    UNION SELECT load_id FROM core.order_lines WHERE month = this_month()
    UNION SELECT load_id FROM meta.rejected_rows WHERE date_trunc('month', order_date) = this_month()"""
_FILES = f"""
    SELECT file "File", source "Source", rows_read "Rows read", rows_loaded "Loaded",
        rows_known "Known already", rows_rejected "Rejected", rows_skipped "Not data"
    FROM meta.loads WHERE load_id IN ({_LOADS}) ORDER BY load_id DESC"""
# Reasons quote the cell at fault, so they are counted without it.
_REJECTED = f"""
    SELECT file "File", min(reason) "Reason, with an example", min(row_number) "First row", count(*) "Rows"
    FROM meta.rejected_rows
    WHERE date_trunc('month', order_date) = this_month() OR order_date IS NULL AND load_id IN ({_LOADS})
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
    scores = View("Model scores", "How good are the predictions?", partial(_model_scores, models))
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
    meanings = [text for name, text in _MEANINGS.items() if scores["metric"].str.starts_with(name).any()]
    scored = model.output + " of {predicted_month:%B %Y}, for {cases:count:" + model.case + "}."
    caption = Words(" ".join([scored, *meanings]), **scores.row(0, named=True))
    return Bars(
        model.title, _SCORES.format(literal(model.name)), "Score (baselines in grey)", "{value:.3f}", caption
    )


@view("Data quality", "Can the data be trusted?")
def data_quality(results: Results) -> Section:
    counts = results.row(f"""
        SELECT count(*) FILTER (outcome = 'passed') AS passed, count(*) AS checks,
            (SELECT sum("Rows")::BIGINT FROM ({_REJECTED})) AS rejected
        FROM meta.checks WHERE month = this_month()""")
    answer = "The month passed {passed:,} of {checks:count:check}."
    answer += " No figure includes the {rejected:count:rejected row} below." * bool(counts["rejected"])
    blocks = (
        Listing(
            "Warnings from the month's checks", _WARNINGS, Nothing("No check gave a warning."), most=None
        ),
        Listing("Files that hold this month's orders", _FILES, Nothing("No file has orders in this month.")),
        Listing(
            "Rejected rows of this month, or of no readable date", _REJECTED, Nothing("No row was rejected.")
        ),
    )
    return Section(Words(answer, **counts), [[block] for block in blocks])


@view("Restatements", "Have earlier figures changed?")
def restatements(results: Results) -> Section:
    if not (months := results.sql(_RESTATEMENTS)["Month"].n_unique()):
        return Section("No month up to this one has had its orders changed since it was analysed.")
    answer = Words("The orders of {months:count:month} changed after analysis.", months=months)
    return Section(answer, [[Listing("Latest changes", _RESTATEMENTS)]])
