"""The columns that orders are joined on."""

ORDER, MATCH = ("source", "order_id"), ("matched_source", "matched_order_id")
PAIR = ("company_id", "supplier_id")
AMOUNT = ("original_currency", "original_total")
