"""The one list to read each month."""

from ..table import Table
from .columns import COMPANY_ID, MONTH, SUPPLIER_ID, count, day, money, text

FINDINGS = Table(
    "results.findings",
    "One thing worth knowing this month, from any analysis.",
    key=("month", "rank"),
    columns=(
        MONTH,
        count("rank", "Its place by amount, from 1"),
        text("finding", "What was found, in a sentence"),
        money("amount", "The money involved, as the sentence describes it").optional(),
        text("kind", "What sort of finding it is"),
        text("status", "Whether it was on last month's list", "new", "continuing"),
        day("since_month", "The month from which it has been on the list without a break"),
        text("finding_id", "The same in every month; list it under `dismissed` to drop the finding"),
        COMPANY_ID.optional(),
        SUPPLIER_ID.optional(),
        text("details", "The table that holds the figures behind it"),
    ),
)
