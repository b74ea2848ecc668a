"""Links the branches of a chain that go by their towns, such as `Sofitel Chicago` and `Sofitel Amsterdam`."""

from functools import cache
from pathlib import Path

import polars as pl

from .words import KINDS

FILE = Path(__file__).with_name("towns.csv")
"""Those of 15,000 people or more, from GeoNames, spelt as keys are. `make chains` writes it."""
# A word that is commoner, or as long as a compound, may name a kind of thing that each town has one of.
BRAND_RARE, BRAND_LETTERS = 3.45, 9
_IN_EACH_TOWN = ("autohaus", "bistro", "cafeteria", "taqueria", "trattoria", "ymca")
FEWEST_TOWNS, TOWN_SHARE = 2, 1 / 3


def named_for_towns(stems: pl.DataFrame) -> pl.DataFrame:
    """The `first` stems of the names that begin with a brand. A town's name begins many firms' and is none."""
    first = pl.col("first")
    is_rare = pl.all_horizontal(
        "is_own",
        ~pl.col("is_whole"),
        pl.col("head").is_null(),
        pl.col("commonness") < BRAND_RARE,
        first.str.len_chars() <= BRAND_LETTERS,
        ~first.is_in([*KINDS, *_IN_EACH_TOWN]),
        pl.col("length") == 1,
    )
    if not stems.filter(is_rare)["first"].is_duplicated().any():
        return stems.clear()
    found, town = stems.with_columns(town=next_town()).filter(is_rare), pl.col("town")
    is_chain = (town.drop_nulls().n_unique() >= FEWEST_TOWNS) & (town.count() >= TOWN_SHARE * pl.len())
    return found.filter(is_chain.over("first"), ~first.is_in(towns().implode()))


def next_town() -> pl.Expr:
    """In the whole table of stems, the town that the next word or two name."""
    following, known = pl.col("next"), towns().implode()
    return pl.coalesce(
        pl.when(words.is_in(known)).then(words) for words in (following + following.shift(-1), following)
    )


@cache
def towns() -> pl.Series:
    return pl.read_csv(FILE.read_bytes())["key"]
