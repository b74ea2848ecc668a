"""The channelled companies, or why none is."""

from ....schemas.view import Listing, Nothing, Results, Section, Words, view
from .tables import CHANNELLING, NO_REFERENCE, TOO_FEW_ORDERS, UNNAMED

_VERDICTS = 'SELECT reason "Why", count(*) "Companies" FROM buyer_concentration GROUP BY 1 ORDER BY 2 DESC, 1'
_CHANNELLED = """
    SELECT company_id, company_name "Company",
        (SELECT string_agg(buyer_name, ', ' ORDER BY b.orders_3m DESC, buyer_id) FROM top_and_dormant_buyers b
        WHERE b.company_id = c.company_id AND role = 'top') "Top buyers",
        strftime(reference_month, '%Y-%m') "Against the quarter to", top_share_before "Share then",
        top_share "Share now", dormant_buyers "Buyers gone quiet", spend_3m "Spend in 3 months"
    FROM buyer_concentration c WHERE channelled ORDER BY spend_3m DESC, company_id"""
_COUNTS = """
    SELECT count(*) companies, count(*) FILTER (reason NOT IN (?, ?, ?)) examined,
        count(*) FILTER (channelled) found
    FROM buyer_concentration"""


@view("Few buyers", "Is a company's trade channelled through a few buyers?", ("company",))
def few_buyers(results: Results) -> Section:
    counts = results.row(_COUNTS, NO_REFERENCE, TOO_FEW_ORDERS, UNNAMED)
    if not counts["companies"]:
        return Section(Nothing("No company has marketplace orders from named buyers.", [CHANNELLING]))
    if not counts["examined"]:
        return Section("No company has enough buyers and orders to tell.", [[Listing("Why not", _VERDICTS)]])
    if not counts["found"]:
        answer = Words(
            "No sign of it was found at {examined:count:company} with enough orders to tell.",
            **counts,
        )
        return Section(answer, [[Listing("Why not", _VERDICTS)]])
    answer = (
        "At {found:,} of {examined:count:company} with enough orders to tell, ordering has moved "
        "to a few buyers while colleagues went quiet."
    )
    shares = {"Share then": "percent", "Share now": "percent"}
    listing = Listing("Companies, and their top buyers' share of orders", _CHANNELLED, formats=shares)
    return Section(Words(answer, **counts), [[listing]])
