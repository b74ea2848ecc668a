"""What each buyer should be shown next."""

from ....schemas.step import Topic
from ....schemas.table import Table
from ....schemas.tables.columns import BUYER_ID, ITEM_ID, MONTH, SUPPLIER_ID, count, money, number, text
from ....schemas.tables.items import RECENT_BUYERS

LISTS, SCORES = Topic("recommendations"), Topic("recommendation scores")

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
        text("reason", "Why it is shown: its link to the buyer's nearest item, or else its number of buyers"),
        number("score", "What the list is ranked by; not a probability"),
        ITEM_ID.named("because_item_id", "The item of the buyer's own that the reason names").optional(),
        count("shared_buyers", "Buyers who have bought both items, in any orders").optional(),
        count("buyers", "Known buyers who have ever bought the item"),
        RECENT_BUYERS,
        money("monthly_spend", "What a buyer has lately paid for it in a month of buying it").optional(),
    ),
)
