"""What each buyer should be shown next, and the item history that it is worked out from."""

from ..table import Table
from .columns import BUYER_ID, ITEM_ID, MONTH, SUPPLIER_ID, count, flag, money, number, text

RECENT_DAYS = 30
RECENT_BUYERS = count(
    "recent_buyers", f"Known buyers of the item in the {RECENT_DAYS} days to the month's end"
)

FIRST_PURCHASES = Table(
    "features.first_purchases",
    "One known buyer and one item, in the month in which the buyer first bought it.",
    key=("month", "buyer_id", "item_id"),
    columns=(MONTH, BUYER_ID, ITEM_ID),
)

ITEM_MONTHLY = Table(
    "features.item_monthly",
    f"One item that was bought in a month, or in the {RECENT_DAYS} days to its end.",
    key=("month", "item_id"),
    columns=(
        MONTH,
        ITEM_ID,
        count("lines", "Its order lines in the month, returns left out"),
        flag("on_marketplace", "One of those lines is on a marketplace order"),
        count("buyers", "Its known buyers in the month"),
        money("buyers_spend", "What they paid for it, before returns; allocated where lines have no price"),
        RECENT_BUYERS,
    ),
)

RECOMMENDATIONS = Table(
    "results.recommendations",
    "One item to show a buyer who has never bought it.",
    key=("month", "buyer_id", "rank"),
    columns=(
        MONTH,
        BUYER_ID,
        count("rank", "Its place in the buyer's list, best first, counting from 1"),
        ITEM_ID,
        SUPPLIER_ID,
        text("reason", "Why it is shown, in words"),
        number("score", "What the list is ranked by; not a probability"),
        ITEM_ID.named("because_item_id", "The item of the buyer's own that the reason names").optional(),
        count("shared_buyers", "Buyers who have bought both items, in any orders").optional(),
        count("buyers", "Known buyers who have ever bought the item"),
        RECENT_BUYERS,
        money("monthly_spend", "What a buyer has lately paid for it in a month of buying it").optional(),
    ),
)
