"""From the mentions of an entity to its ids.

A *mention* is one way in which orders name a buyer, company or supplier. Mentions are gathered into
*records*, and those are joined into groups, one for each entity.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ....schemas.tables.columns import UNKNOWN
from ...journal.entries import Identities
from ...journal.journal import Journal
from .aliases import with_supplier_groups
from .cache import read_cached, write_cached
from .display import clean_names, named
from .groups import Groups
from .lasting_ids import lasting_ids
from .links import link_names
from .lookalikes import answered_joins
from .parsed import parsed_names
from .records import FORMER_RECORDS, resaved_ids, with_records
from .renames import BuyersOf, renames


@dataclass(frozen=True)
class Resolved:
    ids: pl.DataFrame
    """The `id` of each `source` and `mention`."""
    entities: pl.DataFrame
    """The rows of core.buyers, core.companies or core.suppliers."""
    joins: pl.DataFrame
    """The rows of meta.identity_joins."""
    doubts: pl.DataFrame
    """Pairs of ids that may be one: `entity_id` and `other_id`."""
    used_aliases: set[str]
    news: Identities


def resolve(
    entity: str,
    mentions: pl.DataFrame,
    aliases: pl.DataFrame,
    journal: Journal,
    buyers_of: BuyersOf,
    names_file: Path,
) -> Resolved:
    """`mentions` has source, mention, id, name, registration, first_date, last_date, orders, loads and companies."""
    mentions = with_records(entity, mentions, aliases).sort("first_date", "record", "name", "mention")
    known = mentions.drop_nulls("record")
    facts = known.select("record", pl.when(pl.col("id").is_not_null()).then("source"), "number", "alias")
    groups = Groups(facts.filter(pl.any_horizontal(pl.exclude("record").is_not_null())).iter_rows())
    for alike in _sharing(known, "alias"):
        groups.force(alike, "aliases file")
    for alike in resaved_ids(known):
        groups.force(alike, "same id, but for leading zeros")
    if answered := answered_joins(journal, entity):
        claimed = {
            claim: record
            for name in (*FORMER_RECORDS, "record")
            for claim, record in zip(known[name], known["record"], strict=True)
        }
        for pair in answered:
            if not groups.are_named_apart(records := [claimed[own] for own in pair if own in claimed]):
                groups.force(records, "review")
    for column, evidence in (
        (("number", "registration"), ("name_key", "spelling")) if entity != "buyer" else ()
    ):
        for alike in _sharing(known, column):
            groups.join(alike, evidence)
    parsed, links = None, pl.DataFrame(schema={"record": str, "to_record": str, "is_sure": bool})
    # Two ids in one system stay apart, so there is nothing to link where that is all there is.
    if entity == "supplier" and (known["id"].has_nulls() or known["source"].n_unique() > 1):
        parsed, links = _linked(known, names_file)
        sure = links.filter("is_sure", pl.col("record") != pl.col("to_record"))
        sure = sure.unique(["record", "to_record"], keep="first", maintain_order=True)
        groups.link(
            zip(*(column.to_list() for column in sure["record", "to_record", "evidence"]), strict=True)
        )

    mentions = _grouped(mentions, groups).with_columns(era="group")
    if entity != "buyer" and (renamed := renames(mentions.drop_nulls("record"), buyers_of)):
        for new, old in renamed:
            groups.join([old, new], "renamed")
        mentions = _grouped(mentions, groups)
    claims = pl.concat(
        mentions.select("group", "first_date", claim=pl.col(name).fill_null(UNKNOWN), is_own=name == "record")
        for name in ("record", *FORMER_RECORDS)
    )
    ids, news = lasting_ids(entity, claims, journal)
    mentions = mentions.join(ids.select("group", entity_id="id"), on="group", maintain_order="left")
    clean = (
        clean_names(mentions, parsed, links)
        if parsed is not None and mentions["group"].is_duplicated().any()
        else None
    )
    entities = named(mentions, clean).join(ids, on="group").rename({"id": f"{entity}_id"})
    used = {*mentions["rule"].drop_nulls().unique()}
    if entity == "supplier":
        entities, grouped = with_supplier_groups(entities, mentions, aliases)
        used |= grouped
    return Resolved(
        mentions.select("source", "mention", id="entity_id"),
        entities,
        _joins(mentions, groups).with_columns(entity=pl.lit(entity)),
        _doubts(links, mentions),
        used,
        news,
    )


def _sharing(mentions: pl.DataFrame, column: str) -> list[list[str]]:
    records = mentions.select(column, "record").drop_nulls().unique(maintain_order=True)
    shared = records.filter(pl.col(column).is_duplicated())
    return shared.group_by(column).agg("record").sort(column)["record"].to_list()


def _linked(mentions: pl.DataFrame, file: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Returns the parsed names, and the links between them, each with its `record` and `to_record`."""
    records = (
        mentions.select("record", name=pl.coalesce("alias", "name")).drop_nulls().unique(maintain_order=True)
    )
    parsed = parsed_names(records["name"].unique(), file)
    is_given = pl.col("name").is_in(mentions["alias"].drop_nulls().implode())
    links = _cached_links(parsed.with_columns(is_given=is_given), file.with_name("links.parquet.gz"))
    links = links.join(records, on="name", maintain_order="left_right")
    return parsed, links.join(
        records.select(to="name", to_record="record"), on="to", maintain_order="left_right"
    )


def _cached_links(names: pl.DataFrame, file: Path) -> pl.DataFrame:
    inputs = hashlib.sha256(names.select("name", "is_given").write_csv().encode()).hexdigest()
    if (links := read_cached(file, inputs)) is None:
        links = link_names(names)
        write_cached(file, inputs, links)
    return links


def _grouped(mentions: pl.DataFrame, groups: Groups) -> pl.DataFrame:
    """A `group` goes by its oldest record, which comes first."""
    rooted = mentions.select("record").join(groups.roots(), on="record", how="left", maintain_order="left")
    oldest = pl.col("record").first().over(pl.coalesce("root", "record"))
    return mentions.with_columns(rooted.select(group=oldest.fill_null(UNKNOWN)))


def _doubts(links: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    ids = mentions.select("record", "entity_id").unique("record")
    doubts = links.filter(~pl.col("is_sure")).join(ids, on="record")
    doubts = doubts.join(ids.select(to_record="record", other_id="entity_id"), on="to_record")
    return doubts.select("entity_id", "other_id").filter(pl.col("entity_id") != pl.col("other_id"))


def _joins(mentions: pl.DataFrame, groups: Groups) -> pl.DataFrame:
    """Each spelling of an entity that has several, but for the one that the others were joined to."""
    several = (
        mentions.drop_nulls("record")
        .with_columns(exported_as=pl.coalesce("name", "id", "registration"))
        .unique(["record", "exported_as"], keep="first", maintain_order=True)
        .filter(pl.col("group").is_duplicated())
    )
    is_first = pl.col("record").is_first_distinct()
    within = (
        pl.when(pl.col("id").is_not_null())
        .then(pl.lit("same id"))
        .when(pl.col("alias").is_not_null())
        .then(pl.lit("aliases file"))
        .otherwise(pl.lit("spelling"))
    )
    first_texts = several.filter(is_first).select(joined_to="record", text="exported_as")
    joins = several.join(groups.evidence(), on="record", how="left", maintain_order="left").select(
        "entity_id",
        "source",
        "exported_as",
        evidence=pl.when(is_first).then("evidence").otherwise(within),
        joined_to=pl.when(is_first).then("to").otherwise("record"),
    )
    joins = joins.drop_nulls("evidence").join(first_texts, on="joined_to", how="left", maintain_order="left")
    return joins.with_columns(joined_to=pl.coalesce("text", "joined_to")).drop("text")
