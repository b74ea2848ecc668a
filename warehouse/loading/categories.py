"""Gives each exported category one spelling, and applies the rules and hierarchy of the user's file."""

import re
from collections.abc import Callable, Sequence

import polars as pl

from ...schemas.spelling import spelling
from ...schemas.tables import core
from ...schemas.tables.columns import UNCLASSIFIED
from .identity.names import is_meant_as_written, wildcard_regex
from .relations import Relation, Workspace, query
from .staging import Stage, empty_frames, files_of

_PAIRS = {"value": pl.String, "pattern": pl.String}
_TESTED = ("supplier_id", "item_number", "description", "dimensions")
_WORD_BREAK = r"[^\p{L}\p{M}\p{N}]"


def with_supplier_ids(rules: pl.DataFrame, names: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Each rule once for every supplier that it names, by id; and the names that fit no supplier.

    `names` has each `name` that a `supplier_id` goes by. No wildcard fits one that `is_code`: `BP*` is no BP1002.
    """
    names = names if rules["supplier"].count() else names.clear()
    names = (
        names.select("supplier_id", "is_code", value=spelling(pl.col("name"))).drop_nulls("value").unique()
    )
    pairs = _whole_matches(names["value"].unique(), rules["supplier"].drop_nulls().unique())
    is_exact = (pl.col("value") == pl.col("pattern")) & is_meant_as_written(pl.col("pattern"))
    pairs = pairs.filter(is_exact | ~is_exact.any().over("pattern"))
    pairs = pairs.join(names, on="value").filter(
        pl.col("is_code").is_null() | (pl.col("value") == pl.col("pattern"))
    )
    ids = pairs.select("supplier_id", supplier="pattern").unique().sort("supplier_id")
    named = rules.join(ids, on="supplier", how="left", maintain_order="left_right")
    is_unknown = pl.col("supplier").is_not_null() & pl.col("supplier_id").is_null()
    known = named.filter(~is_unknown).drop("supplier")
    return known, named.filter(is_unknown)["supplier"].unique(maintain_order=True).to_list()


def respelt_categories(
    space: Workspace, stages: Sequence[Stage], loads: pl.DataFrame, hierarchy: pl.DataFrame
) -> pl.DataFrame:
    """Each exported `category` that differs only in case or spacing from its `usual` spelling.

    That is the categories file's, or else the commonest in the earliest export, so that a new month renames none.
    """
    lines, masters = (
        space.parquet(files_of(stages, name), empty_frames()[name]) for name in ("lines", "masters")
    )
    exported = space.collect(
        """
        SELECT category FROM (
            SELECT coalesce(category_name, category_id) AS category, load_id, count(*) AS uses
            FROM (FROM lines UNION ALL BY NAME FROM masters) WHERE category IS NOT NULL GROUP BY ALL
        ) JOIN loads USING (load_id)
        ORDER BY first_day NULLS FIRST, load_id, uses DESC, category""",
        lines=lines,
        masters=masters,
        loads=space.frame(loads),
    )
    category = pl.col("category")
    names = pl.concat([hierarchy.select(category), exported]).unique(maintain_order=True)
    names = names.filter(spelling(category) != UNCLASSIFIED)
    return names.with_columns(usual=category.first().over(spelling(category))).filter(
        category != pl.col("usual")
    )


def with_usual_spellings(space: Workspace, lines: Relation, respelt: pl.DataFrame) -> Relation:
    if respelt.is_empty():
        return lines
    return query(
        "SELECT l.* REPLACE (coalesce(usual, category) AS category) FROM lines l LEFT JOIN respelt USING (category)",
        lines=lines,
        respelt=space.frame(respelt),
    )


def with_categories(space: Workspace, lines: Relation, rules: pl.DataFrame) -> Relation:
    """For lines that have none. Rules are tried once on all the lines that they cannot tell apart."""
    if rules.is_empty():
        return lines
    kinds = space.collect(
        f"SELECT DISTINCT {', '.join(_TESTED)}, category, category_basis FROM lines WHERE category_basis IS NULL",
        lines=lines,
    )
    is_alike = " AND ".join(f"l.{name} IS NOT DISTINCT FROM r.{name}" for name in _TESTED)
    return query(
        f"""
        SELECT l.* REPLACE (
            CASE WHEN l.category_basis IS NULL THEN coalesce(r.category, l.category) ELSE l.category END AS category,
            coalesce(l.category_basis, r.category_basis) AS category_basis
        )
        FROM lines l LEFT JOIN ruled r ON {is_alike}""",
        lines=lines,
        ruled=space.frame(categorised(kinds, rules).drop_nulls("category_basis")),
    )


def categorised(lines: pl.DataFrame, rules: pl.DataFrame) -> pl.DataFrame:
    """`lines`, each with the category of the first rule that fits, if any does."""
    conditions = [name for name in rules.columns if name != "category" and rules[name].count()]
    rules, lines = rules.with_row_index("_rule"), lines.with_row_index("_line")
    values = lines.select("_line", **{name: _value(name) for name in conditions})
    met = {name: _conditions_met(values.select("_line", name), rules[name]) for name in conditions}
    fitting = []
    # Rules with the same kinds of condition take one join, however many they are.
    for is_set, alike in rules.group_by(pl.col(conditions).is_not_null().name.prefix("_has_")):
        first, *others = used = [name for name, is_used in zip(conditions, is_set, strict=True) if is_used]
        candidates = met[first]
        for name in others:
            candidates = candidates.join(met[name], on="_line")
        fitting.append(candidates.join(alike, on=used).select("_line", "_rule", "category"))
    firsts = pl.concat(fitting).sort("_rule").unique("_line", keep="first")
    found = firsts.select("_line", "category", category_basis=pl.lit("rule"))
    return lines.update(found, on="_line").drop("_line")


def every_category(hierarchy: pl.DataFrame, used: pl.Series) -> pl.DataFrame:
    """The rows of core.categories."""
    category, path = pl.col("category"), pl.col("path")
    names = (
        pl.concat([hierarchy["category"], used]).unique().sort().to_frame().filter(category != UNCLASSIFIED)
    )
    rows = (
        names.join(hierarchy, on="category", how="left", maintain_order="left")
        .with_columns(path=pl.concat_list(pl.col("ancestors").fill_null([]), category))
        .with_columns(parent=pl.col("ancestors").list.last(), top_category=path.list.first())
    )
    return core.CATEGORIES.conform(rows)


def _value(condition: str) -> pl.Expr:
    """What a line has for a condition to test."""
    match condition:
        case "supplier_id":
            return pl.col("supplier_id")
        case "description":
            return spelling(pl.col("description"))
        case "item":
            return spelling(pl.coalesce("item_number", "description"))
        case dimension:
            return spelling(pl.col("dimensions").str.json_path_match(f"$.{dimension}"))


def _conditions_met(lines: pl.DataFrame, patterns: pl.Series) -> pl.DataFrame:
    """Each `_line`, once with each of `patterns` that its value fits."""
    name = patterns.name
    if name == "supplier_id":
        return lines
    values, patterns = lines[name].drop_nulls().unique(), patterns.drop_nulls().unique()
    pairs = _search(values, patterns, _words) if name == "description" else _whole_matches(values, patterns)
    return (
        lines.rename({name: "value"}).join(pairs, on="value").select("_line", pl.col("pattern").alias(name))
    )


def _whole_matches(values: pl.Series, patterns: pl.Series) -> pl.DataFrame:
    has_star = patterns.str.contains("*", literal=True)
    equal = values.filter(values.is_in(patterns.filter(~has_star).implode()))
    wild = _search(values, patterns.filter(has_star), lambda pattern: [f"^{wildcard_regex(pattern)}$"])
    return pl.concat([pl.DataFrame({"value": equal, "pattern": equal}), wild])


def _search(values: pl.Series, patterns: pl.Series, regexes: Callable[[str], list[str]]) -> pl.DataFrame:
    """Each value with each pattern of whose regexes it fits all.

    One pass finds every pattern's longest plain part, so a regex is tried only on the few values that have it.
    """
    anchors = {pattern: max(re.split(r"[* ]", pattern), key=len) for pattern in patterns}
    every = values.to_frame("value")
    holding = {"": every}
    if parts := sorted({*anchors.values()} - {""}):
        hits = every.with_columns(anchor=pl.col("value").str.extract_many(parts, overlapping=True))
        hits = hits.explode("anchor").drop_nulls().unique()
        holding |= {str(anchor): rows.select("value") for (anchor,), rows in hits.group_by("anchor")}
    found = (
        holding[anchor]
        .filter(pl.col("value").str.contains(regex) for regex in regexes(pattern))
        .with_columns(pattern=pl.lit(pattern))
        for pattern, anchor in anchors.items()
        if anchor in holding
    )
    return pl.concat([pl.DataFrame(schema=_PAIRS), *found])


def _words(pattern: str) -> list[str]:
    """Whole words, so that `pen` finds no pension."""
    start, end = f"(?:^|{_WORD_BREAK})", f"(?:$|{_WORD_BREAK})"
    return [
        start * word[0].isalnum() + wildcard_regex(word) + end * word[-1].isalnum()
        for word in pattern.split()
    ]
