"""Outside spend by reason, and its largest cases."""

from ....schemas.view import Bars, Headline, Listing, Nothing, Results, Section, Words, view
from .tables import ORDERS_MISSING, OUTSIDE

_REASONS = "SELECT reason AS label, sum(spend) AS value FROM off_marketplace GROUP BY 1 ORDER BY 2 DESC, 1"
_SPEND = f"""
    SELECT count(*) AS rows, coalesce(sum(spend) FILTER (reason <> '{ORDERS_MISSING}'), 0) AS spend,
        sum(spend) FILTER (reason = '{ORDERS_MISSING}') AS unknown
    FROM off_marketplace"""
_LARGEST = """
    SELECT company_id, supplier_id, company_name "Company", supplier_name "Supplier", reason "Likely reason",
        spend "Spend"
    FROM off_marketplace ORDER BY spend DESC, company_id, supplier_id, reason"""


@view("Outside spend", "What is bought outside the marketplace, and why?", ("period", "company", "supplier"))
def outside(results: Results) -> Section:
    if not (totals := results.row(_SPEND))["rows"]:
        return Section(Nothing("Every outside order matches a marketplace order.", [OUTSIDE]))
    axis = f"Spend this month ({results.settings.currency})"
    reasons = Bars(
        "Outside spend by likely reason", _REASONS, axis, caption="The first reason that the evidence fits."
    )
    answer, remark = "{spend:money} was spent this month with no marketplace order behind it.", "this month"
    if totals["unknown"]:
        answer += " Another {unknown:money} cannot be judged, since it may be for marketplace orders that are missing."
        remark += ", and {unknown:money} cannot be judged"
    return Section(
        Words(answer, **totals),
        [[reasons, Listing("Largest cases", _LARGEST, most=5)]],
        [Headline("Outside the marketplace", Words("{spend:money}", **totals), Words(remark, **totals))],
    )
