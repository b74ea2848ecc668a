"""Likely duplicates and split orders."""

from ....schemas.view import Listing, Nothing, Results, Section, view
from .tables import SPLITS

_DUPLICATES = """
    SELECT company_id, supplier_id, company_name "Company", supplier_name "Supplier",
        earlier_order_date "First ordered", order_date "Repeated", total "Amount"
    FROM likely_duplicates ORDER BY total DESC, source, order_id"""
_SPLITS = """
    SELECT buyer_id, company_id, supplier_id, buyer_name "Buyer", company_name "Company", supplier_name "Supplier",
        last_order_date "Last order", len(order_ids) "Orders", total "Total"
    FROM split_orders ORDER BY total DESC, source, order_ids"""


@view("Controls", "Which orders are worth a second look?", ("period", "company", "supplier"))
def controls(results: Results) -> Section:
    no_repeats = Nothing("No order repeats a recent one's company, supplier and amount.")
    no_splits = Nothing("No orders look split to stay under the approval limit.", [SPLITS])
    return Section(
        "These are only flagged: every one of them counts as spend.",
        [
            [Listing("Orders that may be duplicates", _DUPLICATES, no_repeats, most=5)],
            [Listing("Orders that may be split", _SPLITS, no_splits, most=5)],
        ],
    )
