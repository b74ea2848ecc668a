"""The one list to read each month."""

from ..table import Table
from .columns import COMPANY_ID, MONTH, ORDER_ID, SOURCE, SUPPLIER_ID, count, day, money, text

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
        text("finding_id", "The same for as long as it lasts; list it under `dismissed` to drop the finding"),
        COMPANY_ID.optional(),
        SUPPLIER_ID.optional(),
        text("details", "The table that holds the figures behind it"),
        day("first_month", "The month in which the period that it is about begins"),
        text("template", "The sentence before its figures and names are filled in"),
        text("figures", "Its figures, as JSON"),
    ),
)

FINDING_ORDERS = Table(
    "results.finding_orders",
    "One order or line behind a finding. It is a view: filter it by month.",
    key=(),
    columns=(
        MONTH,
        text("finding_id", "The finding"),
        SOURCE,
        ORDER_ID,
        count("line_number", "The line; NULL for a whole order").optional(),
        text("role", "Whether the finding is about it, or compares with it", "subject", "comparison"),
    ),
)
