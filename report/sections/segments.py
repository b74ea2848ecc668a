"""Segments of buyers, companies and suppliers: their profiles, the flows between them, and their model."""

from string import ascii_uppercase

import polars as pl

from ...schemas.tables.columns import ENTITIES
from ...schemas.tables.segments import INACTIVE, NEW, RETURNED
from .. import segment_charts
from ..blocks import Absent, Block, Figure, Section, listing
from ..results import Results

_SILHOUETTE = ("fuzzy_silhouette", "Silhouette", "Higher")
_DAVIES_BOULDIN = ("davies_bouldin", "Davies-Bouldin index", "Lower")
CRITERIA = {
    "ufp-onc": ("fuzzy_hypervolume", "Fuzzy hypervolume", "Lower"),
    "em": ("bic", "BIC", "Lower"),
    **dict.fromkeys(("fcm", "knn", "fuzzy-knn", "k-means"), _SILHOUETTE),
    **dict.fromkeys(("som", "neural-gas", "rough-som"), _DAVIES_BOULDIN),
}
"""What each method chooses the number of segments by, its label, and which values are better."""

_ENDS = {NEW: "New", RETURNED: "Back", INACTIVE: "Out"}
_DISSOLVED = "Former"
_OF_ENTITY = "entity = ? AND basis = 'monthly'"


def segments(results: Results) -> Section:
    return Section(
        "Segments",
        "Who trades alike?",
        "Segments group those with an order in the last twelve months by how they trade.",
        [row for entity in ENTITIES for row in _of_entity(results, entity)],
        steps=("segments", "class_rules"),
    )


def _of_entity(results: Results, entity: str) -> list[list[Block]]:
    title = f"{entity.title()} segments"
    rows = results.sql(
        f"""SELECT segment_id, name, members, spend, median_orders_per_year AS pace, median_order_size AS size,
            (SELECT rule FROM class_rules r WHERE r.entity = s.entity AND outcome = name AND rank = 1
            AND subject = 'segment') AS rule
        FROM segments s WHERE {_OF_ENTITY} ORDER BY spend DESC, segment_id""",
        entity,
    )
    if rows.is_empty():
        why = results.why(f"{entity} segments, monthly", otherwise=f"No recent order names a {entity}.")
        return [[Absent(title, why)]]
    letters = dict(zip(rows["segment_id"], ascii_uppercase, strict=False))
    rows = rows.with_columns(letter=pl.col("segment_id").replace_strict(letters))
    table = rows.select(
        pl.format("{} · {}", "letter", "name").alias("Segment"),
        pl.col("rule").alias("Often recognised by"),
        pl.col("members").alias("Members"),
        pl.col("spend").alias("Spend in 12 months"),
    )
    chart = segment_charts.profiles(rows.select("letter", "pace", "size", "members"), results.currency)
    figures = [
        Figure("Profiles", chart, "Each segment's median member. A larger circle has more members."),
        _flows(results, entity, letters),
        _choice(results, entity),
        *_map(results, entity, letters),
    ]
    return [[listing(results, title, table, empty="", most=table.height)], figures]


def _flows(results: Results, entity: str, letters: dict[str, str]) -> Block:
    title = "Flows since last month"
    moves = results.sql("FROM segment_transitions WHERE entity = ?", entity)
    if moves.is_empty():
        return Absent(title, "Last month had no segments to come from.")
    ends = {
        end: pl.col(column).replace_strict(letters | _ENDS, default=_DISSOLVED)
        for end, column in (("origin", "from_segment_id"), ("destination", "to_segment_id"))
    }
    rows = (
        moves.with_columns(**ends).group_by(*ends).agg(pl.col("members").sum()).sort("origin", "destination")
    )
    remarks = {
        f"Moved by a change in their trade: {moves['moved'].sum():,}.": True,
        f"Moved only by a refit of the model: {moves['regrouped'].sum():,}.": moves["regrouped"].sum(),
        "Out: a year without an order.": _ENDS[INACTIVE] in rows["destination"],
        f"{_DISSOLVED}: segments that no longer exist.": _DISSOLVED in rows["origin"],
    }
    return Figure(
        title, segment_charts.flows(rows), " ".join(text for text, holds in remarks.items() if holds)
    )


def _choice(results: Results, entity: str) -> Block:
    title = "Choice of the number of segments"
    model = results.row(f"SELECT method, fitted_month FROM segment_models WHERE {_OF_ENTITY}", entity)
    criterion, label, better = CRITERIA[model["method"]]
    rows = results.sql(
        f"SELECT clusters, value, chosen FROM cluster_validity WHERE {_OF_ENTITY} AND criterion = ? ORDER BY 1",
        entity,
        criterion,
    )
    if rows.is_empty():
        return Absent(title, f"{label} could not be measured for this fit.")
    if rows.height == 1:
        return Absent(title, f"There was no choice: only {rows['clusters'].item()} segments could be tried.")
    caption = (
        f"{better} is better, unless one segment takes most members. Orange is in use, "
        f"fitted by {model['method']} in {model['fitted_month']:%B %Y}."
    )
    return Figure(title, segment_charts.choice_of_k(rows, label), caption)


def _map(results: Results, entity: str, letters: dict[str, str]) -> list[Block]:
    units = results.sql(
        f"""SELECT segment_id, grid_x - min(grid_x) OVER () AS grid_x, grid_y - min(grid_y) OVER () AS grid_y, u_height
        FROM segment_centres WHERE {_OF_ENTITY} AND u_height IS NOT NULL ORDER BY centre""",
        entity,
    )
    if units.is_empty():
        return []
    units = units.with_columns(letter=pl.col("segment_id").replace_strict(letters, default=""))
    caption = "Dark units lie far from their neighbours, and mark the borders between groups."
    return [Figure("The map's U-matrix", segment_charts.u_matrix(units.drop("segment_id")), caption)]
