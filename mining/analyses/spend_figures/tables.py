"""The figures that every spend analyst expects."""

from ....schemas.step import Topic
from ....schemas.table import Table
from ....schemas.tables.columns import (
    CATEGORY,
    COMPANY_ID,
    MONTH,
    SPEND,
    SUPPLIER_ID,
    count,
    flag,
    money,
    number,
    share,
    text,
)

_SPEND_12M = money("spend_12m", "Net spend in the last twelve months")

CLASSES = Topic("ABC classes")

SPEND_CUBE = Table(
    "results.spend_cube",
    "One company's spend with one supplier in one category. A month's rows sum to its orders that are spend.",
    key=("month", "company_id", "supplier_id", "category"),
    columns=(
        MONTH,
        COMPANY_ID,
        SUPPLIER_ID,
        CATEGORY,
        SPEND,
        money("allocated_spend", "The part of spend that was spread over unpriced lines"),
    ),
)

SUPPLIER_ABC = Table(
    "results.supplier_abc",
    "One known supplier with net spend above zero in the last twelve months.",
    key=("month", "rank"),
    columns=(
        MONTH,
        count("rank", "Its place by spend, from 1"),
        SUPPLIER_ID,
        _SPEND_12M,
        share("share", "Its share of these suppliers' spend"),
        share("cumulative_share", "The share of it and all larger ones"),
        text(
            "abc", "Up to 80%, 95% and 100% of spend, the one crossing a boundary going higher", "A", "B", "C"
        ),
        flag("is_tail", "It is among those that make up the last 20%"),
    ),
)

SUPPLIER_CONCENTRATION = Table(
    "results.supplier_concentration",
    "How twelve months' spend is spread over known suppliers, in one category or in all together.",
    key=("month", "category"),
    columns=(
        MONTH,
        text("category", "The category, or NULL for all together").optional(),
        count("suppliers", "Suppliers with net spend above zero"),
        _SPEND_12M,
        number("hhi", "The sum of their squared shares", "0 to 10,000"),
        count("tail_suppliers", "Those that make up the last 20%"),
        money("tail_spend", "Their spend"),
    ),
)
