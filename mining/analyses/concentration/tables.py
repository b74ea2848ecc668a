"""Whose trade runs through a few buyers."""

from ....schemas.step import Topic
from ....schemas.table import Table
from ....schemas.tables.columns import (
    BUYER_ID,
    COMPANY_ID,
    MONTH,
    count,
    day,
    flag,
    money,
    number,
    share,
    text,
)

CHANNELLING = Topic("channelled trade")
# The reasons why a company cannot be judged.
NO_REFERENCE = "no earlier quarter has enough buyers and orders to compare with"
TOO_FEW_ORDERS = "too few orders to tell"
UNNAMED = "too many of its orders name no buyer"

BUYER_CONCENTRATION = Table(
    "results.buyer_concentration",
    "One company's marketplace orders of the last three months, beside its most evenly shared earlier quarter.",
    key=("month", "company_id"),
    columns=(
        MONTH,
        COMPANY_ID,
        count(
            "known_buyers", "Buyers who have ordered for it in two years, and not moved to another company"
        ),
        count("active_buyers", "Buyers who ordered for it in the last three months"),
        count("orders_3m", "Its orders in those months, with a named buyer or without"),
        money("spend_3m", "The total of those orders"),
        share("top_buyer_share", "The share of those orders that its top buyer placed").optional(),
        count("top_buyers", "How many count as its top few: two, or 15% of a larger company's buyers"),
        share("top_share", "The share that the top few placed").optional(),
        day("reference_month", "The last month of the earlier quarter").optional(),
        share("top_share_before", "The share that the top few of that quarter placed").optional(),
        number(
            "volume_ratio", "Its orders a month, over those of that quarter or, if more, of its median one"
        ).optional(),
        count(
            "dormant_buyers",
            "Buyers of that quarter who are under a fourth of their pace then, and have not moved to another company",
        ),
        flag("channelled", "Ordering has moved to a few, colleagues have gone quiet, and volume has held"),
        text("reason", "Why it is or is not channelled"),
    ),
)

COMPANY_BUYERS = Table(
    "results.top_and_dormant_buyers",
    "One of a company's top few buyers, or one who has gone quiet.",
    key=("month", "company_id", "buyer_id"),
    columns=(
        MONTH,
        COMPANY_ID,
        BUYER_ID,
        text("role", "Which of the two", "top", "dormant"),
        count("orders_3m", "Its marketplace orders for the company in the last three months"),
        count("orders_before", "Its orders in the company's earlier quarter"),
        day("last_order_date", "Its latest order for the company"),
    ),
)
