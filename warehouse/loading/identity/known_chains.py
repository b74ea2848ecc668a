"""The names that begin with a chain that OpenStreetMap knows. `make chains` writes the list."""

from pathlib import Path

import polars as pl

FILE = Path(__file__).with_name("known_chains.csv")
# With fewer of a country's chains among the names, they may be there by chance.
FEWEST_CHAINS = 3


def of_known_chains(stems: pl.DataFrame) -> pl.DataFrame:
    """For each such key, the longest `stem` that is a chain in the countries that the names come from."""
    listed = pl.read_csv(FILE.read_bytes()).select(stem="key", country=pl.col("countries").str.split(" "))
    seen = listed.join(stems, on="stem", how="semi").explode("country")
    chains = seen.join(_home_countries(seen), on="country", how="semi")["stem"]
    found = stems.filter(pl.col("stem").is_in(chains.implode())).unique("key", keep="last")
    # `Hilton Plumbing Ltd` is a company of its own.
    return found.filter(pl.col("is_core") | ~pl.col("is_whole"))


def _home_countries(seen: pl.DataFrame) -> pl.DataFrame:
    """Each chain has one vote, shared among its countries. Those with half as many as the first count."""
    votes = seen.with_columns(votes=1 / pl.len().over("stem"))
    votes = votes.group_by("country").agg(pl.sum("votes").round(6), chains=pl.len())
    return votes.filter(pl.col("chains") >= FEWEST_CHAINS, 2 * pl.col("votes") >= pl.max("votes"))
