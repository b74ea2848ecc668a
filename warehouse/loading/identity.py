"""One id for each buyer, company and supplier, however the exports spell it.

A *mention* is one way in which orders name an entity. A *record* gathers the mentions that share an id, or
else a registration or name, within one source. Records are then joined into groups, one for each entity.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from ...schemas.tables.columns import UNKNOWN
from ..journal.entries import Identities
from ..journal.journal import Journal
from .lasting_ids import lasting_ids
from .names import name_key, registration_key, spelling


@dataclass
class _Group:
    """What a group of records knows about itself, which decides whom it may join."""

    records: list[str]
    ids: dict[str, str] = field(default_factory=dict)
    """The record with an id, for each source that has one."""
    registrations: set[str] = field(default_factory=set)
    aliases: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Resolved:
    ids: pl.DataFrame
    """The `id` of each `source` and `mention`."""
    entities: pl.DataFrame
    """The rows of core.buyers, core.companies or core.suppliers."""
    news: Identities


def resolve(entity: str, mentions: pl.DataFrame, aliases: pl.DataFrame, journal: Journal) -> Resolved:
    """`mentions` has source, mention, id, name, registration and first_date."""
    mentions = _with_records(entity, mentions, aliases)
    known = mentions.drop_nulls("record").sort("first_date", "record", "name")
    leaders = _join_records(known, by_evidence=entity != "buyer")
    mentions = mentions.with_columns(group=pl.col("record").replace(leaders).fill_null(UNKNOWN))
    claims = pl.concat(
        mentions.select("group", "first_date", claim=pl.col(name).fill_null(UNKNOWN), is_own=name == "record")
        for name in ("record", "unaliased")
    )
    groups, news = lasting_ids(entity, claims, journal)
    ids = mentions.select("source", "mention", "group").join(groups.select("group", "id"), on="group")
    entities = _named(mentions).join(groups, on="group").rename({"id": f"{entity}_id"})
    return Resolved(ids.drop("group"), entities, news)


def unused_aliases(aliases: pl.DataFrame, mentions: pl.DataFrame) -> list[str]:
    """Those that match no id or name. `mentions` has entity, source, id and name."""
    if aliases.is_empty():
        return []
    spellings = mentions.unpivot(["id", "name"], index=["entity", "source"]).with_columns(
        alias=spelling(pl.col("value"))
    )
    matches = aliases.join(spellings, on=["entity", "alias"], suffix="_seen")
    used = matches.filter(pl.col("source").fill_null(pl.col("source_seen")) == pl.col("source_seen"))
    return sorted({*aliases["alias"]} - {*used["alias"]})


def _with_records(entity: str, mentions: pl.DataFrame, aliases: pl.DataFrame) -> pl.DataFrame:
    is_organisation = entity != "buyer"
    mentions = mentions.with_columns(
        alias=_aliased(aliases), registration=registration_key(pl.col("registration"))
    ).with_columns(name_key=name_key(pl.coalesce("alias", "name"), is_organisation=is_organisation))
    exported_key = name_key(pl.col("name"), is_organisation=is_organisation)
    # An alias given to one spelling of an id is given to the id.
    alias = (
        pl.when(pl.col("id").is_null()).then("alias").otherwise(pl.col("alias").max().over("source", "id"))
    )
    return mentions.with_columns(alias=alias).with_columns(
        record=pl.format("{}:{}", "source", pl.coalesce("id", "alias", "registration", "name_key")),
        unaliased=pl.format("{}:{}", "source", pl.coalesce("id", "registration", exported_key)),
    )


def _aliased(aliases: pl.DataFrame) -> pl.Expr:
    """The name that the user gives to a mention's id or spelling, in its source or in any."""
    scope = pl.col("source").fill_null("")
    keys = aliases.select(key=scope + "\x1f" + pl.col("alias"), name="name")
    lookups = (
        (source + "\x1f" + spelling(pl.col(column))).replace_strict(keys["key"], keys["name"], default=None)
        for source in (pl.col("source"), pl.lit(""))
        for column in ("id", "name")
    )
    return pl.coalesce(lookups) if keys.height else pl.lit(None, pl.String)


def _join_records(mentions: pl.DataFrame, by_evidence: bool) -> dict[str, str]:
    """The leading record of each record that joins others. `mentions` come oldest first."""
    by_alias = _sharing(mentions, "alias")
    by_others = [*_sharing(mentions, "registration"), *_sharing(mentions, "name_key")] if by_evidence else []
    involved = [record for records in (*by_alias, *by_others) for record in records]
    groups: dict[str, _Group] = {}
    for row in mentions.filter(pl.col("record").is_in(involved)).iter_rows(named=True):
        group = groups.setdefault(row["record"], _Group([row["record"]]))
        group.ids |= {row["source"]: row["record"]} if row["id"] else {}
        group.registrations |= {row["registration"]} - {None}
        group.aliases |= {row["alias"]} - {None}
    age = {record: place for place, record in enumerate(groups)}
    for records in by_alias:
        _merge(groups, records)
    for records in by_others:
        if _agree(_distinct(groups, records)):
            _merge(groups, records)
    return {record: min(group.records, key=age.__getitem__) for record, group in groups.items()}


def _sharing(mentions: pl.DataFrame, evidence: str) -> list[list[str]]:
    groups = mentions.drop_nulls(evidence).group_by(evidence).agg(pl.col("record").unique())
    return groups.filter(pl.col("record").list.len() > 1).sort(evidence)["record"].to_list()


def _distinct(groups: dict[str, _Group], records: Iterable[str]) -> list[_Group]:
    return list({id(groups[record]): groups[record] for record in records}.values())


def _agree(groups: list[_Group]) -> bool:
    """False if any two must stay apart; the others could then belong to either, so none are joined."""
    sources = [source for group in groups for source in group.ids]
    registrations = [group.registrations for group in groups if group.registrations]
    return (
        len(sources) == len(set(sources))
        and (not registrations or bool(set.intersection(*registrations)))
        and sum(bool(group.aliases) for group in groups) <= 1
    )


def _merge(groups: dict[str, _Group], records: list[str]) -> None:
    merged, *others = _distinct(groups, records)
    for other in others:
        merged.records += other.records
        merged.ids |= other.ids
        merged.registrations |= other.registrations
        merged.aliases |= other.aliases
        groups.update(dict.fromkeys(other.records, merged))


def _named(mentions: pl.DataFrame) -> pl.DataFrame:
    """An entity goes by its newest name, as first spelled: a rename shows, and a new spelling does not."""
    introduced = pl.col("first_date").min().over("group", "name_key")
    newest_first = mentions.sort(
        introduced, "first_date", "source", "name", descending=[True, False, False, False]
    )
    first = {column: pl.col(column).drop_nulls().first() for column in ("alias", "name")}
    groups = newest_first.group_by("group").agg(
        name=pl.coalesce(first["alias"], first["name"], pl.col("id").min(), pl.col("registration").min()),
        first_month=pl.col("first_date").min().dt.month_start(),
    )
    return groups.with_columns(pl.col("name").fill_null(UNKNOWN))
