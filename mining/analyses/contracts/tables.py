"""Spend on and off contract, and how far each contract has run."""

from ....schemas.step import Topic
from ....schemas.table import Table
from ....schemas.tables.columns import (
    CATEGORY,
    COMPANY_ID,
    ITEM_ID,
    LINE_NUMBER,
    MONTH,
    ORDER_ID,
    SOURCE,
    SUPPLIER_ID,
    day,
    flag,
    money,
    text,
)
from ....schemas.tables.core import CONTRACT_NAME

OFF_CONTRACT = Topic("off-contract spend")
TERMS = Topic("contracts' terms")

_SPEND = money(
    "spend", "Line amounts less credits, where the `contract` field or the contracts file can judge them"
)
_OFF = money("off_contract_spend", "The part that is on no contract")
_TERMS = (
    CONTRACT_NAME.named("contract", "The contract of the file that it falls under").optional(),
    text("bypassed_contract", "The contract that covers the same with another supplier").optional(),
    money("overpaid", "Paid above the agreed price; negative where that is refunded"),
)

CONTRACT_LINES = Table(
    "features.contract_lines",
    "One line of spend that is known to be on or off contract.",
    key=("source", "order_id", "line_number"),
    columns=(
        MONTH,
        SOURCE,
        ORDER_ID,
        LINE_NUMBER,
        flag("is_off_contract", "It is on no contract, by the `contract` field or else the contracts file"),
        *_TERMS,
    ),
)

CONTRACT_COMPLIANCE = Table(
    "results.contract_compliance",
    "One company's spend in one category and month, and how much of it is off contract.",
    key=("month", "company_id", "category"),
    columns=(MONTH, COMPANY_ID, CATEGORY, _SPEND, _OFF),
)

CONTRACT_ITEMS = Table(
    "results.contract_items",
    "One source's spend in a month on one supplier's item, under one contract or none.",
    key=(),
    columns=(
        MONTH,
        SOURCE,
        SUPPLIER_ID,
        ITEM_ID.optional(),
        *_TERMS,
        money("overpriced_spend", "The spend on the lines that were above the agreed price"),
        _SPEND,
        _OFF,
    ),
)

CONTRACT_USE = Table(
    "results.contract_use",
    "One contract of the file that is in force in the month, or still bought under.",
    key=("month", "contract"),
    columns=(
        MONTH,
        CONTRACT_NAME,
        day("start_date", "Its first day"),
        day("end_date", "Its last day").optional(),
        flag("is_renewed", "Later contracts take over all that it covers"),
        money("ceiling", "The most that may be spent under it").optional(),
        money("spend", "Spent under it in the month"),
        money("spend_12m", "Spent under it in the last twelve months"),
        money("overpaid_12m", "Paid above its agreed prices in those months, less what was refunded of that"),
        money("used", "Spent under it since counted_from"),
        day("counted_from", "Its first month that is analysed"),
    ),
)
