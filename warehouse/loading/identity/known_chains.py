"""The names that begin with a chain that OpenStreetMap knows. `make chains` writes the list."""

from functools import cache
from pathlib import Path

import polars as pl

from .stems import are_cards, before_glued_number
from .towns import next_town

FILE = Path(__file__).with_name("known_chains.csv")
"""Each chain's `key` and `countries`. Few other firms there begin with one that `is_distinct`; any may with one that
`is_word`, in the dictionary or as a town."""
# With fewer of a country's chains among the names, they may be there by chance.
FEWEST_CHAINS = 3


@cache
def known_chains() -> pl.DataFrame:
    return pl.read_csv(FILE.read_bytes())


def of_known_chains(stems: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """For each key of a branch, the longest `stem` that is a chain in the countries that the names come from."""
    listed = known_chains().select(
        "is_distinct", "is_word", stem="key", country=pl.col("countries").str.split(" ")
    )
    glued = before_glued_number(pl.col("stem"))
    stems = stems.with_columns(is_glued=glued.is_not_null(), stem=pl.coalesce(glued, "stem"))
    seen = listed.join(stems, on="stem", how="semi").explode("country")
    at_home = seen.join(_home_countries(seen), on="country", how="semi")
    chains = at_home.group_by("stem").agg(pl.all("is_distinct", "is_word"))
    if chains.is_empty():
        return stems.clear()
    found = stems.with_columns(town=next_town()).join(chains, on="stem", maintain_order="left")
    # A card terminal may name a branch for any street. `Hilton Plumbing Ltd` is a company of its own.
    # A common phrase, such as `Post Office`, is the chain's where it is also a whole name.
    is_seen_alone = (pl.col("length") > 1) & pl.col("next").is_null().any().over("stem")
    is_branch = pl.col("town").is_not_null() | pl.col("is_glued")
    is_branch |= (pl.col("is_distinct") | is_seen_alone) & are_cards(names)
    # In a ledger, `Mango Digital` and `Mango Group` are anyone's.
    is_outlet = pl.col("is_core") & (~pl.col("is_word") | pl.col("next").is_null() | are_cards(names))
    return found.unique("key", keep="last").filter(is_outlet | (is_branch & ~pl.col("is_whole")))


def _home_countries(seen: pl.DataFrame) -> pl.DataFrame:
    """Each chain has one vote, shared among its countries. Those with half as many as the first count."""
    votes = seen.with_columns(votes=1 / pl.len().over("stem"))
    votes = votes.group_by("country").agg(pl.sum("votes").round(6), chains=pl.len())
    return votes.filter(pl.col("chains") >= FEWEST_CHAINS, 2 * pl.col("votes") >= pl.max("votes"))
