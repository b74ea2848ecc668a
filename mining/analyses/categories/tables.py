"""What categories are learned from, and what is left without one."""

from ....schemas.step import Topic
from ....schemas.table import Table
from ....schemas.tables.columns import CATEGORY, MONTH, SUPPLIER_ID, count, money, text
from ....schemas.tables.items import DESCRIPTION

LEARNING = Topic("learned categories")
MODEL = "categories"
MOST_LISTED = 200

CATEGORY_EXAMPLES = Table(
    "features.category_examples",
    "A month's lines with one supplier, description and category, given in the export or by a rule.",
    key=(),
    columns=(
        MONTH,
        SUPPLIER_ID.named(
            "supplier_id", "The supplier; NULL if unknown, or if a rule gave the category"
        ).optional(),
        DESCRIPTION.optional(),
        CATEGORY,
        count("lines", "How many there were"),
    ),
)

UNCLASSIFIED_SPEND = Table(
    "results.unclassified_spend",
    f"One of the {MOST_LISTED} suppliers and descriptions with most of a month's spend that has no category.",
    key=(),
    columns=(
        MONTH,
        SUPPLIER_ID,
        DESCRIPTION.optional(),
        count("lines", "Its order lines"),
        money("spend", "Their amounts, less credits"),
        text(
            "suggestion",
            "The likeliest category, or else the description's head word; no analysis goes by it",
        ).optional(),
    ),
)
