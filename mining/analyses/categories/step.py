"""A category for each supplier and description that has none. Once decided, it stays."""

import polars as pl

from ....schemas.month import Month
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from ....schemas.tables.core import ORDER_LINES, SUPPLIERS
from ....schemas.tables.features import LEARNED_CATEGORIES
from ....schemas.tables.items import DESCRIPTIONS
from ....schemas.tables.shared import MODEL_SCORES
from ...features.descriptions import meanings
from .model import IS_SURE, PAIR, graded, likeliest, pooled
from .tables import CATEGORY_EXAMPLES, LEARNING, MOST_LISTED, UNCLASSIFIED_SPEND

MONTHS_REMEMBERED = 24
NO_EXAMPLES = "No line has a category to learn from. It takes a category column, or a file of category rules."
_COLUMNS = (*PAIR, "category", "category_basis")


@step(
    reads={"lines": Read(ORDER_LINES, (*_COLUMNS, "dimensions"), where="is_spend")},
    writes=[CATEGORY_EXAMPLES],
)
def category_examples(month: Month, lines: pl.DataFrame) -> Outputs:
    if "rule" in lines["category_basis"]:
        # Words such as "Monthly invoice" stand under many accounts, and a rule for one says nothing about them.
        account = pl.col("dimensions").str.json_path_match("$.account")
        is_vague = pl.all_horizontal(
            own.drop_nulls().n_unique().over("description") > 1 for own in (account, pl.col("category"))
        )
        lines = lines.remove(is_vague, category_basis="rule")
    # A rule picks out some of a supplier's lines, which says nothing about the others.
    is_telling = (pl.col("supplier_id") != UNKNOWN) & pl.col("category_basis").ne_missing("rule")
    return {
        CATEGORY_EXAMPLES: lines.filter(pl.col("category") != UNCLASSIFIED)
        .with_columns(supplier_id=pl.when(is_telling).then("supplier_id"))
        .filter(pl.any_horizontal(pl.col(PAIR).is_not_null()))
        .group_by(*PAIR, "category")
        .agg(lines=pl.len())
        .sort(*PAIR, "category")
    }


@step(
    reads={
        "lines": Read(ORDER_LINES, (*_COLUMNS, "amount"), where="is_spend"),
        "examples": Read(CATEGORY_EXAMPLES, months=MONTHS_REMEMBERED),
        "decided": Read(LEARNED_CATEGORIES, months=MONTHS_REMEMBERED, before=True),
        "descriptions": Read(DESCRIPTIONS),
        "suppliers": Read(SUPPLIERS, ("supplier_id", "name"), months=None),
    },
    writes=[LEARNED_CATEGORIES, UNCLASSIFIED_SPEND, MODEL_SCORES],
)
def learned_categories(
    month: Month,
    lines: pl.DataFrame,
    examples: pl.DataFrame,
    decided: pl.DataFrame,
    descriptions: pl.DataFrame,
    suppliers: pl.DataFrame,
) -> Outputs:
    described = meanings(descriptions)
    bare = (
        lines.filter(category=UNCLASSIFIED)
        .group_by(PAIR)
        .agg(lines=pl.len(), spend=pl.sum("amount"))
        .join(described, on="description", how="left")
    )
    if bare.is_empty():
        return notes({LEARNING: "Every line has a category, so none was learned."})
    if examples.is_empty():
        return {UNCLASSIFIED_SPEND: _largest(bare)} | notes({LEARNING: NO_EXAMPLES})

    suppliers = suppliers.filter(pl.col("supplier_id") != UNKNOWN)
    kept = (
        decided.sort("month")
        .drop("month")
        .unique(PAIR, keep="last")
        .join(bare, on=PAIR, how="semi", nulls_equal=True)
    )
    open_ = bare.join(kept, on=PAIR, how="anti", nulls_equal=True)
    is_now = pl.col("month") == month.first_day
    now, earlier = (
        rows.join(described.select("description", "article"), on="description", how="left")
        for rows in (examples.filter(is_now), pooled(examples.filter(~is_now)))
    )
    told = likeliest(open_, pl.concat([now, earlier], how="diagonal"), suppliers)
    # Freight from a paper merchant is not paper.
    is_learned = IS_SURE & pl.col("is_charge").ne_missing(True)
    left = told.filter(~is_learned).with_columns(
        suggestion=pl.when(pl.col("is_charge").ne_missing(True)).then(pl.coalesce("category", "suggestion"))
    )
    return {
        LEARNED_CATEGORIES: pl.concat([kept, told.filter(is_learned).select(kept.columns)]).sort(PAIR),
        UNCLASSIFIED_SPEND: _largest(left),
        MODEL_SCORES: graded(now, earlier, suppliers),
    }


def _largest(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("spend") > 0).sort(-pl.col("spend"), *PAIR).head(MOST_LISTED)
