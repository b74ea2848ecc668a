"""Columns that several tables share, so that one quantity has one name and one meaning."""

from ..table import Column, Type

UNKNOWN = "(unknown)"
"""The id and name of a buyer, company or supplier that an order leaves out."""
UNCLASSIFIED = "unclassified"
ALL_SOURCES = "all"
ENTITIES = ("buyer", "company", "supplier")


def text(name: str, meaning: str, *values: str) -> Column:
    return Column(name, Type.TEXT, meaning, values=values)


def money(name: str, meaning: str) -> Column:
    return Column(name, Type.DECIMAL, meaning, unit="project currency")


def count(name: str, meaning: str, unit: str = "") -> Column:
    return Column(name, Type.INTEGER, meaning, unit=unit, minimum=0)


def share(name: str, meaning: str) -> Column:
    return Column(name, Type.FLOAT, meaning, unit="0 to 1", minimum=0, maximum=1)


def number(name: str, meaning: str, unit: str = "") -> Column:
    return Column(name, Type.FLOAT, meaning, unit=unit)


def flag(name: str, meaning: str) -> Column:
    return Column(name, Type.BOOLEAN, meaning)


def day(name: str, meaning: str) -> Column:
    return Column(name, Type.DATE, meaning)


MONTH = day("month", "The month, as its first day")
SOURCE = text("source", "The system the orders came from, as named in spendtide.toml")
CHANNEL = text("channel", "Whether the source is the marketplace itself", "marketplace", "outside")
ORDER_ID = text("order_id", "The order, unique within its source")
ORDER_DATE = day("order_date", "The day of the order")
BUYER_ID = Column("buyer_id", Type.TEXT, "The person who orders", refers_to="core.buyers")
COMPANY_ID = Column("company_id", Type.TEXT, "The organisation that buys", refers_to="core.companies")
SUPPLIER_ID = Column("supplier_id", Type.TEXT, "The organisation that sells", refers_to="core.suppliers")
ITEM_ID = Column("item_id", Type.TEXT, "One supplier's item", refers_to="core.items")
CATEGORY = text("category", f"The category of what is bought, or '{UNCLASSIFIED}'")
CATEGORY_BASIS = text(
    "category_basis", "Where the category comes from", "given", "rule", "learned", UNCLASSIFIED
)
LINE_NUMBER = count("line_number", "Its place in the order, counting from 1")
CONTRACT = text("contract", "The contract's number or flag, as exported").optional()
IS_ALLOCATED = flag(
    "is_allocated", "The line had no price, so its amount is an equal share of the order's rest"
)
ENTITY = text("entity", "The kind of entity", *ENTITIES)
ENTITY_ID = text("entity_id", "The id of the buyer, company or supplier")
ORDERS = count("orders", "Orders, leaving out credits, cancellations and matched invoices")
SPEND = money("spend", "Order totals less credits")
STEP = text("step", "The step that wrote the row")
