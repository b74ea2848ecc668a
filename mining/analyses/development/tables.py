"""What changed, this month and against last year, and whom the buying depends on."""

from ....schemas.step import Topic
from ....schemas.table import Column, Table, Type
from ....schemas.tables.columns import (
    CATEGORY,
    COMPANY_ID,
    ENTITY,
    ENTITY_ID,
    MONTH,
    ORDERS,
    SOURCE,
    SPEND,
    SUPPLIER_ID,
    count,
    day,
    flag,
    money,
    number,
    share,
    text,
)
from ....schemas.tables.items import ARTICLE, DESCRIPTION, QUANTITY, UNIT

MOVES, GROWTH = Topic("movers"), Topic("growth")

YEAR, USUAL, NEW = "year", "usual", "new"
PRICE, UNITS, OTHER_ITEMS = "price", "quantity", "other items"
ORDER_COUNT, ORDER_SIZE = "number of orders", "size of orders"

MONTHLY_CHANGES = Table(
    "results.monthly_changes",
    "The buyers, companies or suppliers of one source in a month, taken together.",
    key=("month", "source", "entity"),
    columns=(
        MONTH,
        SOURCE.named("source", "The source, or 'all' for every source together"),
        ENTITY,
        ORDERS,
        SPEND,
        money(
            "spend_change",
            "Spend less last month's, in sources covering both without a gap. Unlike the report's headline, it "
            "takes a sparse source's empty month as zero, and counts no trade that has moved between sources",
        ).optional(),
        money("spend_change_yoy", "The same against a year ago").optional(),
        count("active", "Those with an order this month"),
        count("new", "Those with their first order; NULL in a month in which a source starts").optional(),
    ),
)

MOVERS = Table(
    "results.movers",
    "One of the month's twenty largest rises or falls in spend, among buyers, companies or suppliers.",
    key=("month", "entity", "rank"),
    columns=(
        MONTH,
        ENTITY,
        count("rank", "Its place by the size of the change, from 1"),
        ENTITY_ID,
        SPEND.named("spend", "Its spend this month, in sources that have earlier months"),
        day("usual_from", "The first of up to six earlier months that its main sources cover").optional(),
        money("mean_spend", "Its mean over those months"),
        money(
            "usual_spend",
            "That mean, times the season: the median of its regular peers' orders against their "
            "usual, if there are ten of them, and as far as its own orders follow",
        ),
        money("change", "Spend less the usual"),
        money("lowest_spend", "Its lowest of the twelve months before, added up over sources").optional(),
        Column("orders", Type.INTEGER, "Its orders this month"),
        count("active_months", "How many of the twelve months before it ordered in"),
        flag(
            "is_unusual",
            "It is 1.5 times above or below each of those months, of which there are at least three",
        ),
    ),
)

VOLUMES = Table(
    "features.volumes",
    "What one company bought of one article from one supplier in a month, after discount lines. "
    "It ties to the order totals.",
    key=(),
    columns=(
        MONTH,
        SOURCE,
        COMPANY_ID,
        SUPPLIER_ID,
        CATEGORY,
        ARTICLE.optional(),
        DESCRIPTION.named("description", "One of the article's descriptions").optional(),
        UNIT.optional(),
        QUANTITY.named("quantity", "Units less returns; NULL for what has no article or no price").optional(),
        SPEND,
        count("orders", "Orders placed, which are counted on a row without a unit"),
    ),
)

CURRENCY_TOTALS = Table(
    "features.currency_totals",
    "One company's orders with one supplier in a month and a currency, if that is foreign or some are credits.",
    key=("month", "source", "company_id", "supplier_id", "currency"),
    columns=(
        MONTH,
        SOURCE,
        COMPANY_ID,
        SUPPLIER_ID,
        text("currency", "The orders' own"),
        SPEND,
        number("original", "The same in that currency; NULL in the project's").optional(),
        money("credits", "The total of those below zero"),
    ),
)

_CHANGE = (
    MONTH,
    text(
        "comparison",
        "Up to twelve months against a year before, an unusual month against the usual, or a large new supplier",
        YEAR,
        USUAL,
        NEW,
    ),
    text("entity", "The kind of entity", "company", "supplier"),
    ENTITY_ID.named("entity_id", "The id of the company or supplier"),
)
CHANGE_KEY = ("comparison", "entity", "entity_id")

SPEND_CHANGES = Table(
    "results.spend_changes",
    "One of the twenty largest changes each way in companies' or suppliers' spend, between two periods.",
    key=("month", *CHANGE_KEY),
    columns=(
        *_CHANGE,
        day("first_month", "The first month of the period, which ends with this one"),
        day("earlier_first", "The first month of the earlier period").optional(),
        Column("sources", Type.TEXT_LIST, "The sources that are compared"),
        flag(
            "has_all_sources", "No source with orders in either period, or covering part of one, is left out"
        ),
        Column(
            "left_out",
            Type.TEXT_LIST,
            "Each gap in those sources and, against a year before, its other year's month, such as 'cards 2024-03'",
        ),
        SPEND.named("spend", "Its spend in the period"),
        money("earlier_spend", "Its spend in the same months a year before, or its usual spend"),
        money("mean_spend", "Against the usual, its mean month without the season").optional(),
        money("change", "Spend less the earlier"),
        money("rate_effect", "The part of the change that exchange rates make").optional(),
        money("credits", "The total of the period's orders below zero").optional(),
        ORDERS,
        number("earlier_orders", "The orders behind earlier_spend"),
        count("months_up", "Months above the same month a year before").optional(),
        count("months_down", "Months below it").optional(),
        share("chance", "Of so many months going its way by luck: a one-sided sign test").optional(),
        day(
            "silent_after", "Its last month with spend, if it has none in this one and no source is missing"
        ).optional(),
        flag("is_notable", "The change is large and clear enough to be a finding"),
        text("counterpart_id", "Who had the trade before it or took it over, as after a rename").optional(),
    ),
)

CHANGE_PARTS = Table(
    "results.change_parts",
    "One part of a change in results.spend_changes. The parts of each breakdown add up to the change.",
    key=("month", *CHANGE_KEY, "breakdown", "rank"),
    columns=(
        *_CHANGE,
        text(
            "breakdown",
            "What the change is divided by. 'how' is price (at today's quantity, exchange rates included) and "
            "quantity if over half of the spend has an article and a unit price, else number and size of orders. "
            "One of",
            "who",
            "category",
            "item",
            "how",
        ),
        count("rank", "Its place by size, from 1; the rest comes last"),
        text(
            "part",
            "A supplier's company or a company's supplier, by id; a category; a description; or one of "
            f"{PRICE}, {UNITS}, {OTHER_ITEMS}, {ORDER_COUNT} and {ORDER_SIZE}. NULL is the rest, after the top five",
        ).optional(),
        money("change", "Its part of the change"),
    ),
)

DEPENDENCE = Table(
    "results.supplier_dependence",
    "One supplier that has much of all spend, or most of a large company's or category's, in up to twelve months.",
    key=("month", "supplier_id", "scope", "within"),
    columns=(
        MONTH,
        SUPPLIER_ID,
        text("scope", "What it has a share of", "all", "company", "category"),
        text("within", "The company's id, the category, or 'all'"),
        day("first_month", "The first month of the period"),
        SPEND.named("spend", "Spend with the supplier there"),
        money("scope_spend", "Spend there with all suppliers whose total is positive"),
        share("share", "The one over the other"),
        count("active_months", "Months with spend with it there"),
        SUPPLIER_ID.named("second_supplier_id", "The largest other named supplier there").optional(),
        money("second_spend", "Spend with that one").optional(),
    ),
)
