"""The category that a supplier and description most likely have, and how well that has been told."""

import polars as pl

from ...algorithms.text_neighbours import nearest_labels
from .tables import MODEL

PAIR = ("supplier_id", "description")
LEAST_CONFIDENCE = 0.33
"""From here up, four in five are right on public contracts' codes, which their own authors often disagree on."""
MOST_EXAMPLES, MOST_GRADED = 50_000, 500
IS_SURE = pl.col("confidence") >= LEAST_CONFIDENCE


def likeliest(pairs: pl.DataFrame, examples: pl.DataFrame, suppliers: pl.DataFrame) -> pl.DataFrame:
    """`pairs` with a `category`, NULL if nothing is like them, and a `confidence`. Both need an `article`."""
    known = pooled(examples).sort("lines", "month", *PAIR, "category", descending=True).head(MOST_EXAMPLES)
    pairs = pairs.sort(PAIR)
    found = nearest_labels(
        _texts(known, suppliers).with_columns(label="category", weight="lines"), _texts(pairs, suppliers)
    )
    agreed = (
        examples.select("article", agreed="category")
        .drop_nulls("article")
        .unique()
        .unique("article", keep="none")
    )
    # The very same article is evidence enough, from whichever supplier.
    is_rescued = ~IS_SURE & pl.col("agreed").is_not_null()
    return (
        pairs.with_columns(category=found["label"], confidence=found["score"])
        .join(agreed, on="article", how="left", maintain_order="left")
        .with_columns(
            category=pl.when(is_rescued).then("agreed").otherwise("category"),
            confidence=pl.when(is_rescued).then(LEAST_CONFIDENCE).otherwise("confidence"),
        )
        .drop("agreed")
    )


def pooled(examples: pl.DataFrame) -> pl.DataFrame:
    """One row for each pair and category, with its last month."""
    return examples.group_by(*PAIR, "category").agg(pl.sum("lines"), pl.max("month"))


def _texts(rows: pl.DataFrame, suppliers: pl.DataFrame) -> pl.DataFrame:
    named = rows.join(suppliers, on="supplier_id", how="left", maintain_order="left")
    return named.with_columns(text="description", tag="name")


def graded(now: pl.DataFrame, earlier: pl.DataFrame, suppliers: pl.DataFrame) -> pl.DataFrame:
    """This month's new pairs that came with a category, as the earlier months would have labelled them."""
    new = now.join(earlier, on=PAIR, how="anti", nulls_equal=True).rename({"category": "truth"})
    if new.is_empty() or earlier.is_empty():
        return pl.DataFrame()
    cases = new.sort(*PAIR, "truth").gather_every(-(-new.height // MOST_GRADED))
    usual = (
        earlier.group_by("supplier_id", usual="category")
        .agg(pl.sum("lines"))
        .sort(-pl.col("lines"), "usual")
        .unique("supplier_id", keep="first")
    )
    told = likeliest(cases, earlier, suppliers).join(usual, on="supplier_id", how="left")
    # A new supplier has no usual category.
    totals = earlier.group_by("category").agg(pl.sum("lines")).sort(-pl.col("lines"), "category")
    told = told.with_columns(pl.col("usual").fill_null(pl.lit(totals["category"][0])))
    scores = [
        {
            "metric": metric,
            "value": rows["category"].eq_missing(rows["truth"]).mean(),
            "baseline_value": rows["usual"].eq_missing(rows["truth"]).mean(),
            "cases": rows.height,
        }
        for metric, rows in (("accuracy", told), ("accuracy_when_sure", told.filter(IS_SURE)))
        if rows.height
    ]
    return pl.DataFrame(scores).with_columns(
        model=pl.lit(MODEL),
        predicted_month=now["month"][0],
        baseline=pl.lit("the supplier's usual category, or else the commonest"),
    )
