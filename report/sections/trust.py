"""How far the answers can be trusted: the models' scores, the data's quality, and what has been restated."""

import polars as pl

from ...schemas.wording import counted
from .. import charts
from ..blocks import Absent, Block, Figure, Section, listing
from ..results import Results

_MODELS = {
    "supplier_loss": ("Risk of losing a supplier", "supplier", ("loss risk",)),
    "recommendations": ("Recommendations", "buyer", ("recommendations", "recommendation scores")),
}
"""Each one's title, what it scores, and the notes that can say why it has no score."""
_UNSCORED = (
    "No score this month: it takes earlier predictions that have come due, with outcomes of both kinds."
)
_METRICS = {"roc_auc": "ROC AUC", "hit_rate": "Hit rate", "ndcg": "NDCG"}
_MEANINGS = {
    "roc_auc": "ROC AUC is how often one that fell silent had a higher risk than one that did not; 0.5 is chance.",
    "hit_rate": "The hit rate is the share who then bought from their list; NDCG also rewards a high place on it.",
}

_FILES = """
    SELECT load_id FROM core.orders WHERE month = this_month()
    UNION SELECT load_id FROM core.order_lines WHERE month = this_month()
    UNION SELECT load_id FROM meta.rejected_rows WHERE date_trunc('month', order_date) = this_month()
"""


def model_scores(results: Results) -> Section:
    scores = results.sql("FROM model_scores ORDER BY model, metric, baseline")
    return Section(
        "Model scores",
        "How good are the predictions?",
        "Earlier predictions are held against what then happened, beside simple rules that a model has to beat.",
        [
            [
                _score(results, model, scores.filter(model=model))
                for model in dict.fromkeys([*_MODELS, *scores["model"]])
            ]
        ],
    )


def _score(results: Results, model: str, scores: pl.DataFrame) -> Block:
    title, case, topics = _MODELS.get(model, (model, "case", ()))
    if scores.is_empty():
        return Absent(title, results.why(*topics, otherwise=_UNSCORED))
    rows = []
    for score in scores.iter_rows(named=True):
        name, _, length = str(score["metric"]).partition("@")
        metric = _METRICS.get(name, name) + (length and f" at {length}")
        rows.append((f"{metric}: the model", score["value"], False))
        rows.append((f"{metric}: {score['baseline']}", score["baseline_value"], True))
    bars = pl.DataFrame(list(dict.fromkeys(rows)), schema=["label", "value", "is_baseline"], orient="row")
    bars = bars.with_columns(figure=pl.Series(f"{value:.3f}" for value in bars["value"]))
    meanings = [text for name, text in _MEANINGS.items() if scores["metric"].str.starts_with(name).any()]
    scored = f"Predictions of {scores['predicted_month'][0]:%B %Y}, for {counted(scores['cases'][0], case)}."
    chart = charts.bars(bars, "Score (baselines in grey)", quiet=pl.col("is_baseline"), is_money=False)
    return Figure(title, chart, " ".join([scored, *meanings]))


def data_quality(results: Results) -> Section:
    files = results.sql(f"""
        SELECT file "File", source "Source", rows_read "Rows read", rows_loaded "Loaded",
            rows_known "Known already", rows_rejected "Rejected", rows_skipped "Not data"
        FROM meta.loads WHERE load_id IN ({_FILES}) ORDER BY load_id DESC
    """)
    # Reasons quote the cell at fault, so they are counted without it.
    rejected = results.sql(f"""
        SELECT file "File", min(reason) "Reason, with an example", min(row_number) "First row", count(*) "Rows"
        FROM meta.rejected_rows
        WHERE date_trunc('month', order_date) = this_month() OR order_date IS NULL AND load_id IN ({_FILES})
        GROUP BY load_id, file, regexp_replace(reason, ' holds ''.*''', '') ORDER BY 4 DESC, 1, 2
    """)
    checks = results.sql("""
        SELECT replace(check_name, '_', ' ') "Check", source "Source", outcome "Outcome", detail "Detail"
        FROM meta.checks WHERE month = this_month() ORDER BY ALL
    """)
    warnings = checks.filter(pl.col("Outcome") != "passed")
    answer = f"The month passed {checks.height - warnings.height:,} of {counted(checks.height, 'check')}."
    if not rejected.is_empty():
        answer += f" No figure includes the {counted(sum(rejected['Rows']), 'rejected row')} below."
    blocks = (
        listing(
            results,
            "Warnings from the month's checks",
            warnings,
            empty="No check gave a warning.",
            most=warnings.height,
        ),
        listing(
            results, "Files that hold this month's orders", files, empty="No file has orders in this month."
        ),
        listing(
            results,
            "Rejected rows of this month, or of no readable date",
            rejected,
            empty="No row was rejected.",
        ),
    )
    return Section("Data quality", "Can the data be trusted?", answer, [[block] for block in blocks])


def restatements(results: Results) -> Section:
    heading = ("Restatements", "Have earlier figures changed?")
    rows = results.sql("""
        SELECT month "Month", restated_at::DATE "Changed on", cause "Cause", orders_before "Orders before",
            orders_after "Orders after", spend_before "Spend before", spend_after "Spend after"
        FROM meta.restatements WHERE month <= this_month() ORDER BY restated_at DESC, month DESC
    """)
    if rows.is_empty():
        return Section(*heading, "No month up to this one has had its orders changed since it was analysed.")
    answer = f"The orders of {counted(rows['Month'].n_unique(), 'month')} changed after analysis."
    return Section(*heading, answer, [[listing(results, "Latest changes", rows, empty="")]])
