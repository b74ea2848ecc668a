"""One id for each buyer, company and supplier, however the exports spell it.

A *mention* is one way in which orders name a player. A *record* gathers the mentions that share an id, or
else a registration or name, within one source. Records are then joined into players.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from ...schemas.tables.columns import UNKNOWN
from .names import name_key, registration_key, spelling


@dataclass
class _Player:
    """What a group of records knows about itself, which decides whom it may join."""

    records: list[str]
    ids: dict[str, str] = field(default_factory=dict)
    """The record with an id, for each source that has one."""
    registrations: set[str] = field(default_factory=set)
    aliases: set[str] = field(default_factory=set)


def resolve(entity: str, mentions: pl.DataFrame, aliases: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The id of each mention, and the players.

    `mentions` has source, mention, id, name, registration and first_date.
    """
    mentions = _with_records(entity, mentions, aliases)
    known = mentions.drop_nulls("record").sort("first_date", "record", "name")
    # The record seen first lends its id, so that later orders never change it.
    leaders = _join_records(known, by_evidence=entity != "buyer")
    mentions = mentions.with_columns(player=pl.col("record").replace(leaders).fill_null(UNKNOWN))
    return mentions.select("source", "mention", id="player"), _players(entity, mentions)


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
    # An alias given to one spelling of an id is given to the id.
    alias = (
        pl.when(pl.col("id").is_null()).then("alias").otherwise(pl.col("alias").max().over("source", "id"))
    )
    return mentions.with_columns(alias=alias).with_columns(
        record=pl.format("{}:{}", "source", pl.coalesce("id", "alias", "registration", "name_key"))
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
    players: dict[str, _Player] = {}
    for row in mentions.filter(pl.col("record").is_in(involved)).iter_rows(named=True):
        player = players.setdefault(row["record"], _Player([row["record"]]))
        player.ids |= {row["source"]: row["record"]} if row["id"] else {}
        player.registrations |= {row["registration"]} - {None}
        player.aliases |= {row["alias"]} - {None}
    age = {record: place for place, record in enumerate(players)}
    for records in by_alias:
        _merge(players, records)
    for records in by_others:
        if _agree(_distinct(players, records)):
            _merge(players, records)
    return {record: min(player.records, key=age.__getitem__) for record, player in players.items()}


def _sharing(mentions: pl.DataFrame, evidence: str) -> list[list[str]]:
    groups = mentions.drop_nulls(evidence).group_by(evidence).agg(pl.col("record").unique())
    return groups.filter(pl.col("record").list.len() > 1).sort(evidence)["record"].to_list()


def _distinct(players: dict[str, _Player], records: Iterable[str]) -> list[_Player]:
    return list({id(players[record]): players[record] for record in records}.values())


def _agree(players: list[_Player]) -> bool:
    """False if any two must stay apart; the others could then belong to either, so none are joined."""
    sources = [source for player in players for source in player.ids]
    registrations = [player.registrations for player in players if player.registrations]
    return (
        len(sources) == len(set(sources))
        and (not registrations or bool(set.intersection(*registrations)))
        and sum(bool(player.aliases) for player in players) <= 1
    )


def _merge(players: dict[str, _Player], records: list[str]) -> None:
    merged, *others = _distinct(players, records)
    for other in others:
        merged.records += other.records
        merged.ids |= other.ids
        merged.registrations |= other.registrations
        merged.aliases |= other.aliases
        players.update(dict.fromkeys(other.records, merged))


def _players(entity: str, mentions: pl.DataFrame) -> pl.DataFrame:
    """A player goes by its newest name, as first spelled: a rename shows, and a new spelling does not."""
    introduced = pl.col("first_date").min().over("player", "name_key")
    newest_first = mentions.sort(
        introduced, "first_date", "source", "name", descending=[True, False, False, False]
    )
    first = {column: pl.col(column).drop_nulls().first() for column in ("alias", "name")}
    players = newest_first.group_by("player").agg(
        name=pl.coalesce(first["alias"], first["name"], pl.col("id").min(), pl.col("registration").min()),
        first_month=pl.col("first_date").min().dt.month_start(),
    )
    return players.with_columns(pl.col("name").fill_null(UNKNOWN)).rename({"player": f"{entity}_id"})
