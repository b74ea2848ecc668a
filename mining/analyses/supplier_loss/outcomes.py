"""What became of the suppliers seen in earlier months, and how well their risks foretold it."""

from datetime import timedelta

import polars as pl

from ....schemas.month import Month

MODEL = "supplier_loss"
BASELINES = {"recency": pl.col("silent_days"), "order days in the past year": -pl.col("order_days_12m")}


def settled_cases(month: Month, signals: pl.DataFrame, coverage: pl.DataFrame, horizon: int) -> pl.DataFrame:
    """The signals whose next `horizon` days are over and were covered, each with whether it `fell_silent`.

    A supplier with signals has them again in any month with an order, so they hold their own outcomes.
    """
    next_order = pl.col("first_order_in_month").shift(-1).backward_fill().over("supplier_id")
    return (
        signals.sort("month", "supplier_id")
        .with_columns(next_order=next_order)
        .join(_settled_months(month, coverage, horizon), on=["month", "source"], maintain_order="left")
        .with_columns(fell_silent=(pl.col("next_order") > pl.col("deadline")).fill_null(True))
    )


def _settled_months(month: Month, coverage: pl.DataFrame, horizon: int) -> pl.DataFrame:
    covered = {(Month.of(day), source) for day, source in coverage.select("month", "source").rows()}
    settled = []
    for then, source in covered:
        deadline = then.last_day + timedelta(days=horizon)
        if deadline <= month.last_day and all(
            (m, source) in covered for m in then.through(Month.of(deadline))
        ):
            settled.append((then.first_day, source, deadline))
    return pl.DataFrame(settled, {"month": pl.Date, "source": pl.String, "deadline": pl.Date}, orient="row")


def scores(cases: pl.DataFrame, predictions: pl.DataFrame) -> pl.DataFrame:
    """The AUC of the newest settled month's risks. There is none unless some fell silent and some did not."""
    newest = cases.filter(pl.col("month") == pl.col("month").max()).join(
        predictions.drop_nulls("loss_risk"), on=["month", "supplier_id"]
    )
    if newest["fell_silent"].n_unique() < 2:
        return pl.DataFrame()
    return pl.concat(
        newest.select(
            model=pl.lit(MODEL),
            predicted_month=pl.col("month").first(),
            metric=pl.lit("roc_auc"),
            value=_auc(pl.col("loss_risk")),
            baseline=pl.lit(name),
            baseline_value=_auc(rule),
            cases=pl.len(),
        )
        for name, rule in BASELINES.items()
    )


def _auc(score: pl.Expr) -> pl.Expr:
    """By Mann and Whitney's ranks."""
    silent = pl.col("fell_silent")
    positives = silent.sum().cast(pl.Float64)
    return (score.rank().filter(silent).mean() - (positives + 1) / 2) / (pl.len() - positives)
