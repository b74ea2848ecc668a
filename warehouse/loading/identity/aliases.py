"""Applies the user's aliases file: names for ids, spellings and patterns, and groups for names."""

import polars as pl

from .names import spelling, wildcard_regex


def alias_of(aliases: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """For each mention, the `alias` that the user names it and the `rule` that says so.

    An id or spelling comes before a pattern, and the mention's own source before any.
    """
    rules = aliases.drop_nulls("alias").with_row_index("rule")
    if rules.is_empty():
        return pl.DataFrame(schema={"alias": pl.String, "rule": pl.String}).clear(mentions.height)
    own_id, name = spelling(pl.col("id")), spelling(pl.col("name"))
    keys = rules.select(pl.col("source").fill_null("") + "\x1f" + pl.col("alias")).to_series()
    found = [
        (source + "\x1f" + value).replace_strict(keys, rules["rule"], default=None, return_dtype=pl.UInt32)
        for source in (pl.col("source"), pl.lit(""))
        for value in (own_id, name)
    ]
    # A card terminal's star is no wildcard.
    exported = mentions.select(name).to_series().implode()
    patterns = rules.filter(pl.col("alias").str.contains("*", literal=True), ~pl.col("alias").is_in(exported))
    for rule, source, pattern in patterns.select("rule", "source", "alias").iter_rows():
        regex = f"^{wildcard_regex(pattern)}$"
        in_source = pl.col("source") == source if source else pl.lit(True)
        found.append(pl.when(in_source & name.str.contains(regex)).then(pl.lit(rule, pl.UInt32)))
    rule = mentions.with_columns(rule=pl.coalesce(found))["rule"]
    return pl.DataFrame({"alias": rules["name"].gather(rule), "rule": rules["alias"].gather(rule)})


def with_supplier_groups(suppliers: pl.DataFrame, aliases: pl.DataFrame) -> pl.DataFrame:
    grouped = aliases.drop_nulls("group").select(key=spelling(pl.col("name")), supplier_group="group")
    keyed = suppliers.with_columns(key=spelling(pl.col("name")))
    return keyed.join(grouped.unique("key", keep="first"), on="key", how="left").drop("key")
