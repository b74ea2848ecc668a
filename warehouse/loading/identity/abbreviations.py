"""Links the names that a card terminal has abbreviated, to make room for a store's number."""

import polars as pl
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from .known_chains import known_chains
from .pairs import KEY, TO, pairs, skeleton
from .stems import BRAND_TELLING, CHAIN_RARE, LONGEST_CODE
from .words import OUTLETS, RAREST

# Two long lists of store numbers share some by chance.
SAME_STORES = 0.25
SHORTEST_CONTRACTION = 6


def abbreviation_links(names: pl.DataFrame, keys: pl.DataFrame, stems: pl.DataFrame) -> list[pl.LazyFrame]:
    return [_same_stores(names, keys), _contractions(stems), _short_words(stems), _initials_of_outlets(stems)]


def _same_stores(names: pl.DataFrame, keys: pl.DataFrame) -> pl.LazyFrame:
    """`WM SUPERCENTER #1996` abbreviates `WAL-MART #1996`, and `CDN TIRE #63` `CANADIAN TIRE #063`."""
    words, word = pl.col("words"), pl.element()
    stores = (
        names.lazy().select("key", "store").drop_nulls().unique().with_columns(count=pl.len().over("key"))
    )
    stores = stores.join(keys.lazy().select("key", "words"), on="key")
    stores = stores.with_columns(words.str.split(" ").list.filter(~word.is_in(OUTLETS)))
    initials = pl.when(words.list.len() > 1).then(words.list.eval(word.str.head(1))).otherwise(words)
    stores = stores.with_columns(initials=initials.list.join(""), short=words.list.join(""))
    in_full = stores.filter(words.list.len() > 1).select("store", "initials", "count", to="key", long="short")
    found = stores.join(in_full, on=["store", "initials"]).filter(pl.col("to") != KEY)
    is_enough = pl.len().over("key", "to") >= pl.max_horizontal("count", "count_right") * SAME_STORES
    return pairs(_abbreviated(found.filter(is_enough)), "same store numbers")


def _initials_of_outlets(stems: pl.DataFrame) -> pl.LazyFrame:
    """`WM SUPERCENTER` beside the stores of `WAL-MART`, which is known to have such an outlet."""
    first, word = pl.col("first"), pl.col("word")
    stores = stems.lazy().filter(pl.col("stores") > 1, pl.col("next").is_null(), size=2)
    stores = stores.select(to="key", first=first.str.head(1) + word.str.head(1))
    found = stems.lazy().filter("is_outlet", length=2).join(stores, on="first")
    is_known = (TO + word).is_in(pl.concat([known_chains()["key"], stems["key"]]).implode())
    return pairs(found.filter(is_known).filter(pl.n_unique("to").over("key") == 1), "abbreviation")


def _contractions(stems: pl.DataFrame) -> pl.LazyFrame:
    """`WHOLEFDS BRD 10266` and `Whole Foods PRT 10148`: both are numbered, and one has lost vowels."""
    numbered = stems.lazy().filter(pl.col("stores") > 0, pl.col("length") <= 2)
    numbered = numbered.with_columns(skeleton=skeleton(pl.col("stem")))
    short = numbered.filter(
        pl.col("stem").str.len_chars() >= SHORTEST_CONTRACTION,
        pl.col("skeleton").str.len_chars() > LONGEST_CODE,
        commonness=RAREST,
        first_commonness=RAREST,
    )
    in_full = numbered.group_by("skeleton", long="stem").agg(to=KEY.min())
    found = short.select("key", "skeleton", short="stem").join(in_full, on="skeleton")
    return pairs(_abbreviated(found.filter(pl.col("short") != pl.col("long"))), "abbreviation")


def _short_words(stems: pl.DataFrame) -> pl.LazyFrame:
    """`CDW GOVT #12` and `CDW Government`; `CDN TIRE STORE #30` and `CANADIAN TIRE #63`."""
    first, word, short = pl.col("first"), pl.col("word"), pl.col("short")
    two = stems.lazy().filter("is_core", pl.col("information") >= BRAND_TELLING, length=2)
    # Many firms share a second word, so one with another first word must be a chain too.
    chains = two.filter(pl.col("stores") > 0)
    masked = pl.concat(
        [
            two.select("key", "stores", "word", "commonness", mask=first + " " + word.str.head(1)),
            chains.select(
                "key",
                "stores",
                word=first,
                commonness="first_commonness",
                mask=first.str.head(1) + " " + word,
            ),
        ]
    )
    # Unlike `cab` and `deli`, which are words of their own, it ends in two consonants.
    is_short = word.str.contains(r"^\D{1,2}[^aeiou\d]{2}$") & (pl.col("commonness") < CHAIN_RARE)
    found = masked.filter(is_short, pl.col("stores") > 0).select("key", "mask", short="word")
    found = found.join(masked.select("mask", to="key", long="word"), on="mask")
    found = _abbreviated(found.filter(pl.col("long").str.len_chars() > 2 + short.str.len_chars()))
    return pairs(found.filter(pl.n_unique("long").over("key") == 1), "abbreviation")


def _abbreviated(found: pl.LazyFrame) -> pl.LazyFrame:
    """The rows in which `short` is `long` with letters left out."""
    rows = found.select("key", "to", "short", "long").unique().collect()
    shared = cpdist(rows["short"].to_list(), rows["long"].to_list(), scorer=LCSseq.similarity)
    return rows.filter(pl.Series(shared.ravel()) == rows["short"].str.len_chars()).lazy()
