"""How far the answers can be trusted: the models' scores, the data's quality, and what has been restated."""

import polars as pl

from ...schemas.wording import counted
from .. import charts, queries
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
    files = results.sql(queries.FILES)
    rejected = results.sql(queries.REJECTED)
    checks = results.sql(queries.CHECKS)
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
    rows = results.sql(queries.RESTATEMENTS)
    if rows.is_empty():
        return Section(*heading, "No month up to this one has had its orders changed since it was analysed.")
    answer = f"The orders of {counted(rows['Month'].n_unique(), 'month')} changed after analysis."
    return Section(*heading, answer, [[listing(results, "Latest changes", rows, empty="")]])
