"""The pages of one order, of a search by name, and of the open reviews."""

import json

from ...schemas.month import Month
from ...schemas.tables.columns import ENTITIES, UNKNOWN
from ...schemas.view import Listing
from ...warehouse.database import literal, quoted
from .address import Address, NotFoundError, address
from .facets import Facet
from .grid import Tabulation
from .page import AMOUNT, Page
from .periods import subject_address
from .slices import SEGMENT
from .snapshot import CUBE, Snapshot

_MOST_WORDS = 10
_ORDER = """
    SELECT o.*, c.name AS company_name, s.name AS supplier_name, b.name AS buyer_name, file
    FROM core.orders o JOIN core.companies c USING (company_id) JOIN core.suppliers s USING (supplier_id)
    JOIN core.buyers b USING (buyer_id) LEFT JOIN meta.loads USING (load_id) WHERE o.source = ? AND order_id = ?"""


def order_page(at: Address, snapshot: Snapshot) -> Page:
    if not (order := snapshot.results.row(_ORDER, at.get("source"), at.get("id"))):
        raise NotFoundError(f"There is no order {at.get('id')} in {at.get('source')}.")
    month = _nearest_month(Month.of(order["month"]), snapshot)
    snapshot.results.turn_to(month)
    which = " AND ".join(f"{name} = {literal(str(order[name]))}" for name in ("source", "order_id", "month"))
    lines = f"""
        SELECT l.item_id, coalesce(description, item_number, 'Line ' || line_number) "Item",
            amount "Amount", quantity::DOUBLE "Quantity", unit "Unit", unit_price "Unit price",
            coalesce(learned, category) "Category", file "File", row_number "Row"
        FROM (FROM core.order_lines WHERE {which}) l LEFT JOIN (SELECT load_id, file FROM meta.loads) USING (load_id)
        LEFT JOIN (SELECT line_number, category AS learned FROM features.lines WHERE {which}) USING (line_number)
        ORDER BY line_number"""
    formats = {"Amount": AMOUNT, "Unit price": AMOUNT, "Quantity": ",.12g", "Row": "d"}
    parties = [
        (
            entity.title(),
            order[f"{entity}_name"],
            subject_address(month, entity, order[f"{entity}_id"]),
        )
        for entity in ENTITIES
        if order[f"{entity}_id"] != UNKNOWN
    ]
    values = {
        "order": order,
        "parties": parties,
        "dimensions": json.loads(order["dimensions"] or "{}"),
        "matched": address("/order", source=order["matched_source"], id=order["matched_order_id"]),
    }
    table = Tabulation(Listing("Lines", lines, formats=formats, most=None), ["Amount"], is_optional=True)
    return Page("order.html", f"Order {order['order_id']}", values, {"lines": table})


def search_page(at: Address, snapshot: Snapshot) -> Page:
    text = at.get("q").strip()
    words = text.split()[:_MOST_WORDS]
    matches = " AND ".join(
        f"contains(strip_accents(lower(name)), strip_accents(lower({literal(word)})))" for word in words
    )
    newest = max(snapshot.covered, default=None)
    snapshot.results.turn_to(max(snapshot.analysed, default=snapshot.results.month))
    tables = {}
    for facet in snapshot.facets.values() if words and newest else ():
        if facet.key in snapshot.telling:
            tables[facet.key] = _found(facet.key, facet.label, _named(facet, matches), snapshot)
    if words and newest:
        segments = f"""
            SELECT entity || ':' || segment_id AS value_id, name "Name", entity "Of", month "Last seen"
            FROM segments WHERE basis = 'monthly' AND {matches} ORDER BY spend DESC"""
        tables[SEGMENT] = _found(SEGMENT, "Segment", segments, snapshot)
    orders = f"""
        SELECT source AS source_id, order_id "Order", source "Source", order_date "Date", total "Total"
        FROM core.orders WHERE order_id = {literal(text)} ORDER BY source"""
    tables["orders"] = Tabulation(Listing("Order", orders), is_optional=True)
    return Page("search.html", f"Search for “{text}”", {}, tables)


def _named(facet: Facet, matches: str) -> str:
    column = quoted(facet.column)
    name, named = ("name", facet.names) if facet.names else (column, CUBE)
    names = f"(SELECT DISTINCT {column} AS value_id, {name} AS name FROM {named})"
    spend = "(FROM core.order_lines WHERE is_spend)" if facet.key == "item" else CUBE
    return f"""
        SELECT value_id, name "Name", max(month) "Last seen", sum(amount) "Spend in all months"
        FROM (FROM {names} WHERE {matches})
        JOIN (SELECT {column} AS value_id, month, amount FROM {spend}) USING (value_id)
        GROUP BY ALL ORDER BY 4 DESC, 1"""


def _found(key: str, label: str, query: str, snapshot: Snapshot) -> Tabulation:
    def link(row: dict) -> Address:
        month = _nearest_month(Month.of(row["Last seen"]), snapshot)
        return subject_address(month, key, row["value_id"])

    return Tabulation(Listing(label, query, formats={"Last seen": "%b %Y"}), link=link, is_optional=True)


def _nearest_month(month: Month, snapshot: Snapshot) -> Month:
    return min(snapshot.covered, key=lambda other: abs(other.since(month)), default=month)


def reviews_page(at: Address, snapshot: Snapshot) -> Page:
    moves_spend = "list_max(totals) > list_min(totals)"
    reviews = snapshot.sql(
        f"FROM meta.reviews ORDER BY is_blocking DESC, {moves_spend} DESC, amount DESC, review_id"
    ).to_dicts()
    return Page("reviews.html", "Open reviews", {"reviews": reviews})
