"""Lost suppliers: each one's order history, the signals that predict a loss, and the answer."""

from ..table import Column, Table, Type
from .columns import MONTH, SOURCE, SUPPLIER_ID, count, day, flag, money, number, share, text

ACTIVE, AT_RISK, LOST, MOVED = "active", "at_risk", "lost", "moved_off_marketplace"
SEASONAL, ONE_OFF, RETURNED, TOO_NEW = "seasonal", "one_off", "returned", "too_new"
STATUSES = (ACTIVE, AT_RISK, LOST, MOVED, SEASONAL, ONE_OFF, RETURNED, TOO_NEW)
GONE = (LOST, MOVED)

CUSTOMERS_LEFT, TAKEN_OVER = "customers_left", "taken_over"
POSSIBLY_RENAMED, SHORT_LIVED = "possibly_renamed", "short_lived"
LOSS_REASONS = (CUSTOMERS_LEFT, TAKEN_OVER, POSSIBLY_RENAMED, SHORT_LIVED)

_SOURCE = SOURCE.named("source", "The marketplace source of its latest order")
_LAST_ORDER = day("last_order_date", "Its latest marketplace order")
_ORDER_DAYS = count("order_days", "Days with a marketplace order, in all analysed months")
_SILENCE = count("silent_days", "From its latest order to the month's end, less uncovered months", "days")
_USUAL_GAP = number("usual_gap_days", "The median gap between its order days", "days")
_AT_STAKE = money(
    "spend_at_stake", "Marketplace spend in its last twelve months of trade, less later credits"
)

SUPPLIER_HISTORY = Table(
    "features.supplier_history",
    "One supplier's marketplace orders up to a month's end, summed up so that next month can add to them.",
    key=("month", "supplier_id"),
    columns=(
        MONTH,
        SUPPLIER_ID,
        _SOURCE,
        flag("is_observed", "It had an order in the month, or its source covers the month"),
        day("first_order_date", "Its first marketplace order"),
        _LAST_ORDER,
        _ORDER_DAYS,
        _SILENCE,
        _USUAL_GAP.optional(),
        Column("gap_lengths", Type.FLOAT_LIST, "Each distinct gap, shortest first", "days", nullable=True),
        Column("gap_counts", Type.FLOAT_LIST, "How often each of those gaps occurred", nullable=True),
        count("calendar_months", "The months of the year with an order, as bits: January 1, February 2, ..."),
        _AT_STAKE,
    ),
)

SIGNALS = (
    _SILENCE,
    _ORDER_DAYS,
    _USUAL_GAP,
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
        _SOURCE,
        day("first_order_in_month", "Its first order in this month, which settles earlier risks").optional(),
        *SIGNALS,
    ),
)

SUPPLIER_STATUS = Table(
    "results.supplier_status",
    "Where one supplier stands on the marketplace at a month's end, and how likely it is to fall silent.",
    key=("month", "supplier_id"),
    columns=(
        MONTH,
        SUPPLIER_ID,
        text("status", "Where it stands", *STATUSES),
        day("status_since", "The month in which it got that status"),
        text("explanation", "Why it has that status, in its own figures"),
        _AT_STAKE,
        _LAST_ORDER,
        _SILENCE,
        _USUAL_GAP.optional(),
        _ORDER_DAYS,
        share("loss_risk", "The probability of no order in the next 90 days (silence_days)").optional(),
        text("indicator_1", "What does most to make that risk higher, or lower, than average").optional(),
        text("indicator_2", "What does second most").optional(),
        text("indicator_3", "What does third most").optional(),
        text("loss_reason", "What the orders suggest about a loss", *LOSS_REASONS).optional(),
        SUPPLIER_ID.named("successor_id", "The supplier that took the trade over").optional(),
        share("successor_share", "The successor's growth, as a share of the lost order lines").optional(),
        day("last_outside_date", "A moved supplier's latest invoice outside the marketplace").optional(),
        money(
            "outside_spend", "A moved supplier's spend outside in the last 90 days (silence_days)"
        ).optional(),
    ),
)
