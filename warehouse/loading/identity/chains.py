"""Links the names of a chain where none of them begins with another, from how card terminals write them."""

import polars as pl

from .abbreviations import abbreviation_links
from .known_chains import of_known_chains
from .pairs import BEHIND_OWNER, KEY, gathered, pairs
from .stems import (
    BRAND_TELLING,
    CHAIN_RARE,
    CHAIN_STORES,
    EVERYWHERE,
    LONGEST_CODE,
    OUTLET_RARE,
    RARE,
    TELLING,
    is_code,
)
from .towns import named_for_towns
from .words import KINDS, RAREST, TRADES

# What the first words of two names must tell, if nothing else says that they are a chain's.
VERY_TELLING = 6.5
# A ticket's number leaves this many letters for the airline, at the least.
AIRLINE_LETTERS = 8
LONGEST_OWNER = 2
_BILLS = "^(bill(ing|pay|pmt)|autopay|recurring|subscr)"
# A word that begins more than a few names, and this share of all, may be a bank's wording.
FEW_NAMES, WORDING = 5, 0.02


def chain_links(names: pl.DataFrame, keys: pl.DataFrame, stems: pl.DataFrame) -> list[pl.LazyFrame]:
    links = [
        _first_words(stems.lazy()),
        _branches(stems.lazy()),
        gathered(of_known_chains(stems, names).lazy(), "stem"),
    ]
    if names["head"].count():
        links.append(_products(stems.lazy()))
    if names["is_numbered"].any():
        links += [
            _airlines(names.lazy()),
            *abbreviation_links(names, keys, stems),
            _franchises(stems),
            gathered(named_for_towns(stems).lazy(), "first"),
        ]
    return links


def _first_words(stems: pl.LazyFrame) -> pl.LazyFrame:
    """`Tesco Stores 5504` and `Tesco PFS 4203` share a rare word, which several numbered stores begin with."""
    branches = stems.filter(
        "has_stores",
        "is_own",
        pl.col("first_commonness") < CHAIN_RARE,
        ~pl.col("first").is_in(KINDS),
        length=1,
    )
    return gathered(branches.join(stems.select(first="key"), on="first", how="anti"), "first")


def _branches(stems: pl.LazyFrame) -> pl.LazyFrame:
    """Names that begin alike, and go on with what looks like a branch."""
    is_own, is_long = pl.col("is_own"), pl.col("own_words") > 1
    information, commonness = pl.col("information"), pl.col("first_commonness")
    # `Shell Oil 5744` and `Shell Service`; `Chatime Surrey BC` and `Chatime Burnaby BC`.
    cores = pl.col("is_core")
    has_store, has_address = (
        (cores & sign).any().over("stem") for sign in (pl.col("stores") > 0, pl.col("has_address"))
    )
    is_chain = has_store | ((cores & pl.col("has_address")).sum().over("stem") >= CHAIN_STORES)
    is_core = cores & (
        pl.when(is_long)
        .then((has_store & (information >= BRAND_TELLING)) | (has_address & (information >= TELLING)))
        .otherwise(is_own & ((is_chain & (commonness < OUTLET_RARE)) | (has_address & (commonness < RARE))))
    )
    # `Krispy Kreme Leeds` and `Krispy Kreme Croydon`; `Comfort Inn Tulsa` and two more.
    is_rare = (commonness < RARE) & (information >= VERY_TELLING) & (pl.col("naming") == pl.col("length"))
    is_often = (commonness < RARE) | (pl.len().over("stem") >= CHAIN_STORES)
    is_trade = pl.col("word").is_in(TRADES) & (information >= TELLING) & is_often
    # Unlike a processor's code or a bank's wording.
    is_name = (
        (pl.col("first").str.len_chars() > LONGEST_CODE) & pl.col("head").is_null() & pl.col("is_seldom")
    )
    # `TFS*FISHER SCI ATL` and `TFS*FISHER SCI CHI`: one code, and then one name.
    rest_tells = (pl.col("length") > 2) & (information - (EVERYWHERE - commonness) >= TELLING)
    is_behind_code = (is_code() & (commonness < RARE) & rest_tells).any().over("stem")
    shared = stems.with_columns(
        is_seldom=pl.col("leading") <= FEW_NAMES + WORDING * (pl.col("length") == 1).sum()
    )
    shared = shared.filter(~pl.col("is_whole"), ~pl.col("first").is_in(KINDS)).filter(
        pl.col("stem").is_duplicated()
    )
    return gathered(
        shared.filter(is_core | is_behind_code | (is_name & is_own & is_long & (is_rare | is_trade))), "stem"
    )


def _products(stems: pl.LazyFrame) -> pl.LazyFrame:
    """`GOOGLE *Domains` and `GOOGLE *Cloud`. A code before a star is a processor's, unless it sends bills."""
    word, is_head = pl.col("word"), pl.col("head").eq_missing(pl.col("stem"))
    is_word = (
        (pl.col("length") == 1) & (word.str.len_chars() > LONGEST_CODE) & (pl.col("commonness") > RAREST)
    )
    bills = pl.col("head").is_not_null() & KEY.str.strip_prefix(pl.col("stem")).str.contains(_BILLS)
    merchants = stems.filter(is_head, is_word | bills).select("stem")
    return gathered(stems.filter(is_head | pl.col("is_core")).join(merchants, on="stem", how="semi"), "stem")


def _airlines(names: pl.LazyFrame) -> pl.LazyFrame:
    """`SOUTHWES 5262190917505` and `Southwest Airlines`; `AIR CAN 0142333025721` and `AIR CANADA0142333025722`."""
    words, code = pl.col("words"), pl.col("airline")
    carrier = words.str.replace(r" (ai|air|air ?l\w*|airw\w*)$", "").str.replace_all(" ", "")
    named = names.filter(code.is_not_null() | words.str.contains(" air( ?lines|ways)$"))
    named = named.with_columns(carrier=carrier.str.head(AIRLINE_LETTERS))
    coded = named.drop_nulls("airline").with_columns(carrier=code + KEY.str.head(4))
    found = pl.concat([named.filter(code.is_not_null().any().over("carrier")), coded])
    return gathered(found.unique(["key", "carrier"]), "carrier", "ticket number")


def _franchises(stems: pl.DataFrame) -> pl.LazyFrame:
    """`ALI'S NO FRILLS #3636`: a numbered store whose owner or town stands before a chain's whole name."""
    chains = (
        stems.lazy()
        .filter(pl.col("next").is_null(), pl.col("information") >= BRAND_TELLING, pl.col("stores") > 1)
        .select(to="key")
    )
    found = stems.lazy().filter("has_store", pl.col("length") <= LONGEST_OWNER)
    found = found.with_columns(to=KEY.str.strip_prefix(pl.col("stem"))).join(chains, on="to")
    return pairs(found, BEHIND_OWNER)
