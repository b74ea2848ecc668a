"""Orders worth a second look."""

from ....schemas.step import Topic
from ....schemas.table import Column, Table, Type
from ....schemas.tables.columns import (
    BUYER_ID,
    COMPANY_ID,
    MONTH,
    ORDER_DATE,
    ORDER_ID,
    SOURCE,
    SUPPLIER_ID,
    count,
    day,
    flag,
    money,
    text,
)

DUPLICATES, SPLITS = Topic("duplicates"), Topic("split orders")
GRADES = STRONG, MEDIUM, WEAK, DOUBLED, HABIT = "strong", "medium", "weak", "doubled day", "habit"

LIKELY_DUPLICATES = Table(
    "results.likely_duplicates",
    "One order that repeats a recent one's company, supplier and amount. It is flagged, and still counted.",
    key=("month", "source", "order_id"),
    columns=(
        MONTH,
        SOURCE,
        ORDER_ID,
        ORDER_DATE,
        COMPANY_ID,
        BUYER_ID,
        SUPPLIER_ID,
        money("total", "Its total; in their original currency, the two are equal"),
        SOURCE.named("earlier_source", "The source of the order that it repeats"),
        ORDER_ID.named("earlier_order_id", "That order"),
        ORDER_DATE.named("earlier_order_date", "Its day"),
        BUYER_ID.named("earlier_buyer_id", "Its buyer"),
        flag(
            "is_same_reference",
            "They have one order id, or dimension named invoice or reference, ignoring case, punctuation, "
            "leading zeros and an INV prefix; NULL if that is not known",
        ).optional(),
        flag("is_same_buyer", "One buyer placed both; NULL if either names none").optional(),
        flag("is_overlap", "It has no id, and an earlier file holds an equal row"),
        count("like_orders", "The supplier's orders of this amount in twelve months, from any company"),
        text("grade", "The evidence that the two are one purchase", *GRADES),
    ),
)

SPLIT_ORDERS = Table(
    "results.split_orders",
    "A company's orders by one buyer to one supplier within days, each under the approval limit, together over it.",
    key=("month", "source", "company_id", "buyer_id", "supplier_id", "last_order_date"),
    columns=(
        MONTH,
        SOURCE,
        COMPANY_ID,
        BUYER_ID,
        SUPPLIER_ID,
        day("first_order_date", "The day of the first"),
        day("last_order_date", "The day of the last"),
        Column("order_ids", Type.TEXT_LIST, "The orders"),
        money("total", "Their total"),
    ),
)
