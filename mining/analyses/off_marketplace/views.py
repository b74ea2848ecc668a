"""Outside spend by reason, and its largest cases."""

from ....schemas.view import Bars, Headline, Listing, Nothing, Results, Section, Words, view
from .tables import OUTSIDE

_REASONS = "SELECT reason AS label, sum(spend) AS value FROM off_marketplace GROUP BY 1 ORDER BY 2 DESC, 1"
_LARGEST = """
    SELECT company_id, supplier_id, company_name "Company", supplier_name "Supplier", reason "Likely reason",
        spend "Spend"
    FROM off_marketplace ORDER BY spend DESC, company_id, supplier_id, reason"""


@view("Outside spend", "What is bought outside the marketplace, and why?", ("period", "company", "supplier"))
def outside(results: Results) -> Section:
    if (spend := results.sql("SELECT sum(spend) FROM off_marketplace").item()) is None:
        return Section(Nothing("Every outside order matches a marketplace order.", [OUTSIDE]))
    axis = f"Spend this month ({results.settings.currency})"
    reasons = Bars(
        "Outside spend by likely reason", _REASONS, axis, caption="The first reason that the evidence fits."
    )
    return Section(
        Words("{spend:money} was spent this month with no marketplace order behind it.", spend=spend),
        [[reasons, Listing("Largest cases", _LARGEST, most=5)]],
        [Headline("Outside the marketplace", Words("{spend:money}", spend=spend), "this month")],
    )
