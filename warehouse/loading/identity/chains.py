"""Links the names of a chain where none of them begins with another, from how card terminals write them."""

import polars as pl
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cpdist

from .known_chains import of_known_chains
from .pairs import BEHIND_OWNER, KEY, UNNAMED_CHAIN, pairs, skeleton
from .stems import BRAND_TELLING, CHAIN_RARE, CHAIN_STORES, EVERYWHERE, OUTLET_RARE, RARE, TELLING
from .towns import named_for_towns
from .words import KINDS, OUTLETS, RAREST, TRADES

# What the first words of two names must tell, if nothing else says that they are a chain's.
VERY_TELLING = 6.5
# A ticket's number leaves this many letters for the airline, at the least.
AIRLINE_LETTERS = 8
# Two long lists of store numbers share some by chance.
SAME_STORES = 0.25
SHORTEST_SKELETON, LONGEST_CODE = 5, 3
LONGEST_OWNER = 2
# A word that begins more than a few names, and this share of all, may be a bank's wording.
FEW_NAMES, WORDING = 5, 0.02


def chain_links(names: pl.DataFrame, keys: pl.DataFrame, stems: pl.DataFrame) -> list[pl.LazyFrame]:
    links = [
        _first_words(stems.lazy()),
        _branches(stems.lazy()),
        _gathered(of_known_chains(stems, names).lazy(), "stem"),
    ]
    if names["head"].count():
        links.append(_products(stems.lazy()))
    if names["is_numbered"].any():
        links += [
            _airlines(names.lazy()),
            _same_stores(names, keys),
            _contractions(stems),
            _franchises(stems),
            _gathered(named_for_towns(stems).lazy(), "first"),
        ]
    return links


def _gathered(found: pl.LazyFrame, by: str, evidence: str = UNNAMED_CHAIN) -> pl.LazyFrame:
    """Links the keys that agree in a column to the first of them. The user's own names draw no others."""
    return pairs(found.filter(~pl.col("is_given")).with_columns(to=KEY.min().over(by)), evidence)


def _first_words(stems: pl.LazyFrame) -> pl.LazyFrame:
    """`Tesco Stores 5504` and `Tesco PFS 4203` share a rare word, which several numbered stores begin with."""
    branches = stems.filter(
        "has_stores",
        "is_own",
        pl.col("first_commonness") < CHAIN_RARE,
        ~pl.col("first").is_in(KINDS),
        length=1,
    )
    return _gathered(branches.join(stems.select(first="key"), on="first", how="anti"), "first")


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
    is_code = pl.col("first").str.contains(rf"^\D{{2,{LONGEST_CODE}}}$") & (commonness < RARE)
    rest_tells = (pl.col("length") > 2) & (information - (EVERYWHERE - commonness) >= TELLING)
    is_behind_code = (is_code & rest_tells).any().over("stem")
    shared = stems.with_columns(
        is_seldom=pl.col("leading") <= FEW_NAMES + WORDING * (pl.col("length") == 1).sum()
    )
    shared = shared.filter(~pl.col("is_whole"), ~pl.col("first").is_in(KINDS)).filter(
        pl.col("stem").is_duplicated()
    )
    return _gathered(
        shared.filter(is_core | is_behind_code | (is_name & is_own & is_long & (is_rare | is_trade))), "stem"
    )


def _products(stems: pl.LazyFrame) -> pl.LazyFrame:
    """`GOOGLE *Domains` and `GOOGLE *Cloud`. A word that no language has is more likely a processor's code."""
    words = stems.filter(
        pl.col("word").str.len_chars() > LONGEST_CODE, pl.col("commonness") > RAREST, length=1
    )
    is_head = pl.col("head").eq_missing(pl.col("word"))
    return _gathered(words.filter(is_head | pl.col("is_core")).filter(is_head.any().over("word")), "word")


def _airlines(names: pl.LazyFrame) -> pl.LazyFrame:
    """`SOUTHWES 5262190917505` and `Southwest Airlines`; `AIR CAN 0142333025721` and `AIR CANADA0142333025722`."""
    words, code = pl.col("words"), pl.col("airline")
    carrier = words.str.replace(r" (ai|air|air ?l\w*|airw\w*)$", "").str.replace_all(" ", "")
    named = names.filter(code.is_not_null() | words.str.contains(" air( ?lines|ways)$"))
    named = named.with_columns(carrier=carrier.str.head(AIRLINE_LETTERS))
    coded = named.drop_nulls("airline").with_columns(carrier=code + KEY.str.head(4))
    found = pl.concat([named.filter(code.is_not_null().any().over("carrier")), coded])
    return _gathered(found.unique(["key", "carrier"]), "carrier", "ticket number")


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


def _contractions(stems: pl.DataFrame) -> pl.LazyFrame:
    """`WHOLEFDS BRD 10266` and `Whole Foods PRT 10148`: both are numbered, and one has lost vowels."""
    numbered = stems.lazy().filter(pl.col("stores") > 0, pl.col("length") <= 2)
    numbered = numbered.with_columns(skeleton=skeleton(pl.col("stem")))
    short = numbered.filter(
        pl.col("skeleton").str.len_chars() >= SHORTEST_SKELETON, commonness=RAREST, length=1
    )
    in_full = numbered.group_by("skeleton", long="stem").agg(to=KEY.min())
    found = short.select("key", "skeleton", short="stem").join(in_full, on="skeleton")
    return pairs(_abbreviated(found.filter(pl.col("short") != pl.col("long"))), "abbreviation")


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


def _abbreviated(found: pl.LazyFrame) -> pl.LazyFrame:
    """The rows in which `short` is `long` with letters left out."""
    rows = found.select("key", "to", "short", "long").unique().collect()
    shared = cpdist(rows["short"].to_list(), rows["long"].to_list(), scorer=LCSseq.similarity)
    return rows.filter(pl.Series(shared.ravel()) == rows["short"].str.len_chars()).lazy()
