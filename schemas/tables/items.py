"""The features of what is bought: descriptions, enriched lines, prices and items."""

from ..table import Column, Table, Type
from .columns import (
    BUYER_ID,
    CATEGORY,
    CATEGORY_BASIS,
    CHANNEL,
    COMPANY_ID,
    CONTRACT,
    IS_ALLOCATED,
    ITEM_ID,
    LINE_NUMBER,
    MONTH,
    ORDER_DATE,
    ORDER_ID,
    SOURCE,
    SUPPLIER_ID,
    count,
    day,
    flag,
    money,
    share,
    text,
)

DESCRIPTION = text("description", "What was bought, as an order line words it")
ARTICLE = text(
    "article",
    "The standard wording that equivalent items share; if that is too short, `item:` and the item_id",
)
UNIT = text("unit", "The unit of the quantity in lower case, or '' if the line gives none")
CURRENCY = text("currency", "The currency that the orders were placed in")
QUANTITY = Column("quantity", Type.DECIMAL, "Units bought")
PRICE = Column("price", Type.DECIMAL, "The price of one unit", unit="original currency")
_SUGGESTION = text("suggestion", "The description's head word, as a name for its kind of thing").optional()
_IS_CHARGE = flag("is_charge", "It is freight, a fee or an adjustment, and not goods")

DESCRIPTIONS = Table(
    "features.descriptions",
    "One description seen up to a month, with the article that it stands for.",
    key=("month", "description"),
    columns=(
        MONTH,
        DESCRIPTION,
        text("kind", "Only an article is ever equivalent to another", "article", "vague", "charge"),
        text("wording", "The description in a standard form; articles that share it are equivalent"),
        _SUGGESTION,
    ),
)

LINES = Table(
    "features.lines",
    "One line of spend, with the category and the charge flag that every analysis goes by.",
    key=("source", "order_id", "line_number"),
    columns=(
        MONTH,
        SOURCE,
        CHANNEL,
        ORDER_ID,
        count("order_place", "Its order's place among the month's, by source and id, counting from 1"),
        LINE_NUMBER,
        ORDER_DATE,
        COMPANY_ID,
        BUYER_ID,
        SUPPLIER_ID,
        ITEM_ID.optional(),
        DESCRIPTION.optional(),
        ARTICLE.optional(),
        CATEGORY,
        CATEGORY_BASIS,
        text("buying_group", "The category or, where it has none, 'unclassified: ' and its suggestion"),
        _IS_CHARGE,
        CONTRACT,
        flag("is_off_contract", "It is on no contract; NULL where the source does not say").optional(),
        QUANTITY.named("quantity", "Units, negative for returns").optional(),
        UNIT,
        CURRENCY,
        PRICE.named(
            "price", "The price of one unit after discounts; NULL if allocated, free or without quantity"
        ).optional(),
        money("amount", "The line's value"),
        share(
            "net_share",
            "What is left of its amount once the order's discount lines are shared among its goods: 0 for those lines, "
            "and NULL where there are none",
        ).optional(),
        IS_ALLOCATED,
        flag("is_activity", "Bought, and not returned or credited"),
    ),
)

PURCHASES = Table(
    "features.purchases",
    "A month's lines with one buyer, supplier, description and price, net of their orders' discount lines.",
    key=(),
    columns=(
        MONTH,
        COMPANY_ID,
        BUYER_ID,
        SUPPLIER_ID,
        CATEGORY.named("category", "The lines' buying_group"),
        DESCRIPTION.optional(),
        ARTICLE.optional(),
        _IS_CHARGE,
        flag("is_inferred", "The category is learned or suggested"),
        UNIT,
        CURRENCY,
        PRICE.named("price", "The price of one unit; NULL if allocated, free or without quantity").optional(),
        QUANTITY.named("quantity", "Units, negative for returns").optional(),
        money("spend", "Line amounts, negative for credits"),
        flag("is_activity", "Bought, and not returned or credited"),
        day("first_day", "The day of the first of these lines"),
        day("last_day", "The day of the last"),
    ),
)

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
