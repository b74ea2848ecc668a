"""Orders, and who placed and took them: one currency, ids resolved, each purchase counted once."""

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

LOAD_ID = count("load_id", "The delivery that the row came from; see meta.loads")
ROW_NUMBER = count("row_number", "The row of that file, counting from 1")
LINEAGE = (LOAD_ID.name, ROW_NUMBER.name)
"""Left out of hashes: the same order from another file makes nothing stale."""

MATCHED = "matched invoice"
"""The not_spend_reason of an invoice for a marketplace order."""

_ORDER = (SOURCE, CHANNEL, ORDER_ID, ORDER_DATE, MONTH, BUYER_ID, COMPANY_ID, SUPPLIER_ID)
_IS_SPEND = flag("is_spend", "Counts as spend; an order that does not has a not_spend_reason")
_DIMENSIONS = text("dimensions", "The user's dimensions, as JSON: dimensions->>'cost_centre'").optional()
_QUANTITY = Column(
    "quantity", Type.DECIMAL, "Units bought, with the sign that the export gives", nullable=True
)
_FIRST_MONTH = day("first_month", "The month of its first order")

ORDERS = Table(
    "core.orders",
    "One order, invoice, credit note or payment, as last delivered.",
    key=("source", "order_id"),
    columns=(
        *_ORDER,
        money("total", "The order's total, negative for a credit"),
        money("remainder", "The part of the total that no line accounts for"),
        count("lines", "Its rows in core.order_lines"),
        _IS_SPEND,
        text(
            "not_spend_reason",
            "Why it is not spend: cancelled, void, declined, draft, card hold, balance, card repayment, top-up, "
            f"{MATCHED}, or the user's own reason",
        ).optional(),
        flag(
            "is_activity",
            "Counts as an order placed: it is spend, and neither a credit nor returns of no value",
        ),
        flag("is_cancelled", "Its not_spend_reason is 'cancelled'"),
        flag("is_overlap", "It has no id, and an earlier file holds an equal row; both are kept"),
        text("matched_source", "The source of the marketplace order that this is the invoice of").optional(),
        text("matched_order_id", "That order, which counts in its place").optional(),
        text("status", "The status in the export").optional(),
        text("original_currency", "The currency in the export"),
        Column("original_total", Type.DECIMAL, "The total in the export", unit="original currency"),
        text("source_buyer", "The buyer's id in the export, or else its name").optional(),
        text("source_company", "The company's id in the export, or else its name").optional(),
        text("source_supplier", "The supplier's id in the export, or else its name").optional(),
        CONTRACT,
        _DIMENSIONS,
        LOAD_ID,
        ROW_NUMBER,
    ),
)

ORDER_LINES = Table(
    "core.order_lines",
    "One line of an order. An export without lines gives each order one.",
    key=("source", "order_id", "line_number"),
    columns=(
        *_ORDER,
        LINE_NUMBER,
        ITEM_ID.named("item_id", "One supplier's item; NULL for a write-off").optional(),
        text("item_number", "The supplier's number for the item").optional(),
        text("description", "What was bought").optional(),
        CATEGORY,
        text(
            "category_basis", "Whether the export or the categories file gives the category", "given", "rule"
        ).optional(),
        _QUANTITY,
        text("unit", "The unit of the quantity").optional(),
        money("unit_price", "The price of one unit").optional(),
        money("amount", "The line's value"),
        IS_ALLOCATED,
        _IS_SPEND,
        flag("is_activity", "Counts as something bought: its order is activity, and it is not a return"),
        CONTRACT,
        flag(
            "is_off_contract", "It is on no contract; NULL where the source does not map `contract`"
        ).optional(),
        _DIMENSIONS,
        LOAD_ID,
        ROW_NUMBER,
    ),
)


def _entities(name: str, entity: str, id_column: Column, *more: Column) -> Table:
    return Table(
        name,
        f"One {entity}, across its spellings and systems.",
        key=(id_column.name,),
        columns=(
            id_column,
            text("name", "Its name, or its id where the source gives none"),
            _FIRST_MONTH,
            Column("former_ids", Type.TEXT_LIST, "The ids that have been merged into it", nullable=True),
            *more,
        ),
        partition=_FIRST_MONTH.name,
    )


BUYERS = _entities("core.buyers", "buyer", BUYER_ID)
COMPANIES = _entities("core.companies", "company", COMPANY_ID)
SUPPLIERS = _entities(
    "core.suppliers",
    "supplier",
    SUPPLIER_ID,
    text("supplier_group", "Its parent, as the aliases file gives it").optional(),
)
ENTITY_TABLES = {"buyer": BUYERS, "company": COMPANIES, "supplier": SUPPLIERS}

ITEMS = Table(
    "core.items",
    "One supplier's item, known by its number or else its description.",
    key=("item_id",),
    columns=(
        ITEM_ID,
        SUPPLIER_ID,
        text("item_number", "The supplier's number for it").optional(),
        text(
            "description", "Its commonest description in its first month, if possible from a paid line"
        ).optional(),
        text("name", "Its description, or else its number"),
        _FIRST_MONTH,
    ),
    partition=_FIRST_MONTH.name,
)

COVERAGE = Table(
    "core.coverage",
    "One month that a source covers in full. A month that is not listed is unknown, not zero.",
    key=("month", "source"),
    columns=(MONTH, SOURCE, CHANNEL),
)

CONTRACT_NAME = text("contract", "The contract, as the contracts file names it")

CONTRACTS = Table(
    "core.contracts",
    "One contract of the contracts file.",
    key=("contract",),
    columns=(
        CONTRACT_NAME,
        day("start_date", "Its first day"),
        day("end_date", "Its last day").optional(),
        money("ceiling", "The most that may be spent under it").optional(),
        flag("is_renewed", "Later contracts take over all that it covers"),
        day("first_month", "The month of its first day"),
    ),
    partition="first_month",
)

CONTRACT_TERMS = Table(
    "core.contract_terms",
    "Something that a contract covers: the lines with this supplier, category, item and description. NULL is any.",
    key=(),
    columns=(
        CONTRACT_NAME,
        SUPPLIER_ID.optional(),
        text("category", "A category that the file names, or one beneath it").optional(),
        ITEM_ID.optional(),
        text("description", "The description, as order lines spell it").optional(),
        flag(
            "is_reserved",
            "It covers no line, but says that buying these goods elsewhere bypasses the contract",
        ),
        Column("agreed_price", Type.DECIMAL, "The price of one unit", unit="its currency", nullable=True),
        text("agreed_currency", "The currency of that price"),
        text("agreed_unit", "The unit that the price is for, in lower case").optional(),
        day("first_month", "The first month in which the contract has begun and orders have what it names"),
    ),
    partition="first_month",
)

TABLES = (ORDERS, ORDER_LINES, BUYERS, COMPANIES, SUPPLIERS, ITEMS, COVERAGE, CONTRACTS, CONTRACT_TERMS)
"""Those that are stored by month, which steps can read."""

_PARENT = text("parent", "The category's parent, as the categories file gives it").optional()
_TOP_CATEGORY = text("top_category", "The category's topmost parent, or itself if it has none")

CATEGORIES = Table(
    "core.categories",
    "One category that a line or the categories file has.",
    key=("category",),
    columns=(
        text("category", "Its name"),
        _PARENT,
        _TOP_CATEGORY,
        Column("path", Type.TEXT_LIST, "The categories from the topmost down to this one"),
    ),
)

SPEND_LINES = Table(
    "core.spend",
    "One line of spend, or the part of an order's total that no line accounts for. "
    "A view that ties to core.orders, and ends in a text column for each of the user's dimensions.",
    key=(),
    columns=(
        SOURCE,
        CHANNEL,
        ORDER_ID,
        count(
            "line_number", "Its place in the order; NULL for the part that no line accounts for"
        ).optional(),
        ORDER_DATE,
        MONTH,
        count("fiscal_year", "The calendar year in which its fiscal year ends; see fiscal_year_start"),
        count("fiscal_quarter", "The quarter of the fiscal year, from 1 to 4"),
        COMPANY_ID,
        text("company_name", "The company's name"),
        BUYER_ID,
        text("buyer_name", "The buyer's name"),
        SUPPLIER_ID,
        text("supplier_name", "The supplier's name"),
        text("supplier_group", "The supplier's parent, as the aliases file gives it").optional(),
        ITEM_ID.optional(),
        text("item_name", "The item's name").optional(),
        text("description", "What was bought").optional(),
        _QUANTITY,
        CONTRACT,
        text("category", "The category of what was bought").optional(),
        _PARENT.named("category_parent", _PARENT.meaning),
        _TOP_CATEGORY.optional(),
        CATEGORY_BASIS,
        share(
            "category_confidence", "How sure a learned category is: a margin, not a probability"
        ).optional(),
        money("amount", "The spend, negative for a credit"),
    ),
)
