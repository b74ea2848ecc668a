"""What changed this month."""

from ....schemas.step import Topic
from ....schemas.table import Column, Table, Type
from ....schemas.tables.columns import ENTITY, ENTITY_ID, MONTH, ORDERS, SOURCE, SPEND, count, flag, money

MOVES = Topic("movers")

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
        money("spend_change", "Spend less last month's, in sources covering both").optional(),
        money("spend_change_yoy", "Spend less that of a year ago, in sources covering both").optional(),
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
        money("usual_spend", "Its mean over up to six earlier months, scaled by how busy its peers are"),
        money("change", "Spend less the usual"),
        Column("orders", Type.INTEGER, "Its orders this month"),
        count("active_months", "How many of the twelve months before it ordered in"),
        flag("is_unusual", "Well beyond each of those months, of which there are at least three"),
    ),
)
