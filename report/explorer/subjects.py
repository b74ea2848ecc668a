"""What the analyses know of one supplier, company, buyer, category, item or segment."""

from ...schemas.month import Month
from ...schemas.tables.columns import ENTITIES
from ...schemas.view import Listing
from ...warehouse.database import literal
from ..results import MonthResults
from .grid import Tabulation
from .periods import Period, subject_address
from .slices import SEGMENT, Filter

_PRICED = ("supplier", "company", "category", "item")
_RULED = ("supplier", "category", "item")
# Each day's units at a price, less those that later credits take back, the latest first.
_STANDING = """
    WITH days AS (
        SELECT month, order_date, unit, currency, price,
            sum(sum(quantity)) OVER (PARTITION BY unit, currency, price ORDER BY order_date) AS so_far
        FROM {lines} GROUP BY month, order_date, unit, currency, price
    ), lasting AS (
        SELECT *, min(so_far) OVER (PARTITION BY unit, currency, price ORDER BY order_date DESC) AS kept FROM days
    )
    SELECT *, kept - lag(kept, 1, least(kept, 0)) OVER (PARTITION BY unit, currency, price ORDER BY order_date)
        AS quantity
    FROM lasting QUALIFY quantity > 0"""


def remarks_on(subject: Filter, results: MonthResults) -> list[str]:
    queries = {
        "supplier": "SELECT explanation FROM supplier_status WHERE supplier_id = ? AND status <> 'active'",
        "item": "SELECT 'Sold by ' || s.name || '.' FROM core.items JOIN core.suppliers s USING (supplier_id) "
        "WHERE item_id = ? AND supplier_id <> '(unknown)'",
        SEGMENT: "SELECT advice FROM segments WHERE basis = 'monthly' AND entity || ':' || segment_id = ?",
    }
    query = queries.get(subject.key)
    return results.sql(query, subject.value).to_series().drop_nulls().to_list() if query else []


def tables_on(subject: Filter, period: Period) -> dict[str, Tabulation]:
    """These are of the subject as a whole, whatever other filters there are."""
    tables = {}
    if subject.key in _PRICED:
        tables["prices"] = _prices(subject, period)
    if subject.key in ENTITIES:
        tables["segments"] = _segment_history(subject)
    if subject.key in _RULED:
        tables["rules"] = _rules(subject)
    if subject.key == "buyer":
        tables["suggestions"] = _suggestions(subject)
    return tables


def _prices(subject: Filter, period: Period) -> Tabulation:
    def price(months: str) -> str:
        mean = f"sum(price::DOUBLE * quantity) FILTER ({months}) / sum(quantity) FILTER ({months})"
        return f"CASE WHEN {mean} > 0 THEN {{currency: currency, amount: {mean}}} END"

    # A credit takes back what was bought at its own price, and moves no other.
    lines = f"features.lines WHERE {subject.sql} AND NOT is_charge AND price > 0"
    now, before = period.sql, period.year_before.sql
    if subject.key == "item":
        query = f"""
            SELECT month "Month", nullif(unit, '') "Unit", sum(quantity) "Quantity", {price("true")} "Price"
            FROM ({_STANDING.format(lines=lines)}) GROUP BY month, unit, currency ORDER BY month DESC, unit, currency"""
    else:
        priced = f"""(
            SELECT min(month) AS month, item_id, unit, currency, price, sum(quantity) AS quantity, sum(amount) AS amount
            FROM {lines} AND ({now} OR {before})
            GROUP BY {now}, item_id, unit, currency, price HAVING sum(quantity) > 0)"""
        query = f"""
            SELECT item_id, name "Item", * EXCLUDE (item_id, name, spend, currency) FROM (
                SELECT item_id, currency, nullif(unit, '') "Unit", sum(quantity) FILTER ({now}) "Quantity",
                    {price(now)} "Price", {price(before)} "Year before", sum(amount) FILTER ({now}) AS spend
                FROM {priced} GROUP BY item_id, unit, currency HAVING spend > 0
            ) JOIN (SELECT item_id, name FROM core.items) USING (item_id)
            ORDER BY spend DESC, item_id, "Unit", currency"""
    formats = {"Price": "price", "Year before": "price", "Quantity": ",.0f"}
    return Tabulation(
        Listing(f"Average prices in all purchases: {subject.name}", query, formats=formats), is_optional=True
    )


def _segment_history(subject: Filter) -> Tabulation:
    query = f"""
        SELECT entity || ':' || segment_id AS segment_id, name "Segment", min(month) "From month", max(month) "To month"
        FROM (
            SELECT *, month - INTERVAL (row_number() OVER (PARTITION BY segment_id ORDER BY month)) MONTH AS stay
            FROM results.segment_members JOIN results.segments USING (month, entity, basis, segment_id)
            WHERE basis = 'monthly' AND entity = '{subject.key}' AND entity_id = {literal(subject.value)}
        ) GROUP BY entity, segment_id, name, stay ORDER BY 3 DESC"""
    return Tabulation(
        Listing(f"Segments over time: {subject.name}", query, most=5),
        link=lambda row: subject_address(Month.of(row["To month"]), SEGMENT, row["segment_id"]),
        is_optional=True,
    )


def _rules(subject: Filter) -> Tabulation:
    query = f"""
        SELECT rule "Pattern", lift "Times more often than chance" FROM association_rules
        WHERE level = '{subject.key}' AND list_contains(list_append(antecedent, consequent), {literal(subject.value)})
        ORDER BY rank"""
    return Tabulation(
        Listing("Bought together", query, formats={"Times more often than chance": ",.1f"}, most=5),
        is_optional=True,
    )


def _suggestions(subject: Filter) -> Tabulation:
    query = f'SELECT item_id, item_name "Item", reason "Why" FROM recommendations WHERE {subject.sql} ORDER BY rank'
    return Tabulation(Listing("Items to suggest to this buyer", query, most=5), is_optional=True)
