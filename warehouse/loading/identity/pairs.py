"""Each rule of linking yields a `key`, the key `to` which it belongs, the `evidence`, and whether that `is_sure`."""

import polars as pl

KEY, TO = pl.col("key"), pl.col("to")
# Evidence from how a name begins, and from how it ends.
LONGER_NAME, UNNAMED_CHAIN = "the same name, with more after it", "a chain's name"
BEHIND_CODE, BEHIND_OWNER = "a code before the name", "a chain's name after the store's"
OWN_CODE = "its own code before the name"


def pairs(found: pl.LazyFrame, evidence: str, is_sure: pl.Expr | bool = True) -> pl.LazyFrame:
    linked = found.filter(KEY != TO).with_columns(evidence=pl.lit(evidence), is_sure=is_sure)
    return linked.select("key", "to", "evidence", "is_sure").sort("key", "to", "is_sure")


def gathered(found: pl.LazyFrame, by: str, evidence: str = UNNAMED_CHAIN) -> pl.LazyFrame:
    """Links the keys that agree in a column to the first of them. The user's own names draw no others."""
    return pairs(found.filter(~pl.col("is_given")).with_columns(to=KEY.min().over(by)), evidence)


def without_bridges(links: pl.DataFrame) -> pl.DataFrame:
    """`KFC Taco Bell #12` goes with the chain that it begins with alone, or it would make the two one."""
    evidence = pl.col("evidence")
    begun = links.filter("is_sure", evidence.is_in([LONGER_NAME, UNNAMED_CHAIN]))
    branches = pl.concat([begun["key"], begun.filter(evidence=UNNAMED_CHAIN)["to"]])
    is_bridge = evidence.is_in([BEHIND_CODE, BEHIND_OWNER]) & KEY.is_in(branches.implode())
    return links.remove(is_bridge)


def skeleton(word: pl.Expr) -> pl.Expr:
    return word.str.head(1) + word.str.slice(1).str.replace_all("[aeiou]", "")
