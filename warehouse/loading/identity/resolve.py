"""From the mentions of an entity to its ids.

A *mention* is one way in which orders name a buyer, company or supplier. A *record* gathers the mentions that share
an id, or else a registration or name, within one source. Records are then joined into groups, one for each entity.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ....schemas.tables.columns import UNKNOWN
from ...journal.entries import Identities
from ...journal.journal import Journal
from .aliases import alias_of, with_supplier_groups
from .groups import Groups
from .kept import kept_links
from .lasting_ids import lasting_ids
from .links import Linked
from .lookalikes import answered_joins
from .names import name_key, registration_key
from .renames import BuyersOf, renames
from .words import OUTLETS

# With this many different names, a supplier is a chain and goes by the shortest.
CHAIN_NAMES = 3


@dataclass(frozen=True)
class Resolved:
    ids: pl.DataFrame
    """The `id` of each `source` and `mention`."""
    entities: pl.DataFrame
    """The rows of core.buyers, core.companies or core.suppliers."""
    joins: pl.DataFrame
    """The rows of meta.identity_joins."""
    doubts: list[tuple[str, str]]
    """Pairs of ids that may be one."""
    used_aliases: set[str]
    news: Identities


def resolve(
    entity: str,
    mentions: pl.DataFrame,
    aliases: pl.DataFrame,
    journal: Journal,
    buyers_of: BuyersOf,
    links_file: Path,
) -> Resolved:
    """`mentions` has source, mention, id, name, registration, first_date, last_date and orders."""
    mentions = _with_records(entity, mentions, aliases).sort("first_date", "record", "name", "mention")
    known = mentions.drop_nulls("record")
    groups, linked, records = Groups(known), Linked([], {}), {}
    for alike in _sharing(known, "alias"):
        groups.force(alike, "aliases file")
    claimed = dict(zip(known["unaliased"], known["record"], strict=True)) | {r: r for r in known["record"]}
    for pair in answered_joins(journal, entity):
        groups.force([claimed[own_id] for own_id in pair if own_id in claimed], "review")
    for column, evidence in (
        (("registration", "registration"), ("name_key", "spelling")) if entity != "buyer" else ()
    ):
        for alike in _sharing(known, column):
            groups.join(alike, evidence)
    # Two ids in one system stay apart, so there is nothing to link where that is all there is.
    if entity == "supplier" and (known["id"].has_nulls() or known["source"].n_unique() > 1):
        linked, records = _link(known, groups, links_file)

    def grouped() -> pl.DataFrame:
        return mentions.with_columns(group=pl.col("record").replace(groups.leaders()).fill_null(UNKNOWN))

    mentions = grouped().with_columns(era="group")
    for new, old in renames(mentions.drop_nulls("record"), buyers_of) if entity != "buyer" else ():
        groups.join([old, new], "renamed")
    mentions = grouped()
    claims = pl.concat(
        mentions.select("group", "first_date", claim=pl.col(name).fill_null(UNKNOWN), is_own=name == "record")
        for name in ("record", "unaliased")
    )
    ids, news = lasting_ids(entity, claims, journal)
    mentions = mentions.join(ids.select("group", entity_id="id"), on="group", maintain_order="left")
    entities = _named(mentions, linked).join(ids, on="group").rename({"id": f"{entity}_id"})
    id_of = dict(zip(mentions["record"], mentions["entity_id"], strict=True))
    doubts = {
        (id_of[records[link.name][0]], id_of[records[link.to][0]])
        for link in linked.links
        if not link.is_sure
    }
    return Resolved(
        mentions.select("source", "mention", id="entity_id"),
        with_supplier_groups(entities, aliases) if entity == "supplier" else entities,
        _joins(mentions, groups).with_columns(entity=pl.lit(entity)),
        sorted(pair for pair in doubts if pair[0] != pair[1]),
        {*mentions["rule"].drop_nulls()},
        news,
    )


def _with_records(entity: str, mentions: pl.DataFrame, aliases: pl.DataFrame) -> pl.DataFrame:
    def key(name: pl.Expr) -> pl.Expr:
        return name_key(name, is_organisation=entity != "buyer")

    mentions = mentions.hstack(alias_of(aliases, mentions)).with_columns(
        registration=registration_key(pl.col("registration")),
        name_key=key(pl.coalesce("alias", "name")),
    )
    # An alias given to one spelling of an id is given to the id.
    alias = (
        pl.when(pl.col("id").is_null()).then("alias").otherwise(pl.col("alias").max().over("source", "id"))
    )
    exported_key = key(pl.col("name")) if aliases.height else pl.col("name_key")
    return mentions.with_columns(alias=alias).with_columns(
        record=pl.format("{}:{}", "source", pl.coalesce("id", "alias", "registration", "name_key")),
        unaliased=pl.format("{}:{}", "source", pl.coalesce("id", "registration", exported_key)),
    )


def _sharing(mentions: pl.DataFrame, column: str) -> list[list[str]]:
    groups = mentions.drop_nulls(column).group_by(column).agg(pl.col("record").unique(maintain_order=True))
    return groups.filter(pl.col("record").list.len() > 1).sort(column)["record"].to_list()


def _link(mentions: pl.DataFrame, groups: Groups, file: Path) -> tuple[Linked, dict[str, list[str]]]:
    """Returns the links between names, and each name's records.

    A name that the user has given takes in longer ones, and is never itself taken for another's.
    """
    named = mentions.select(
        "record", text=pl.coalesce("alias", "name"), is_given=pl.col("alias").is_not_null()
    ).drop_nulls()
    records = dict(
        named.group_by("text").agg(pl.col("record").unique(maintain_order=True)).sort("text").iter_rows()
    )
    given = {*named.filter("is_given")["text"]}
    linked = kept_links(file, list(records), given)
    groups.link(
        [
            (one, other, link.evidence)
            for link in linked.links
            if link.is_sure
            for one in records[link.name]
            for other in records[link.to]
        ]
    )
    return linked, records


def _named(mentions: pl.DataFrame, linked: Linked) -> pl.DataFrame:
    """An entity goes by its newest name, as first spelled: a rename shows, and a new spelling does not."""
    introduced = pl.col("first_date").min().over("group", "name_key")
    newest_first = mentions.sort(
        introduced, "first_date", "source", "name", descending=[True, False, False, False]
    )
    first = {column: pl.col(column).drop_nulls().first() for column in ("alias", "name")}
    # Without an id, a newer name is only another spelling, unless the supplier was renamed.
    era = pl.col("first_date").min().over("era")
    spelt = mentions.with_columns(era=era).filter(
        pl.col("id").is_null().all().over("group"),
        pl.col("era") == pl.col("era").max().over("group"),
        pl.col("name").is_in(list(linked.parsed)),
    )
    spellings = spelt.sort("orders", descending=True, maintain_order=True).group_by("group").agg("name")
    clean = {
        group: _clean_name(names, linked)
        for group, names in spellings.filter(pl.col("name").list.len() > 1).iter_rows()
    }
    shown = (
        pl.col("group").first().replace_strict(clean, default=None, return_dtype=pl.String) if clean else None
    )
    entities = newest_first.group_by("group").agg(
        name=pl.coalesce(
            first["alias"], shown, first["name"], pl.col("id").min(), pl.col("registration").min()
        ),
        first_month=pl.col("first_date").min().dt.month_start(),
    )
    return entities.with_columns(pl.col("name").fill_null(UNKNOWN))


def _clean_name(names: list[str], linked: Linked) -> str:
    """`names` come most used first. The result keeps their case, without store numbers and the like."""
    parsed = {name: linked.parsed[name] for name in names}
    words = parsed[names[0]].words
    starts = [found.words for found in parsed.values() if found.words == words[: len(found.words)]]
    if len({found.key for found in parsed.values()}) >= CHAIN_NAMES:
        words = min([*(linked.stems[name] for name in names if name in linked.stems), *starts], key=len)
    else:
        words = min((start for start in starts if {*words[len(start) :]} <= OUTLETS), key=len)
    if parsed[names[0]].wrapper == "web address":  # It has lost its spaces.
        words = max(
            [words, *(found.words for found in parsed.values() if found.key == "".join(words))], key=len
        )
    for name, found in parsed.items():
        if found.words == words and not found.wrapper:
            return name
    span = r"\W*(?:(?:and|of|the)\W+)?".join(r"\W?".join(map(re.escape, word)) for word in words)
    return next((found[0] for name in names if (found := re.search(span, name, re.IGNORECASE))), names[0])


def _joins(mentions: pl.DataFrame, groups: Groups) -> pl.DataFrame:
    """Each spelling of an entity that has several, but for the one that the others were joined to."""
    text = pl.coalesce("name", "id", "registration")
    several = (
        mentions.drop_nulls("record")
        .with_columns(exported=text)
        .unique(["record", "exported"], keep="first", maintain_order=True)
    )
    several = several.filter(pl.len().over("group") > 1)
    first_text = dict(several.unique("record", keep="first").select("record", "exported").iter_rows())
    rows, seen = [], set()
    for entity_id, source, record, exported, own_id, alias in several.select(
        "entity_id", "source", "record", "exported", "id", "alias"
    ).iter_rows():
        within = ("same id" if own_id else "aliases file" if alias else "spelling", record)
        if why := within if record in seen else groups.evidence.get(record):
            rows.append((entity_id, source, exported, why[0], first_text[why[1]]))
        seen.add(record)
    columns = ["entity_id", "source", "exported_as", "evidence", "joined_to"]
    return pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")
