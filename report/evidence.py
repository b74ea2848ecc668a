"""The largest orders behind each finding."""

from dataclasses import replace

from ..schemas.tables.columns import UNKNOWN
from ..schemas.view import Listing
from .resolved import Table, table_of
from .results import MonthResults

ORDERS_SHOWN = 5

# Where a finding is about some of an order's lines, the order counts with those alone.
_LARGEST = Listing(
    "Its largest orders and credits",
    f"""
    WITH behind AS (
        SELECT DISTINCT finding_id, source, order_id, line_number FROM results.finding_orders
        WHERE month = this_month() AND role = 'subject' AND list_contains(?, finding_id)
    ), largest AS (
        SELECT finding_id, source, order_id, o.order_date, o.company_id, o.supplier_id,
            sum(if(line_number IS NULL, o.total, l.amount)) AS paid,
            count(*) OVER (PARTITION BY finding_id) AS orders
        FROM behind JOIN core.orders o USING (source, order_id)
        LEFT JOIN core.order_lines l USING (source, order_id, line_number)
        GROUP BY 1, 2, 3, 4, 5, 6
        QUALIFY row_number() OVER (PARTITION BY finding_id ORDER BY abs(paid) DESC, source, order_id)
            <= {ORDERS_SHOWN}
    )
    SELECT finding_id, orders, order_id "Order", order_date "Date", nullif(c.name, '{UNKNOWN}') "Company",
        nullif(s.name, '{UNKNOWN}') "Supplier", paid "Amount"
    FROM largest LEFT JOIN core.companies c USING (company_id) LEFT JOIN core.suppliers s USING (supplier_id)
    ORDER BY finding_id, abs(paid) DESC, source, order_id""",
)


def largest_orders(finding_ids: list[str], results: MonthResults) -> dict[str, Table]:
    """By finding."""
    if not finding_ids:
        return {}
    return {
        rows["finding_id"][0]: replace(
            table_of(_LARGEST, rows.drop("orders"), results), total=rows["orders"][0]
        )
        for rows in results.sql(_LARGEST.query, finding_ids).partition_by("finding_id")
    }
