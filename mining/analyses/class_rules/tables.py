"""Readable rules that explain segments and supplier loss."""

from ....schemas.step import Topic
from ....schemas.table import Table
from ....schemas.tables.columns import ENTITY, MONTH, count, number, share, text


def topic_of(explained: str) -> Topic:
    return Topic(f"rules for {explained}")


SEGMENT, SUPPLIER_LOSS = "segment", "supplier loss"
LOST = "lost"

CLASS_RULES = Table(
    "results.class_rules",
    "One rule that tells a monthly segment's members, or lost suppliers, from the rest. Rules may overlap.",
    key=("month", "subject", "entity", "outcome", "rank"),
    columns=(
        MONTH,
        text("subject", "What is explained", SEGMENT, SUPPLIER_LOSS),
        ENTITY,
        text("outcome", f"The segment's name, or '{LOST}' for no order in the last three months"),
        count("rank", "From 1; each later rule describes some that the earlier ones missed"),
        text("rule", "Its conditions, in words; for loss, as they stood three months ago"),
        count("covered", "How many meet the conditions"),
        share("support", "Of all who were examined, those who meet the conditions and have the outcome"),
        share("confidence", "Of those who meet the conditions, those who have the outcome"),
        share("recall", "Of those who have the outcome, those who meet the conditions"),
        number("lift", "Confidence over the outcome's share of all who were examined"),
    ),
)
