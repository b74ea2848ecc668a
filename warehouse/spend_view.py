"""The query behind core.spend."""

from dataclasses import replace

from ..schemas.month import Month
from ..schemas.settings.project import Settings
from ..schemas.tables.columns import UNCLASSIFIED, text
from ..schemas.tables.core import SPEND_LINES
from .database import Connection
from .ddl import declare_view

_SHARED = (
    "source, channel, order_id, order_date, month, company_id, buyer_id, supplier_id, contract, dimensions"
)
_LINES_AND_REMAINDERS = f"""
    SELECT {_SHARED}, line_number, item_id, description, quantity, amount, category, category_basis
    FROM core.order_lines WHERE is_spend
    UNION ALL
    SELECT {_SHARED}, NULL, NULL, NULL, NULL, remainder, NULL, NULL
    FROM core.orders WHERE is_spend AND (remainder <> 0 OR lines = 0)"""

# Equalities alone keep this a hash join, so lines that have a category are told apart afterwards.
_LEARNED = f"""
    SELECT
        l.* EXCLUDE (category, category_basis),
        CASE WHEN l.category = '{UNCLASSIFIED}' THEN learned.category ELSE l.category END AS category,
        CASE WHEN l.category = '{UNCLASSIFIED}' THEN learned.confidence END AS category_confidence,
        coalesce(l.category_basis, CASE WHEN category_confidence IS NULL THEN '{UNCLASSIFIED}' ELSE 'learned' END)
            AS category_basis
    FROM ({_LINES_AND_REMAINDERS}) l
    LEFT JOIN features.learned_categories learned
        ON learned.month = l.month AND learned.supplier_id IS NOT DISTINCT FROM l.supplier_id
        AND learned.description IS NOT DISTINCT FROM l.description"""


def declare_spend(connection: Connection, settings: Settings) -> None:
    """Its last columns are the user's dimensions."""
    dimensions = [text(name, "One of the user's dimensions").optional() for name in settings.dimensions]
    joined = {
        "fiscal_year": "year(s.month) + fiscal.years_ahead",
        "fiscal_quarter": "fiscal.quarter",
        "company_name": "company.name",
        "buyer_name": "buyer.name",
        "supplier_name": "supplier.name",
        "supplier_group": "supplier.supplier_group",
        "item_name": "item.name",
        "category_parent": "tree.parent",
        "top_category": "tree.top_category",
    } | {name: f"json_extract_string(s.dimensions, '$.{name}')" for name in settings.dimensions}
    view = replace(SPEND_LINES, columns=(*SPEND_LINES.columns, *dimensions))
    query = f"""
        SELECT {", ".join(joined.get(name, f"s.{name}") for name in view.column_names)}
        FROM ({_LEARNED}) s
        JOIN ({_fiscal_calendar(settings.fiscal_year_start)}) fiscal(number, years_ahead, quarter)
            ON fiscal.number = month(s.month)
        LEFT JOIN core.companies company ON company.company_id = s.company_id
        LEFT JOIN core.buyers buyer ON buyer.buyer_id = s.buyer_id
        LEFT JOIN core.suppliers supplier ON supplier.supplier_id = s.supplier_id
        LEFT JOIN core.items item ON item.item_id = s.item_id
        LEFT JOIN core.categories tree ON tree.category = s.category"""
    declare_view(connection, view, query)


def _fiscal_calendar(start: int) -> str:
    """Any year's months serve, and SQL then cannot disagree with `Month.fiscal`."""
    periods = {month: month.fiscal(start) for month in Month(2000, 1).through(Month(2000, 12))}
    return "VALUES " + ", ".join(str((m.number, p.year - m.year, p.quarter)) for m, p in periods.items())
