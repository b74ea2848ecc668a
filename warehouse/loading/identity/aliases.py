"""Applies the user's aliases file: names for ids, spellings and patterns, and groups for names."""

from collections.abc import Mapping

import polars as pl

from ....schemas.errors import SettingsError
from ....schemas.spelling import name_key, spelling
from .names import is_meant_as_written, wildcard_regex


def alias_of(aliases: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """For each mention, the `alias` that the user names it and the `rule` that says so.

    An id or spelling comes before a pattern, and that before other punctuation. The mention's own source comes
    before any.
    """
    rules = aliases.drop_nulls("alias").with_row_index("rule")
    if rules.is_empty():
        return pl.DataFrame(schema={"alias": pl.String, "rule": pl.String}).clear(mentions.height)
    own_id, name = spelling(pl.col("id")), spelling(pl.col("name"))
    found = _looked_up(rules, own_id, name)
    is_exported = pl.col("alias").is_in(mentions.select(name).to_series().implode())
    patterns = rules.filter(
        pl.col("alias").str.contains("*", literal=True), ~(is_exported & is_meant_as_written(pl.col("alias")))
    )
    for rule, source, pattern in patterns.select("rule", "source", "alias").iter_rows():
        regex = f"^{wildcard_regex(pattern)}$"
        in_source = pl.col("source") == source if source else pl.lit(True)
        found.append(pl.when(in_source & name.str.contains(regex)).then(pl.lit(rule, pl.UInt32)))
    bare = rules.remove(pl.col("alias").str.contains("*", literal=True))
    bare = bare.with_columns(name_key(pl.col("alias"), is_organisation=False))
    bare = bare.filter(pl.n_unique("name").over("source", "alias") == 1).unique(
        ["source", "alias"], keep="first"
    )
    found += _looked_up(bare, name_key(pl.col("name"), is_organisation=False))
    rule = mentions.with_columns(rule=pl.coalesce(found))["rule"]
    return pl.DataFrame({"alias": rules["name"].gather(rule), "rule": rules["alias"].gather(rule)})


def _looked_up(rules: pl.DataFrame, *values: pl.Expr) -> list[pl.Expr]:
    keys = rules.select(pl.col("source").fill_null("") + "\x1f" + pl.col("alias")).to_series()
    return [
        (source + "\x1f" + value).replace_strict(keys, rules["rule"], default=None, return_dtype=pl.UInt32)
        for source in (pl.col("source"), pl.lit(""))
        for value in values
    ]


def refuse_ids_of_both(aliases: pl.DataFrame, mentions: Mapping[str, pl.DataFrame]) -> None:
    """Systems number suppliers and companies alike, so an id may be meant for one and rename the other."""
    if (rules := aliases.filter("is_for_both").select("alias", only_in="source")).is_empty():
        return
    suppliers, companies = (
        mentions[entity]
        .select("source", "id", alias=spelling(pl.col("id")), name=spelling(pl.col("name")))
        .join(rules, on="alias")
        .filter(pl.col("source") == pl.coalesce("only_in", "source"))
        for entity in ("supplier", "company")
    )
    one_party = suppliers.join(companies, on=["alias", "name"], how="semi")
    for own_id in (
        suppliers.join(companies, on="alias", how="semi").join(one_party, on="alias", how="anti")["id"].sort()
    ):
        raise SettingsError(
            f"The alias {own_id!r} is the id of a supplier and of a company. "
            "Say which is meant, in a column `entity` of the aliases file."
        )


def with_supplier_groups(
    suppliers: pl.DataFrame, mentions: pl.DataFrame, aliases: pl.DataFrame
) -> tuple[pl.DataFrame, set[str]]:
    """By the name that each is shown under, or else by any that it has had. Also returns the names that fit."""
    grouped = aliases.drop_nulls("group").select(key=spelling(pl.col("name")), supplier_group="group")
    names = pl.concat(
        [suppliers.select("supplier_id", "name"), mentions.select(supplier_id="entity_id", name="name")]
    )
    names = (names if grouped.height else names.clear()).select("supplier_id", key=spelling(pl.col("name")))
    found = names.join(grouped, on="key", maintain_order="left_right")
    groups = found.unique("supplier_id", keep="first").drop("key")
    return suppliers.join(groups, on="supplier_id", how="left"), {*found["key"]}
