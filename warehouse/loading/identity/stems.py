"""How the supplier names use their words, and which beginnings of names tell one firm from all others."""

import polars as pl

from .words import CARD_OUTLETS, KINDS, OUTLETS, RAREST, REGION, commonness

# On the Zipf scale. A name of one word must be rarer than this to stand for one firm. A chain's may be commoner,
# and so may one that a word for an outlet follows.
RARE, CHAIN_RARE, OUTLET_RARE = 3.7, 4.3, 4.8
# What a name of several words must tell: the sum over its words of how far each is from being everywhere.
EVERYWHERE, TELLING = 7.0, 5.0
# A web address or a numbered store shows that a name is one firm's, so less will do.
BRAND_TELLING = 3.5
CHAIN_STORES, LONGEST_CODE = 3, 3
# Names are taken for a card statement's if this share have a store's number or a reference.
NUMBERED_SHARE = 0.05
# Names that are cut short end in two letters too, but not this many of them.
ADDRESSED_SHARE = 0.4


def are_cards(names: pl.DataFrame) -> bool:
    return names["is_numbered"].sum() >= NUMBERED_SHARE * names.height


def keys_of(names: pl.DataFrame) -> pl.DataFrame:
    """One row for each `key`, in order, with its first `name` and the `words` of its most divided one."""
    is_address = pl.col("wrapper").eq_missing("web address")
    keys = (
        names.group_by("key")
        .agg(
            pl.first("name", "is_given"),
            words=pl.col("words").get(pl.col("words").str.len_bytes().arg_max()),
            is_registered=pl.col("is_registered").any(),
            is_whole=pl.col("is_registered").all(),
            stores=pl.col("is_numbered").sum(),
            has_store=pl.col("store").is_not_null().any(),
            head=pl.col("head").max(),
            # A web address that has its ending was not cut short.
            has_ending=(is_address & pl.col("name").str.contains(r"(?i)\.(com?|org|net)\b")).all(),
            is_brand=(pl.col("is_numbered") | is_address).any(),
        )
        .sort("key")
    )
    after = keys["key"] + chr(0x10FFFF)
    registered = keys["key"].filter(keys["is_registered"])
    return keys.with_columns(
        # How far the keys that begin with this one reach, and how many of them have a legal form.
        end=keys["key"].search_sorted(after),
        registered=registered.search_sorted(after) - registered.search_sorted(keys["key"]),
    )


def _shared(names: pl.DataFrame, column: str) -> list[str]:
    """The values that several chains have after their store numbers."""
    values = names.drop_nulls(column).group_by(column).agg(pl.n_unique("key"))
    return values.filter(pl.col("key") > 1)[column].to_list()


def _regions(names: pl.DataFrame) -> list[str]:
    """The codes that end an address: those after several chains' towns and then, if many names end in one, any."""
    if not (shared := _shared(names, "region")):
        return []
    codes = names["words"].str.extract(f" ({REGION})$").drop_nulls()
    return codes.unique().to_list() if len(codes) >= ADDRESSED_SHARE * names.height else shared


def stems_of(keys: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """One row for each `word` of each key. Its `stem` is the key as far as that word, and has `length` words.

    The stem that `is_core` has only outlets, towns and a state's code after it.
    """
    places = [place for place in _shared(names, "place") if len(place) > 3]
    outlets = [*OUTLETS, *(CARD_OUTLETS if are_cards(names) else ())]
    word, length = pl.col("word"), pl.col("length")
    stems = keys.select(
        "key",
        "is_given",
        "is_whole",
        "stores",
        "has_store",
        "is_brand",
        "head",
        "registered",
        word=pl.col("words").str.split(" "),
    )
    stems = stems.with_columns(first=word.list.first(), size=word.list.len())
    stems = stems.with_columns(length=pl.int_ranges(1, pl.col("size") + 1)).explode("word", "length")
    stems = stems.with_columns(
        commonness=commonness(stems["word"]),
        is_outlet=word.is_in(outlets),
        next=pl.when(length < pl.col("size")).then(word.shift(-1)),
    )
    stems = stems.with_columns(first_commonness=_at_first_word(pl.col("commonness")))
    stems = stems.with_columns(is_coded=_is_coded(stems))
    tells = pl.when(word.str.len_chars() > 1).then((EVERYWHERE - pl.col("commonness")).clip(0)).otherwise(0.5)
    stems = stems.with_columns(tells=tells).with_columns(
        stem=pl.col("key").str.head(_so_far(word.str.len_chars())),
        # In hundredths, since a sum of floats would depend on the names before.
        information=_so_far((100 * pl.col("tells")).round().cast(pl.Int64)) / 100,
        own_words=_so_far(~pl.col("is_outlet") | (length == 1)),
        is_before_outlet=pl.col("next").is_in([*outlets, *places]).fill_null(False),
        is_before_place=pl.col("next").is_in(places),
        has_address=at_last_word(word.is_in(_regions(names))) & (pl.col("size") > 2),
    )
    # An address is a town and one or two codes: `SYDNEY NS AUS`. A branch that goes by its town has it twice.
    is_state = (length == pl.col("size") - 1) & (length > 2) & word.str.contains(rf"^(?:{REGION}|\d\d)$")
    stems = stems.with_columns(town_at=pl.col("size") - 1 - at_last_word(is_state.shift(fill_value=False)))
    in_address = pl.col("has_address") & (length >= pl.col("town_at") - word.eq_missing(pl.col("next")))
    is_naming, naming = (
        (length == 1) | ~(pl.col("is_outlet") | word.is_in(places) | in_address),
        pl.col("naming"),
    )
    stems = stems.with_columns(is_core=is_naming).with_columns(naming=_so_far(pl.col("is_core")))
    stems = stems.with_columns(pl.col("is_core") & (naming == at_last_word(naming)))
    stems = stems.join(_first_words(stems), on="first", maintain_order="left")
    return stems.with_columns(is_telling=_is_telling(are_cards(names)))


def is_code() -> pl.Expr:
    """In the table of stems, whether the key begins with a few letters that are no ordinary word."""
    is_short = pl.col("first").str.contains(rf"^\D{{2,{LONGEST_CODE}}}$")
    return is_short & (pl.col("first_commonness") < CHAIN_RARE)


def before_glued_number(text: pl.Expr) -> pl.Expr:
    """`drogasil` in `drogasil2291`, or null."""
    return text.str.extract(r"^(\D{5,})\d{4,}$")


def at_last_word(value: pl.Expr) -> pl.Expr:
    """In the table of stems, the value for the whole key."""
    return value.gather(pl.int_range(pl.len()) + pl.col("size") - pl.col("length"))


def _at_first_word(value: pl.Expr) -> pl.Expr:
    return value.gather(pl.int_range(pl.len()) + 1 - pl.col("length"))


def _is_coded(stems: pl.DataFrame) -> pl.Expr:
    """Whether a code stands before the name. Without a star, one that begins other names too may be a chain."""
    first = pl.col("first")
    codes = stems.filter(pl.col("length") == 1, is_code())
    steady = codes.filter(pl.n_unique("next").over("first") == 1)["first"]
    return (is_code() & pl.col("head").eq_missing(first)) | first.is_in(steady.implode())


def _so_far(value: pl.Expr) -> pl.Expr:
    """The running sum within a key. Several times as fast as a window, with so many small groups."""
    total = value.cast(pl.Int64).cum_sum()
    return total - _at_first_word(total.shift(fill_value=0))


def _first_words(stems: pl.DataFrame) -> pl.DataFrame:
    """What all the names say of each word that begins one."""
    first, leading, stores = pl.col("first"), pl.col("leading"), pl.col("chain_stores")
    is_store = pl.col("next").is_null() | pl.col("is_before_outlet")
    trailing = stems.lazy().filter(pl.col("word") != first, ~pl.col("is_coded") | (pl.col("length") > 2))
    trailing = trailing.group_by(first="word").agg(trailing=pl.len())
    words = (
        stems.lazy()
        .filter(length=1)
        .group_by("first")
        .agg(
            leading=pl.len(),
            is_alone=pl.col("next").is_null().any(),
            chain_stores=(pl.col("stores") * is_store).sum() + pl.col("is_before_place").sum(),
            named_stores=pl.col("next").filter(pl.col("has_store") & ~is_store).n_unique(),
            first_commonness=pl.first("commonness"),
        )
        .join(trailing, on="first", how="left")
    )
    # A word that no language has. A shorter one may only abbreviate `Canadian`.
    is_coined = (pl.col("first_commonness") == RAREST) & (first.str.len_chars() > 3)
    is_numbered = is_coined & (pl.col("named_stores") > 1)
    return words.select(
        "first",
        "leading",
        "is_alone",
        "chain_stores",
        "named_stores",
        # A place, a trade or a surname also comes later in names. A firm's own word comes first.
        is_own=(first.str.len_chars() > 2) & (pl.col("trailing").fill_null(0) <= leading / 3),
        # Several numbered stores, or one beside several branches that go by their places.
        has_stores=(stores >= CHAIN_STORES) | ((stores > 0) & (leading >= CHAIN_STORES)) | is_numbered,
        is_coined=is_coined,
    ).collect()


def _is_telling(on_cards: bool) -> pl.Expr:
    """Whether two firms would hardly both begin with the stem, where one goes on as this key does."""
    is_long, is_before_outlet, stores = (
        pl.col("length") > 1,
        pl.col("is_before_outlet"),
        pl.col("chain_stores"),
    )
    # `Acme` and `Acme Tools` alone may be two firms. A numbered store or further branches make them one.
    is_chain = (stores > 0) | (pl.col("leading") >= CHAIN_STORES)
    if on_cards:
        # A terminal adds what it likes, so there a word that no language has is enough.
        is_chain |= pl.col("is_coined") & pl.col("is_alone")
    # Beside `Shell Kings 587` and more of its kind, `Shell Penhale` is one too.
    is_branch = pl.col("has_stores") & (
        (pl.col("stores") > 0) | pl.col("head").is_not_null() | (pl.col("named_stores") >= CHAIN_STORES)
    )
    limit = (
        pl.when(is_before_outlet | is_long | is_branch)
        .then(OUTLET_RARE)
        .when("has_stores")
        .then(CHAIN_RARE)
        .otherwise(RARE)
    )
    is_numbered = pl.col("next").str.contains(r"^\d+$").fill_null(False) & (stores >= CHAIN_STORES)
    return (
        pl.when(pl.col("own_words") > 1)
        .then(is_before_outlet | (pl.col("information") >= TELLING))
        .when(~is_long & pl.col("word").is_in(KINDS))
        .then(False)
        .when(pl.col("next").is_null() | is_before_outlet | is_long | is_chain)
        .then(pl.col("is_own") & ((pl.col("first_commonness") < limit) | is_numbered))
        .otherwise(False)
    )
