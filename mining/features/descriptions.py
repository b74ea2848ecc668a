"""What each description stands for. Each is read once, in the month in which it first appears."""

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.core import ORDER_LINES
from ...schemas.tables.items import DESCRIPTIONS
from .charges import is_charge
from .wording import VAGUE, head_word, kind, wording


@step(
    reads={
        "lines": Read(ORDER_LINES, ("description",), where="is_spend"),
        "known": Read(DESCRIPTIONS, before=True),
    },
    writes=[DESCRIPTIONS],
)
def descriptions(month: Month, lines: pl.DataFrame, known: pl.DataFrame) -> Outputs:
    new = lines.drop_nulls().unique().join(known, on="description", how="anti")["description"].sort()
    read = pl.DataFrame(
        [(text, kind(text), wording(text), head_word(text)) for text in new],
        dict.fromkeys(("description", "kind", "wording", "suggestion"), pl.String),
        orient="row",
    )
    charged, suggestion = is_charge(pl.col("description")), pl.col("suggestion")
    read = read.with_columns(
        kind=pl.when(charged).then(pl.lit("charge")).otherwise("kind"),
        suggestion=pl.when(~charged).then(suggestion.str.replace_all("_", "/").str.to_titlecase()),
    )
    # Equivalent descriptions share the first one's suggestion, whatever their word order.
    table = pl.concat([known.drop("month"), read])
    table = table.with_columns(suggestion.drop_nulls().first().over("wording"))
    # Accents are often left off. Rings and umlauts make other letters.
    unaccented = suggestion.str.normalize("NFD").str.replace_all("[\u0300-\u0302]", "")
    return {DESCRIPTIONS: table.with_columns(suggestion.first().over(unaccented))}


def meanings(descriptions: pl.DataFrame) -> pl.DataFrame:
    """What a line takes from its description."""
    return descriptions.select(
        "description",
        "suggestion",
        article=pl.when(pl.col("kind") == "article").then("wording"),
        is_charge=pl.col("kind") == "charge",
        is_thing=(pl.col("kind") != "charge") & ~pl.col("wording").str.contains(VAGUE.pattern),
    )
