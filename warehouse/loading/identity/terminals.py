"""Links that hold only on card statements, where a terminal puts a store's number or a code around the name."""

import polars as pl

from .pairs import BEHIND_CODE, KEY, OWN_CODE, UNNAMED_CHAIN, gathered, pairs
from .stems import BRAND_TELLING, CHAIN_RARE, CHAIN_STORES, LONGEST_CODE, is_code
from .towns import next_town

_FIRST, _IS_WHOLE = pl.col("first"), pl.col("is_whole")


def terminal_links(stems: pl.DataFrame) -> list[pl.LazyFrame]:
    return [_initials(stems), _numbered_first(stems.lazy()), _codes(stems.lazy()), _own_codes(stems.lazy())]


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
    """`LMC*Laerdal Medical`. Any initials may stand before a coined word that has stores or a web address."""
    known = stems.filter(pl.col("information") >= BRAND_TELLING, pl.col("next").is_null())
    known = known.select("is_telling", to="key", is_coined_brand=pl.all_horizontal("is_coined", "is_brand"))
    found = stems.filter(is_code(), ~_IS_WHOLE, length=1)
    found = found.select("key", "is_coded", to=KEY.str.strip_prefix(_FIRST)).join(known, on="to")
    return pairs(
        found.filter((pl.col("is_coded") & pl.col("is_telling")) | pl.col("is_coined_brand")), BEHIND_CODE
    )


def _own_codes(stems: pl.LazyFrame) -> pl.LazyFrame:
    """`APL*APPLE STORE`, `DMI* DELL SM BUS`: a code with the initial of the name after it is that firm's own."""
    name = pl.col("stem").str.strip_prefix(_FIRST)
    found = stems.filter("is_coded", pl.col("head").is_not_null() | (pl.col("leading") > 1))
    found = found.filter(name.str.starts_with(_FIRST.str.head(1)), name.str.len_chars() > LONGEST_CODE)
    brands = stems.filter("is_brand", pl.col("next").is_null()).select(to="key")
    named = pairs(found.with_columns(to=name).join(brands, on="to"), OWN_CODE)
    return pl.concat([named, gathered(found.filter(length=2), "stem", OWN_CODE)])
