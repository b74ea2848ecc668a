"""Segments of buyers, companies and suppliers: their profiles, the flows between them, and their model."""

from ....schemas.tables.columns import ENTITIES
from ....schemas.view import THIRD_WIDTH, Block, Chart, Listing, Nothing, Remark, Results, Section, view
from . import charts
from .tables import INACTIVE, NEW, RETURNED, topic_of

_SILHOUETTE = ("fuzzy_silhouette", "Separation (silhouette)", "Higher")
_DAVIES_BOULDIN = ("davies_bouldin", "Overlap (Davies-Bouldin)", "Lower")
CRITERIA = {
    "ufp-onc": ("separated_bic", "Misfit (BIC)", "Lower"),
    "em": ("bic", "Misfit (BIC)", "Lower"),
    **dict.fromkeys(("fcm", "knn", "fuzzy-knn", "k-means"), _SILHOUETTE),
    **dict.fromkeys(("som", "neural-gas", "rough-som"), _DAVIES_BOULDIN),
}
"""What each method chooses the number of segments by, its label, and which values are better."""

_LARGEST = 3
_WITHOUT_RULES = (
    "SELECT topic, note FROM notes WHERE step = 'class_rules' AND contains(topic, 'segment') ORDER BY 1"
)
_ENDS = f"WHEN '{NEW}' THEN 'New' WHEN '{RETURNED}' THEN 'Back' WHEN '{INACTIVE}' THEN 'Out' ELSE 'Former'"


@view("Segments", "Who trades alike?")
def who_trades_alike(results: Results) -> Section:
    answer = "Segments group those with an order in the last twelve months by what they spend and how."
    appendix = [row for entity in ENTITIES for row in _workings(results, entity)]
    appendix += [
        [Remark(topic[:1].upper() + topic[1:], note)] for topic, note in results.sql(_WITHOUT_RULES).rows()
    ]
    return Section(answer, [[_segments(entity)] for entity in ENTITIES], appendix=appendix)


def _of(entity: str) -> str:
    return f"entity = '{entity}' AND basis = 'monthly'"


def _lettered(entity: str) -> str:
    """Names are long, so in the charts each segment goes by the letter of its row in the table."""
    letter = "chr(64 + row_number() OVER (ORDER BY spend DESC, segment_id)::INT)"
    return f"(SELECT *, {letter} AS letter FROM segments WHERE {_of(entity)})"


def _segments(entity: str) -> Listing:
    return Listing(
        f"{entity.title()} segments",
        f"""SELECT entity || ':' || segment_id AS segment_id, letter || ' · ' || name "Segment",
            (SELECT rule FROM class_rules r WHERE r.entity = s.entity AND outcome = name AND rank = 1
            AND subject = 'segment' AND recall >= 0.5) "Often recognised by",
            members "Members", orders "Orders", spend "Spend in 12 months", advice "What usually works"
        FROM {_lettered(entity)} s ORDER BY letter""",
        Nothing(f"No recent order names a {entity}.", [topic_of(entity, "monthly")]),
        most=None,
    )


def _workings(results: Results, entity: str) -> list[list[Block]]:
    query = f"""
        SELECT segment_id, letter, median_orders_per_year AS pace, median_order_size AS size, members
        FROM {_lettered(entity)} ORDER BY letter"""
    if (rows := results.sql(query)).is_empty():
        return []
    caption = "Each segment's median member. A larger circle has more members."
    profiles = Chart(
        f"{entity.title()} segments' profiles",
        query,
        charts.profiles(rows, results.settings.currency),
        caption,
        width=THIRD_WIDTH,
    )
    drawn = [profiles, _flows(results, entity), _choice(results, entity), *_map(results, entity)]
    return [[_ranges(entity)], drawn]


def _ranges(entity: str) -> Listing:
    def between(figure: str) -> str:
        return f"format('{{:,.0f}} to {{:,.0f}}', low_{figure}::DOUBLE, high_{figure}::DOUBLE)"

    query = f"""
        SELECT letter "Segment", {between("spend")} "Spend", {between("orders")} "Orders",
            {between("order_size")} "Order size", largest "Largest members", strays "Fit no segment"
        FROM {_lettered(entity)} JOIN (
            SELECT segment_id, count(*) FILTER (fits_none) AS strays,
                array_to_string(list(entity_name ORDER BY spend DESC, entity_id)[:{_LARGEST}], '; ') AS largest
            FROM segment_members WHERE {_of(entity)} GROUP BY 1
        ) USING (segment_id) ORDER BY letter"""
    return Listing(
        f"{entity.title()} segments' members, without the lowest and highest tenth", query, most=None
    )


def _flows(results: Results, entity: str) -> Block:
    title = "Members' moves since last month"
    query = f"""
        SELECT coalesce(a.letter, CASE from_segment_id {_ENDS} END) AS origin,
            coalesce(b.letter, CASE to_segment_id {_ENDS} END) AS destination,
            from_segment_id = to_segment_id AS stayed,
            sum(t.members)::BIGINT AS members, sum(moved)::BIGINT AS moved, sum(regrouped)::BIGINT AS regrouped
        FROM segment_transitions t
        LEFT JOIN {_lettered(entity)} a ON a.segment_id = from_segment_id
        LEFT JOIN {_lettered(entity)} b ON b.segment_id = to_segment_id
        WHERE t.entity = '{entity}' GROUP BY 1, 2, 3 ORDER BY 1, 2"""
    if (rows := results.sql(query)).is_empty():
        return Remark(title, "Last month had no segments to come from.")
    remarks = {
        f"Moved by a change in their trade: {rows['moved'].sum():,}.": True,
        f"Moved only by redrawing the segments: {rows['regrouped'].sum():,}.": rows["regrouped"].sum(),
        "Out: a year without an order.": "Out" in rows["destination"],
        "Former: segments that no longer exist.": "Former" in rows["origin"],
    }
    caption = " ".join(text for text, holds in remarks.items() if holds)
    return Chart(title, query, charts.flows(rows), caption, width=THIRD_WIDTH)


def _choice(results: Results, entity: str) -> Block:
    model = results.row(f"SELECT method, fitted_month FROM segment_models WHERE {_of(entity)}")
    criterion, label, better = CRITERIA[model["method"]]
    # Only well separated fits have a separated BIC, and real purchases often give none.
    criterion = criterion.removeprefix("separated_")
    query = f"""
        SELECT clusters "Segments, besides top spend", value "{label}",
            CASE WHEN chosen THEN 'since {model["fitted_month"]:%b %Y}' END "In use"
        FROM cluster_validity WHERE {_of(entity)} AND criterion = '{criterion}' ORDER BY 1"""
    unmeasured = Nothing(f"{label} could not be measured for this fit.")
    # The values often differ by a hundredth, which a chart would either hide or exaggerate.
    title = f"How many segments? {better} is better, if they stay distinct and balanced"
    return Listing(title, query, unmeasured, most=None)


def _map(results: Results, entity: str) -> list[Block]:
    query = f"""
        SELECT coalesce(letter, '') AS letter, grid_x - min(grid_x) OVER () AS grid_x,
            grid_y - min(grid_y) OVER () AS grid_y, u_height
        FROM (FROM segment_centres WHERE {_of(entity)}) LEFT JOIN {_lettered(entity)} USING (segment_id)
        WHERE u_height IS NOT NULL ORDER BY centre"""
    if (units := results.sql(query)).is_empty():
        return []
    caption = "Dark units lie far from their neighbours, and mark the borders between groups."
    return [Chart("The map's U-matrix", query, charts.u_matrix(units), caption, width=THIRD_WIDTH)]
