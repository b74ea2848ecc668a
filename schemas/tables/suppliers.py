"""Each supplier's order history, and the signals that predict its loss."""

from ..table import Column, Table, Type
from .columns import (
    MONTH,
    SOURCE,
    SUPPLIER_ID,
    count,
    day,
    flag,
    money,
    number,
    share,
)

LATEST_SOURCE = SOURCE.named("source", "The marketplace source of its latest order")
LAST_ORDER = day("last_order_date", "Its latest marketplace order")
ORDER_DAYS = count("order_days", "Days with a marketplace order, in all analysed months")
SILENCE = count("silent_days", "From its latest order to the month's end, less uncovered months", "days")
USUAL_GAP = number("usual_gap_days", "The median gap between its order days", "days")
AT_STAKE = money("spend_at_stake", "Marketplace spend in its last twelve months of trade, less later credits")

SUPPLIER_HISTORY = Table(
    "features.supplier_history",
    "One supplier's marketplace orders up to a month's end, summed up so that next month can add to them.",
    key=("month", "supplier_id"),
    columns=(
        MONTH,
        SUPPLIER_ID,
        LATEST_SOURCE,
        flag("is_observed", "It had an order in the month, or its source covers the month"),
        day("first_order_date", "Its first marketplace order"),
        LAST_ORDER,
        ORDER_DAYS,
        SILENCE,
        USUAL_GAP.optional(),
        Column("gap_lengths", Type.FLOAT_LIST, "Each distinct gap, shortest first", "days", nullable=True),
        Column("gap_counts", Type.FLOAT_LIST, "How often each of those gaps occurred", nullable=True),
        count("calendar_months", "The months of the year with an order, as bits: January 1, February 2, ..."),
        AT_STAKE,
    ),
)

SIGNALS = (
    SILENCE,
    ORDER_DAYS,
    USUAL_GAP,
    number("gaps_overdue", "Its silence, in usual gaps"),
    count("longest_gap_days", "Its longest gap between order days", "days"),
    count("tenure_days", "From its first order to the month's end", "days"),
    count("order_days_3m", "Days with an order in the last three months"),
    count("order_days_12m", "Days with an order in the last twelve months"),
    count("active_months_6m", "Months with an order, of the last six"),
    count("active_months_12m", "Months with an order, of the last twelve"),
    count("order_days_last_season", "Days with an order in the coming three months, a year ago"),
    count("buyers_12m", "Known buyers in the last twelve months"),
    count("companies_12m", "Known companies in the last twelve months"),
    count("active_buyers", "Those of its buyers who ordered from anyone in this month"),
    number("live_demand", "Its order months, weighted by how recent they are and how active the buyer is"),
    share(
        "buyer_loyalty", "How often its buyers' other purchases were repeated within three months"
    ).optional(),
    share("category_loyalty", "The same for other suppliers in its main category").optional(),
    number("typical_order", "Its median order in the last twelve months", "project currency"),
)

SUPPLIER_SIGNALS = Table(
    "features.supplier_signals",
    "What the risk model knows at a month's end of one supplier with enough orders and a recent one.",
    key=("month", "supplier_id"),
    columns=(
        MONTH,
        SUPPLIER_ID,
        LATEST_SOURCE,
        day("first_order_in_month", "Its first order in this month, which settles earlier risks").optional(),
        *SIGNALS,
    ),
)
