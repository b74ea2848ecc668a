"""Segments, their members and the moves between them, and the model that assigns them."""

from ....schemas.step import Topic
from ....schemas.table import Column, Table, Type
from ....schemas.tables.columns import ENTITY, ENTITY_ID, MONTH, count, day, flag, money, number, share, text


def topic_of(entity: str, basis: str) -> Topic:
    return Topic(f"{entity} segments, {basis}")


def model_of(entity: str) -> str:
    return f"{entity}_segments"


BASES = ("monthly", "total")
NEW, RETURNED, INACTIVE = "(new)", "(returned)", "(inactive)"

BASIS = text("basis", "The period described, which is the last twelve months or all of them", *BASES)
SEGMENT_ID = text("segment_id", "The segment; within an entity and basis, one id always has one name")

SEGMENTS = Table(
    "results.segments",
    "One segment of buyers, companies or suppliers in a month, with its profile over the basis's period.",
    key=("month", "entity", "basis", "segment_id"),
    columns=(
        MONTH,
        ENTITY,
        BASIS,
        SEGMENT_ID,
        text("name", "How its members trade, in words that are true of nine tenths of its spend"),
        count("members", "Buyers, companies or suppliers in it"),
        share("member_share", "Its share of all that are segmented"),
        count("orders", "Its members' orders in the period"),
        money("spend", "Its members' spend in the period"),
        money("median_spend", "The median member's spend in the period"),
        number("median_orders_per_year", "The median member's pace over the period", "orders a year"),
        money("median_order_size", "The median of members' median orders; of their means, on basis total"),
        number("median_lines_per_order", "The median member's lines in an order"),
        number(
            "median_counterparties",
            "The median member's suppliers (a supplier's buyers) in a month with orders; basis monthly only",
        ).optional(),
        share(
            "spend_share", "Its share of the spend of all that are segmented, with a net credit as zero"
        ).optional(),
        money("low_spend", "The 10th percentile of members' spend").optional(),
        money("high_spend", "The 90th percentile of members' spend").optional(),
        count("low_orders", "The 10th percentile of members' orders").optional(),
        count("high_orders", "The 90th percentile of members' orders").optional(),
        money("low_order_size", "The 10th percentile of members' order sizes").optional(),
        money("high_order_size", "The 90th percentile of members' order sizes").optional(),
        text(
            "advice", "What a segment like this is usually good for, as a rule of thumb from its medians"
        ).optional(),
    ),
)

SEGMENT_MEMBERS = Table(
    "results.segment_members",
    "The segment of one buyer, company or supplier in a month.",
    key=("month", "entity", "basis", "entity_id"),
    columns=(
        MONTH,
        ENTITY,
        BASIS,
        ENTITY_ID,
        SEGMENT_ID,
        share(
            "membership", "How clearly it belongs to this segment and no other; always 1 with a crisp method"
        ),
        text("moved_from", "Last month's segment, if its trade has moved it; basis monthly only").optional(),
        money("spend", "Its spend in the period").optional(),
        flag(
            "fits_none",
            "Whether it lies over three scaled units from every centre, this one being the likeliest",
        ).optional(),
    ),
)

SEGMENT_TRANSITIONS = Table(
    "results.segment_transitions",
    "Those who went from one monthly segment last month to one this month, or stayed, entered or left."
    " The first month with segments has none.",
    key=("month", "entity", "from_segment_id", "to_segment_id"),
    columns=(
        MONTH,
        ENTITY,
        text("from_segment_id", f"Last month's segment, or '{NEW}' or '{RETURNED}'"),
        text("to_segment_id", f"This month's segment, or '{INACTIVE}' after twelve months without an order"),
        count("members", "How many; these add up to both months' segments"),
        count("moved", "Of the members, those who changed segment because their trade changed"),
        count("regrouped", "Of the members, those who changed segment only because the model was refitted"),
    ),
)

CLUSTER_VALIDITY = Table(
    "results.cluster_validity",
    "One criterion for one number of segments that was tried, when the month's model was fitted.",
    key=("month", "entity", "basis", "clusters", "criterion"),
    columns=(
        MONTH,
        ENTITY,
        BASIS,
        count("clusters", "The number of segments tried"),
        text("criterion", "The validity criterion"),
        number("value", "Its value"),
        flag("chosen", "Whether this number of segments is the one in use"),
    ),
)

SEGMENT_MODELS = Table(
    "results.segment_models",
    "The model in use in a month: when and why it was fitted, and how it scales each trait.",
    key=("month", "entity", "basis"),
    columns=(
        MONTH,
        ENTITY,
        BASIS,
        text("method", "The clustering method"),
        day("fitted_month", "The month in which it was fitted"),
        text("reason", "Why it was fitted then"),
        count("orders", "The orders in the period then"),
        share("largest_share", "The share of its largest segment then"),
        number("misfit", "Members' mean squared distance from their centres then"),
        Column("traits", Type.TEXT_LIST, "What is clustered, in the order of every other list"),
        Column("means", Type.FLOAT_LIST, "Subtracted from log(1 + trait)"),
        Column("scales", Type.FLOAT_LIST, "What the difference is divided by"),
        share(
            "variance_explained", "The share of the variance in log spend that it explained then"
        ).optional(),
    ),
)

SEGMENT_CENTRES = Table(
    "results.segment_centres",
    "One centre of the model in use in a month, and the segment it belongs to.",
    key=("month", "entity", "basis", "centre"),
    columns=(
        MONTH,
        ENTITY,
        BASIS,
        count("centre", "Its number, from 0"),
        SEGMENT_ID,
        text("name", "The segment's name"),
        Column("position", Type.FLOAT_LIST, "Where it lies, in scaled traits"),
        share("weight", "Its prior probability, for methods with covariances").optional(),
        Column("covariance", Type.FLOAT_LIST, "Its covariance matrix, row by row, if any").optional(),
        number("fuzziness", "The exponent m, for methods without covariances; 1 is crisp").optional(),
        Column("metric", Type.FLOAT_LIST, "A map's distance matrix, row by row, unless Euclidean").optional(),
        number("grid_x", "A map unit's place across the hexagonal sheet; neighbours are 1 apart").optional(),
        number("grid_y", "A map unit's place up the hexagonal sheet").optional(),
        number("u_height", "A map unit's mean distance from its neighbours: the U-matrix").optional(),
    ),
)
