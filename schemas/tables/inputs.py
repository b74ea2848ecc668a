"""The rows of an export once its cells are parsed: what the reader hands to the warehouse."""

from collections.abc import Collection

from ..table import Column, Table, Type
from .columns import day, text
from .core import ROW_NUMBER

ROUNDED_ID = r"(?i)^\d[.,]\d+E\+\d\d$"
"""What a spreadsheet leaves of a long number: `1.30E+12`."""
LARGEST_NUMBER = 10**15


def _number(name: str, meaning: str) -> Column:
    return Column(name, Type.DECIMAL, meaning, minimum=-LARGEST_NUMBER, maximum=LARGEST_NUMBER)


FIELDS = {
    field.name: field
    for field in (
        text("order_id", "The order's id; without one, each row is an order"),
        day("order_date", "The day of the order"),
        _number("total", "The order's total; by default the sum of its lines"),
        text("currency", "The order's currency, as a three-letter code"),
        text("status", "The order's status; see cancelled_statuses"),
        text("type", "The kind of document or transaction, such as an invoice or a card's repayment"),
        text("buyer_id", "The id of the person who orders"),
        text("buyer_name", "That person's name"),
        text("company_id", "The id of the organisation that buys"),
        text("company_name", "That organisation's name"),
        text("supplier_id", "The id of the organisation that sells"),
        text("supplier_name", "That organisation's name"),
        text("supplier_registration", "Its VAT or company number, which joins it across systems"),
        text("item_number", "The supplier's number for the item"),
        text("description", "What was bought"),
        text("category_id", "The id of its category"),
        text("category_name", "The name of its category"),
        _number("quantity", "Units bought"),
        text("unit", "The unit of the quantity"),
        _number("unit_price", "The price of one unit"),
        _number("amount", "The line's value; by default quantity × unit_price"),
        text("contract", "The contract's number, or a flag; see off_contract_values"),
    )
}

_NAMES = tuple(FIELDS)
ORDER_FIELDS = _NAMES[: _NAMES.index("item_number")]
LINE_FIELDS = _NAMES[len(ORDER_FIELDS) :]
LINE_ONLY_FIELDS = tuple(name for name in LINE_FIELDS if name != "contract")
HEADER_ONLY_FIELDS = tuple(name for name in ORDER_FIELDS if name not in ("order_id", "currency"))
"""What lines leave to their header, where they have one."""


def _input(role: str, grain: str, fields: tuple[str, ...], required: tuple[str, ...] = ()) -> Table:
    columns = [FIELDS[name] if name in required else FIELDS[name].optional() for name in fields]
    return Table(f"input.{role}", grain, key=(ROW_NUMBER.name,), columns=(ROW_NUMBER, *columns))


def _master(role: str, key: str, *fields: str) -> Table:
    return _input(role, f"One row of a master file of {role}.", (key, *fields), required=(key,))


INPUTS = {
    "orders": _input(
        "orders",
        "One order header.",
        (*ORDER_FIELDS, "description", "category_id", "category_name", "contract"),
        required=("order_date",),
    ),
    "lines": _input("lines", "One order line, with or without its order's fields.", _NAMES),
    "buyers": _master("buyers", "buyer_id", "buyer_name"),
    "companies": _master("companies", "company_id", "company_name"),
    "suppliers": _master("suppliers", "supplier_id", "supplier_name", "supplier_registration"),
    "items": _master("items", "item_number", "supplier_id", "description", "category_id", "category_name"),
    "categories": _master("categories", "category_id", "category_name"),
}
"""By role: the name under which a source lists that kind of file."""
TRADE_ROLES = ("orders", "lines")
"""The other roles are master files."""

CATEGORY_FILE_COLUMNS = ("category", "parent", "supplier", "description", "item")
"""Those of the user's categories file, which may also have one for each dimension."""


def has_amount(fields: Collection[str]) -> bool:
    return "total" in fields or "amount" in fields or ("quantity" in fields and "unit_price" in fields)
