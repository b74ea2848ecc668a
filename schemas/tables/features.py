"""The monthly panels, and the trade table they are built on."""

from ..table import Column, Table
from .columns import (
    ALL_SOURCES,
    BUYER_ID,
    CATEGORY,
    CHANNEL,
    COMPANY_ID,
    MONTH,
    ORDERS,
    SOURCE,
    SPEND,
    SUPPLIER_ID,
    count,
    day,
    money,
    number,
    share,
    text,
)

LINES = count("lines", "Order lines bought")

MISSING, CLOSED, UNMATCHED = "missing", "closed", "unmatched"

SOURCE_MONTHS = Table(
    "features.source_months",
    "One month of core.coverage, and whether the source's orders in it can be compared with other months'.",
    key=("month", "source"),
    columns=(
        MONTH,
        SOURCE,
        CHANNEL,
        count("orders", "Its orders, spend or not"),
        count("matched", "Those that are invoices for marketplace orders"),
        money("spend", "The total of those that are spend"),
        count("first_day", "The day of the month by which one in ten were placed; 0 without orders"),
        count("last_day", "The same for nine in ten"),
        share(
            "present",
            "How much of a usual month it has: 0 if its orders are absent or only strays, the share of the usual "
            "days if they are cut short, and otherwise 1",
        ),
        text(
            "gap",
            "Why its spend is unknown, or NULL if it is known",
            MISSING,
            CLOSED,
            UNMATCHED,
        ).optional(),
    ),
)
WITHOUT_GAP = "gap IS NULL"

TRADE = Table(
    "features.trade_monthly",
    "What one buyer bought from one supplier in one category in a month. It ties to the order totals.",
    key=("month", "source", "company_id", "buyer_id", "supplier_id", "category"),
    columns=(
        MONTH,
        SOURCE,
        CHANNEL,
        COMPANY_ID,
        BUYER_ID,
        SUPPLIER_ID,
        CATEGORY,
        LINES,
        SPEND,
        money("allocated_spend", "The part of spend that was spread over unpriced lines"),
    ),
)


def _panel(entity: str, id_column: Column, others: str) -> Table:
    return Table(
        f"features.{entity}_monthly",
        f"One {entity} in one month, quiet or not, from its first order on; per source and for all.",
        key=("month", "source", id_column.name),
        columns=(
            MONTH,
            SOURCE.named("source", f"The source, or '{ALL_SOURCES}' for every source together"),
            id_column,
            ORDERS,
            SPEND,
            LINES,
            money("typical_order", "The median order total").optional(),
            count("counterparties", f"Known {others} traded with"),
            count("categories", "Categories traded in"),
            day("first_order_date", "Its first order in the analysed months").optional(),
            day("last_order_date", "Its latest order").optional(),
            count("recency_days", "From its latest order to the month's end", "days").optional(),
            count("tenure_months", "From the month of its first order to this one", "months").optional(),
            count("orders_3m", "Orders in the last three months"),
            money("spend_3m", "Spend in the last three months"),
            count("orders_12m", "Orders in the last twelve months"),
            money("spend_12m", "Spend in the last twelve months"),
            count("lines_12m", "Lines in the last twelve months"),
            count("active_months_12m", "Months with an order, of the last twelve"),
            money("typical_order_12m", "The median order total of the last twelve months").optional(),
            count("counterparties_12m", f"Known {others} in the last twelve months"),
            count("categories_12m", "Categories in the last twelve months"),
            share("top_counterparty_share", f"The largest of its {others}, in twelve months").optional(),
            number("hhi", f"Concentration of twelve months' spend on {others}", "0 to 10,000").optional(),
            count("orders_total", "Orders in all analysed months"),
            money("spend_total", "Spend in all analysed months"),
            count("lines_total", "Lines in all analysed months"),
            count("active_months_total", "Analysed months with an order"),
            money(
                "spend_change",
                "Spend less last month's, in sources covering both. An empty month counts as zero, unless it is "
                "a gap in features.source_months: then its source is left out, in it and in the month after",
            ).optional(),
            money("spend_change_yoy", "The same against a year ago").optional(),
        ),
    )


LEARNED_CATEGORIES = Table(
    "features.learned_categories",
    "The category learned for a supplier and description that had lines without one in a month.",
    key=(),
    columns=(
        MONTH,
        SUPPLIER_ID,
        text("description", "What was bought, as the lines word it").optional(),
        CATEGORY.named("category", "The category of the lines that are most like them"),
        share("confidence", "How far those lines agree on it"),
    ),
)

BUYER_MONTHLY = _panel("buyer", BUYER_ID, "suppliers")
COMPANY_MONTHLY = _panel("company", COMPANY_ID, "suppliers")
SUPPLIER_MONTHLY = _panel("supplier", SUPPLIER_ID, "buyers")
PANELS = {"buyer": BUYER_MONTHLY, "company": COMPANY_MONTHLY, "supplier": SUPPLIER_MONTHLY}
