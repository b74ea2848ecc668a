"""Links that hold only on card statements, where a terminal puts a store's number or a code around the name."""

import polars as pl

from .chains import LONGEST_CODE
from .pairs import BEHIND_CODE, KEY, UNNAMED_CHAIN, pairs
from .stems import BRAND_TELLING, CHAIN_RARE, CHAIN_STORES
from .towns import next_town

_FIRST, _IS_WHOLE = pl.col("first"), pl.col("is_whole")


def terminal_links(stems: pl.DataFrame) -> list[pl.LazyFrame]:
    return [_initials(stems), _numbered_first(stems.lazy()), _codes(stems.lazy())]


def _initials(stems: pl.DataFrame) -> pl.LazyFrame:
    """`TA Phoenix` and `TA Express`, beside `TA #11` and more of its kind."""
    is_chain = (_FIRST.str.len_chars() <= LONGEST_CODE) & (pl.col("stores") >= CHAIN_STORES)
    chains = stems.filter(is_chain, size=1)["key"]
    found = stems.filter(_FIRST.is_in(chains.implode()), ~_IS_WHOLE).with_columns(town=next_town())
    is_branch = pl.col("has_store") | pl.col("is_before_outlet") | pl.col("town").is_not_null()
    # Where most are branches, the rest go by places too small to be known.
    found = found.filter(length=1).filter(is_branch | (is_branch.mean().over("first") >= 0.5))
    return pairs(found.lazy().with_columns(to=_FIRST), UNNAMED_CHAIN)


def _numbered_first(stems: pl.LazyFrame) -> pl.LazyFrame:
    """`6609 Dominos Pizza`, beside `Dominos 9241` and another. Without those, the number may be a street's."""
    is_numbered = _FIRST.str.contains(r"^\d{3,5}$")
    found = stems.filter(is_numbered, pl.col("commonness") < CHAIN_RARE, ~_IS_WHOLE, length=2)
    chains = stems.filter(pl.col("stores") > 1, size=1).select(to="key")
    return pairs(found.with_columns(to="word").join(chains, on="to"), "store number or reference")


def _codes(stems: pl.LazyFrame) -> pl.LazyFrame:
    """`LMC*Laerdal Medical`. Without a star, a code that begins other names too may be a chain before its town."""
    is_code = _FIRST.str.contains(rf"^\D{{2,{LONGEST_CODE}}}$") & (pl.col("commonness") < CHAIN_RARE)
    stands_alone = pl.col("head").eq_missing(_FIRST) | (pl.col("leading") == 1)
    found = stems.filter(is_code, stands_alone, ~_IS_WHOLE, length=1)
    known = stems.filter("is_telling", pl.col("information") >= BRAND_TELLING, pl.col("next").is_null())
    found = found.select("key", to=KEY.str.strip_prefix(_FIRST)).join(known.select(to="key"), on="to")
    return pairs(found, BEHIND_CODE)
