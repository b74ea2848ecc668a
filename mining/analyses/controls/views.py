"""Likely duplicates and split orders."""

from ....schemas.view import Listing, Nothing, Results, Section, view
from .tables import DUPLICATES, GRADES, HABIT, SPLITS

_DUPLICATES = f"""
    SELECT company_id, supplier_id, source AS source_id, order_id "Order", earlier_order_id "Repeats order",
        order_date "Date", company_name "Company", supplier_name "Supplier", total "Amount", grade "Evidence"
    FROM likely_duplicates WHERE grade <> '{HABIT}'
    ORDER BY list_position({list(GRADES)}, grade), total DESC, source, order_id"""
_SPLITS = """
    SELECT buyer_id, company_id, supplier_id, buyer_name "Buyer", company_name "Company", supplier_name "Supplier",
        last_order_date "Last order", array_to_string(order_ids, ', ') "Orders", total "Total"
    FROM split_orders ORDER BY total DESC, source, order_ids"""


@view("Controls", "Which orders are worth a second look?", ("period", "company", "supplier"))
def controls(results: Results) -> Section:
    no_repeats = Nothing("No order looks like a duplicate.", [DUPLICATES])
    no_splits = Nothing("No orders look split to stay under the approval limit.", [SPLITS])
    return Section(
        "Flagged orders still count as spend. The evidence for a duplicate is strong if the invoice or reference is "
        "the same, medium if the buyer is, and weak if only company, supplier and amount are. On a doubled day, "
        "most orders appear twice. Purchases that recur are left out, unless an invoice number does.",
        [
            [Listing("Orders that may be duplicates", _DUPLICATES, no_repeats, most=10)],
            [Listing("Orders that may be split", _SPLITS, no_splits, most=5)],
        ],
    )
