"""What is bought outside the marketplace."""

from ....schemas.step import Topic
from ....schemas.table import Table
from ....schemas.tables.columns import (
    BUYER_ID,
    COMPANY_ID,
    MONTH,
    ORDER_DATE,
    ORDER_ID,
    ORDERS,
    SOURCE,
    SPEND,
    SUPPLIER_ID,
    day,
    text,
)

OUTSIDE = Topic("off-marketplace trade")

UNMATCHABLE = "no company or supplier to match on"
NEVER_THERE = "supplier never on the marketplace"
LEFT = "supplier left the marketplace"
NOT_USED = "company does not use the marketplace"
ORDERS_MISSING = "marketplace orders missing"
ITEMS_UNKNOWN = "supplier on the marketplace, items unknown"
NOT_SOLD = "item not sold on the marketplace"
BYPASSED = "available on the marketplace but bypassed"

_REASON = text(
    "reason",
    "The first that the evidence fits, which is not proof",
    *(UNMATCHABLE, NEVER_THERE, LEFT, NOT_USED, ORDERS_MISSING, ITEMS_UNKNOWN, NOT_SOLD, BYPASSED),
)

OFF_MARKETPLACE = Table(
    "results.off_marketplace",
    "What one company bought from one supplier, for one reason, with no marketplace order behind it.",
    key=("month", "company_id", "supplier_id", "reason"),
    columns=(MONTH, COMPANY_ID, SUPPLIER_ID, ORDERS, SPEND, _REASON),
)

OFF_MARKETPLACE_ORDERS = Table(
    "results.off_marketplace_orders",
    "One order in an outside system with no marketplace order behind it.",
    key=("month", "source", "order_id"),
    columns=(
        *(MONTH, SOURCE, ORDER_ID, ORDER_DATE, COMPANY_ID, BUYER_ID, SUPPLIER_ID, SPEND, _REASON),
        day("invoice_month", "For a credit, the month of the invoice that it undoes, if found").optional(),
    ),
)
