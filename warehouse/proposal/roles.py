"""What a row of each group is, and so which of its ids and amounts can be relied on."""

import polars as pl

from ...schemas.tables.inputs import HEADER_ONLY_FIELDS, INPUTS, LINE_FIELDS, ROUNDED_ID
from . import vocabulary
from .groups import Group
from .guesses import Guess
from .header_words import words
from .ranking import PLAIN, tier
from .vocabulary import term

_ROUNDING = 0.01
_ODD_SHARE = 0.1
_ENOUGH_ORDERS = 5
_OF_ITEMS = ("item_number", "quantity", "unit_price")


def repeats_ids(group: Group) -> bool:
    return any(file.records["order_id"].drop_nulls().is_duplicated().any() for file in group.files)


def as_pair(orders: Group, lines: Group) -> None:
    orders.role, lines.role = "orders", "lines"
    if not orders.has("total"):
        orders.rename("amount", "total")
    orders.drop(*LINE_FIELDS)
    if _is_order_total(lines, "amount"):
        lines.drop("amount")
    if lines.has("order_date"):
        lines.notes.append(
            f"These are taken for the lines of {orders.names[0]}, whose ids they share. "
            "If they come from another system, give them a source of their own."
        )
    lines.drop(*HEADER_ONLY_FIELDS)


def as_master(group: Group, role: str) -> None:
    group.role = role
    group.drop(*(field for field in vocabulary.KNOWN if field not in INPUTS[role].column_names))


def as_lone(group: Group) -> None:
    """A group that has dates and amounts, and no companion."""
    if (headers := group.headers("order_id")) and (doubt := _doubt_about_ids(group)):
        group.notes.append(f"{headers[0]!r} is not taken for the order id: {doubt}.")
        group.drop("order_id")
    has_ids = group.has("order_id")
    if (has_ids and repeats_ids(group)) or group.has(*_OF_ITEMS):
        group.role = "lines"
        _settle_line_money(group)
    else:
        group.role = "orders"
        group.rename("amount", "total")
        group.drop(*(field for field in LINE_FIELDS if field not in INPUTS["orders"].column_names))


def _settle_line_money(group: Group) -> None:
    """An order's total that stands on each of its lines must count once."""
    multiplies = group.has("quantity") and group.has("unit_price")
    if _is_order_total(group, "amount"):
        header = group.headers("amount")[0]
        # Two licences at one price look the same.
        if "total" not in words(header) and _repeating(group, "amount").sum() < _ENOUGH_ORDERS:
            group.questions.append(
                f"{header!r} is the same on all the lines of an order. Is it the order's total? "
                "If it is each line's own value, map it as `amount`."
            )
        group.rename("amount", "total")
    if group.has("amount"):
        group.drop("total")
    elif _is_order_total(group, "total"):
        group.notes.append(
            f"{group.headers('total')[0]!r} is the same on all the lines of an order, so it counts once. "
            "If it is each line's own value, map it as `amount`."
        )
    elif multiplies and _varies_by_line(group):
        _choose_line_value(group)
    elif multiplies:
        group.drop("total")
    else:
        group.rename("total", "amount")


def _choose_line_value(group: Group) -> None:
    """Between quantity × price and a total that differs between an order's lines."""
    rows = pl.concat(map(_totals_and_products, group.files))
    total, product = pl.col("total"), pl.col("product")
    # Unlike lines share the total of their shipment or invoice, and have none until they are billed.
    is_odd = (total.fill_null(0) == 0) | (product.n_unique().over("order", "total") > 1)
    if not rows.filter(product != 0).select(is_odd.mean() > _ODD_SHARE).item():
        group.rename("total", "amount")
        return
    stated, products = float(rows.unique(["order", "total"])["total"].sum()), float(rows["product"].sum())
    if abs(stated - products) > _ROUNDING * abs(products):
        group.questions.append(
            f"{group.headers('total')[0]!r} is not quantity × price. If it is each line's spend, map it as `amount`."
        )
    group.drop("total")


def _totals_and_products(file: Guess) -> pl.DataFrame:
    schema = {"order": pl.String, "total": pl.Float64, "product": pl.Float64}
    if not {"order_id", "total", "quantity", "unit_price"} <= file.columns.keys():
        return pl.DataFrame(schema=schema)
    total, quantity, price = (
        file.sample.numbers(file.columns[name]) for name in ("total", "quantity", "unit_price")
    )
    return pl.DataFrame(
        [file.sample.cells[file.columns["order_id"]], total, (quantity * price).round(2)], schema
    )


def _varies_by_line(group: Group) -> bool:
    """Whether the total differs between an order's lines, and is as plain an amount as a price would give."""
    if not (group.has("total") and group.has("order_id")) or tier(group.headers("total")[0]) > PLAIN:
        return False
    return not _repeating(group, "total").all()


def _is_order_total(group: Group, field: str) -> bool:
    if not (group.has(field) and group.has("order_id") and repeats_ids(group)):
        return False
    if (
        words(group.headers(field)[0]) & {"line", "item"}
        or "split" in group.not_spend
        or group.files[0].credit
    ):
        return False
    # Most is enough: an order whose rows disagree is then rejected, where a sum would be silently too large.
    same = _repeating(group, field)
    return 2 * same.sum() > len(same) and not all(_is_product(file, field) for file in group.files)


def _repeating(group: Group, field: str) -> pl.Series:
    """For each order of several lines, whether they all have the same value."""
    rows = pl.concat(file.records.select("order_id", field) for file in group.files).drop_nulls()
    orders = rows.group_by("order_id").agg(lines=pl.len(), same=pl.col(field).n_unique() == 1)
    return orders.filter(pl.col("lines") > 1)["same"]


def _is_product(file: Guess, field: str) -> bool:
    """Whether the column is each line's quantity × price."""
    if not {"quantity", "unit_price"} <= file.columns.keys():
        return False
    value, quantity, price = (
        file.sample.numbers(file.columns[name]) for name in (field, "quantity", "unit_price")
    )
    return ((value - quantity * price).abs() < _ROUNDING).all()


def _doubt_about_ids(group: Group) -> str | None:
    """A later row with a known id replaces that order, so an id that can recur would lose money."""
    if not group.has("order_id"):
        return "some of the files lack it"
    name, date = term(group.headers("order_id")[0]), term(group.headers("order_date")[0])
    said = words(group.headers("order_date")[0])
    is_order_date = date in vocabulary.ORDER_DATES or bool(said & {"order", "purchase", "approved"})
    is_plain_date = date in vocabulary.PLAIN_DATES or said <= {"date", "document"}
    rows = pl.concat(file.records.select("order_id", "order_date") for file in group.files)
    if name in vocabulary.ROW_IDS:
        return "it may only number the rows of one file"
    if rows["order_id"].has_nulls() or not rows["order_id"].str.contains(r"\d").all():
        return "some rows have no number in it"
    if rows["order_id"].str.contains(ROUNDED_ID).any():
        return "a spreadsheet has rounded some ids, as in 1.30E+12"
    if name in vocabulary.INVOICE_IDS:
        if group.has("supplier_id", "supplier_name"):
            return "two suppliers may use the same invoice number"
    elif "invoice" in words(group.money or "") and group.unmapped(vocabulary.LIKE_INVOICE, "order_id"):
        return "the rows are invoices, and an order may have several"
    elif not is_order_date and (not is_plain_date or group.unmapped(vocabulary.LIKE_DOCUMENT, "order_id")):
        return "the rows look like payments, and an order may be paid over several files"
    days = rows.with_columns(pl.col("order_date").str.replace(r"[T\s]+\d+:\d\d.*", ""))
    if days.n_unique() > days["order_id"].n_unique():
        return "one id appears with several dates"
    return None
