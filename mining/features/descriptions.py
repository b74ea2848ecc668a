"""What each description stands for. A category, once inferred, changes only for better evidence."""

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.columns import UNCLASSIFIED
from ...schemas.tables.core import ORDER_LINES
from ...schemas.tables.items import CATEGORY_BASES, DESCRIPTIONS
from .charges import is_charge
from .wording import head_word, kind, wording, words

GIVEN, SAME, SIMILAR, OWN, NONE = CATEGORY_BASES
LEAST_VOTE = 0.5
"""A category needs more than this share of a description's words, each word splitting its vote."""

_BASIS = pl.col("category_basis")
_CHOICE = ("description", "category", "category_basis")


@step(
    reads={
        "lines": Read(ORDER_LINES, ("description", "category"), where="is_spend"),
        "known": Read(DESCRIPTIONS, before=True),
    },
    writes=[DESCRIPTIONS],
)
def descriptions(month: Month, lines: pl.DataFrame, known: pl.DataFrame) -> Outputs:
    lines = lines.drop_nulls("description")
    new = lines.select("description").unique().join(known, on="description", how="anti")["description"]
    read = pl.DataFrame(
        {"description": new, "kind": list(map(kind, new)), "wording": list(map(wording, new))},
        schema=dict.fromkeys(("description", "kind", "wording"), pl.String),
    ).with_columns(kind=pl.when(is_charge(pl.col("description"))).then(pl.lit("charge")).otherwise("kind"))
    table = pl.concat([known.drop("month"), read], how="diagonal").with_columns(
        pl.col("category").fill_null(UNCLASSIFIED), _BASIS.fill_null(NONE)
    )
    table = _improved(
        table, _commonest(lines.filter(pl.col("category") != UNCLASSIFIED), "description"), GIVEN
    )
    for basis, infer in ((SAME, _by_same_wording), (SIMILAR, _by_similar_wording), (OWN, _by_own_wording)):
        bought = table.join(lines, on="description", how="semi")
        open_ = bought.filter(_worse_than(basis), pl.col("kind") != "charge").drop("category")
        if open_.height:
            table = _improved(table, infer(open_, table), basis)
    return {DESCRIPTIONS: table}


def _worse_than(basis: str) -> pl.Expr:
    return _BASIS.is_in(CATEGORY_BASES[CATEGORY_BASES.index(basis) + 1 :])


def _improved(table: pl.DataFrame, found: pl.DataFrame, basis: str) -> pl.DataFrame:
    better = found.join(table.filter(_worse_than(basis)), on="description", how="semi")
    return table.update(better.with_columns(category_basis=pl.lit(basis)).select(_CHOICE), on="description")


def _commonest(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    return rows.group_by(key).agg(pl.col("category").mode().min())


def _by_same_wording(open_: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    return open_.join(_commonest(table.filter(_BASIS == GIVEN), "wording"), on="wording")


def _by_similar_wording(open_: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    given = table.filter(_BASIS == GIVEN, pl.col("kind") != "charge")
    if given.is_empty():
        return given
    votes = (
        _by_word(given)
        .group_by("word", "category")
        .agg(uses=pl.col("wording").n_unique())
        .with_columns(vote=pl.col("uses") / pl.col("uses").sum().over("word"))
    )
    return (
        _by_word(open_)
        .with_columns(words=pl.len().over("description"))
        .join(votes, on="word")
        .group_by("description", "category")
        .agg(vote=(pl.col("vote") / pl.col("words")).sum().round(6))
        .filter(pl.col("vote") > LEAST_VOTE)
    )


def _by_word(rows: pl.DataFrame) -> pl.DataFrame:
    found = pl.Series(list(map(words, rows["description"])), dtype=pl.List(pl.String))
    return rows.with_columns(word=found).explode("word").drop_nulls("word")


def _by_own_wording(open_: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
    """Named after the head word, unless the same wording already has such a name."""
    heads = pl.Series(list(map(head_word, open_["description"])), dtype=pl.String)
    named = open_.with_columns(category=heads.str.replace_all("_", "/").str.to_titlecase())
    names = pl.concat(
        [_commonest(rows, "wording") for rows in (table.filter(_BASIS == OWN), named.drop_nulls("category"))]
    )
    return open_.join(names.unique("wording", keep="first"), on="wording")
