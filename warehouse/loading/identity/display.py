"""The name under which a buyer, company or supplier is shown."""

import polars as pl

from ....schemas.tables.columns import UNKNOWN
from .pairs import UNNAMED_CHAIN
from .parsing import as_written
from .words import OUTLETS

# With this many different names, a supplier is a chain and goes by the shortest.
CHAIN_NAMES = 3


def named(mentions: pl.DataFrame, clean: pl.DataFrame | None) -> pl.DataFrame:
    """An entity goes by its newest name, as first spelled: a rename shows, and a new spelling does not.

    A name that comes with an id is a clerk's, and goes before a card terminal's.
    """
    introduced = pl.col("first_date").min().over("group", "name_key")
    newest_first = mentions.sort(
        pl.col("id").is_null(),
        introduced,
        "first_date",
        "source",
        "name",
        descending=[False, True, False, False, False],
    )
    entities = newest_first.group_by("group").agg(
        pl.col("alias", "name").first(ignore_nulls=True),
        pl.min("id", "registration"),
        first_month=pl.min("first_date"),
    )
    shown = (
        []
        if clean is None
        else [pl.col("group").replace_strict(*clean, default=None, return_dtype=pl.String)]
    )
    name = pl.coalesce("alias", *shown, "name", "id", "registration", pl.lit(UNKNOWN))
    return entities.select("group", name.alias("name"), pl.col("first_month").dt.month_start())


def clean_names(mentions: pl.DataFrame, parsed: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """For each `group` with several spellings, its most used `name`, without store numbers and the like."""
    words, key, most_used = pl.col("words"), pl.col("key"), pl.col("most_used")
    # Without an id, a newer name is only another spelling, unless the supplier was renamed.
    era, group = pl.col("era"), pl.col("group")
    spellings = (
        mentions.filter(group.is_duplicated(), ~group.is_in(mentions.drop_nulls("id")["group"].implode()))
        .select("group", "name", "orders", era=pl.col("first_date").min().over("era"))
        .filter(era == era.max().over("group"))
        .join(parsed.select("name", "words", "key", "wrapper"), on="name", maintain_order="left")
        .filter(group.is_duplicated())
        .sort("orders", descending=True, maintain_order=True)
    )
    groups = spellings.group_by("group").agg(
        most_used=words.first(), is_address=pl.first("wrapper"), is_chain=key.n_unique() >= CHAIN_NAMES
    )
    groups = groups.with_columns(pl.col("is_address").eq_missing("web address"))
    spellings = spellings.join(groups, on="group", maintain_order="left")
    rest = most_used.str.strip_prefix(words)
    is_start = most_used.str.starts_with(words) & rest.str.contains("^( |$)")
    may_shorten = pl.col("is_chain") | rest.str.contains(f"^( ({'|'.join(OUTLETS)}))*$")
    shortest = spellings.filter(is_start, may_shorten).group_by("group").agg(shortest=words.min())
    # A web address has lost its spaces.
    is_shortest = (words == pl.col("shortest")) | (
        pl.col("is_address") & (key == pl.col("shortest").str.replace_all(" ", ""))
    )
    chosen = spellings.join(shortest, on="group", maintain_order="left").filter(is_shortest)
    chosen = chosen.sort(
        -words.str.len_chars().cast(pl.Int32), pl.col("wrapper").is_not_null(), maintain_order=True
    )
    chosen = pl.concat([_unnamed_chains(spellings, links), chosen.drop("shortest")]).unique(
        "group", keep="first"
    )
    wrapped = chosen.drop_nulls("wrapper")
    cut = pl.Series("name", map(as_written, wrapped["name"].to_list(), wrapped["words"].to_list()), pl.String)
    return pl.concat([chosen.filter(pl.col("wrapper").is_null()), wrapped.with_columns(cut)]).select(
        "group", "name"
    )


def _unnamed_chains(spellings: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """A chain that is never written bare goes by the words that its names begin with."""
    words, branches = pl.col("words"), links.filter(evidence=UNNAMED_CHAIN)
    if branches.is_empty():
        return spellings.clear()
    is_branch = pl.col("name").is_in(pl.concat(branches["name", "to"]).implode())
    chains = spellings.filter(is_branch.any().over("group")).with_columns(first=words.str.extract(r"\S+", 0))
    chains = chains.filter(pl.col("first") == pl.col("first").filter(is_branch).first().over("group"))
    ends = chains.group_by("group").agg(words.sort_by("key", "name").first(), pl.max("key"))
    shared = [_shared_start(*pair) for pair in ends.drop("group").iter_rows()]
    chains = chains.with_columns(
        shared=pl.col("group").replace_strict(ends["group"], shared, return_dtype=pl.String)
    )
    unnamed = chains.filter((words != pl.col("shared")).all().over("group"))
    return unnamed.with_columns(words="shared", wrapper=pl.lit(UNNAMED_CHAIN)).drop("first", "shared")


def _shared_start(words: str, key: str) -> str:
    """As many of the words as the key begins with."""
    while not key.startswith(words.replace(" ", "")):
        words = words.rpartition(" ")[0]
    return words
