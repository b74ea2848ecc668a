"""Spend off contract, and the state of each contract."""

from ....schemas.view import ACCENT, MONTH_AXIS, Chart, Listing, Nothing, Results, Section, Words, view
from .tables import OFF_CONTRACT, TERMS


def _last(months: int) -> str:
    return f"month > this_month() - INTERVAL {months} MONTH AND month <= this_month()"


_SUMS = "sum(spend) AS spend, sum(off_contract_spend) AS off_contract"
# Credits can make a share meaningless.
_SHARE = """CASE WHEN sum(off_contract_spend) BETWEEN 0 AND sum(spend)
    THEN sum(off_contract_spend) / nullif(sum(spend), 0) END"""
_YEAR = f"""
    SELECT {_SUMS}, {_SHARE} AS share, date_diff('month', min(month), this_month()) + 1 AS months,
        max(month) = this_month() AS is_current
    FROM results.contract_compliance WHERE {_last(12)}"""
_TREND = f"""
    SELECT strftime(month, '%Y-%m') AS month, share
    FROM (SELECT month, {_SHARE} AS share FROM results.contract_compliance WHERE {_last(24)} GROUP BY 1) ORDER BY 1"""
_TREND_SPEC = {
    "height": 190,
    "mark": {"type": "bar", "color": ACCENT},
    "encoding": {
        "x": MONTH_AXIS,
        "y": {"field": "share", "type": "quantitative", "title": "Share of spend", "axis": {"format": "%"}},
    },
}
_COMPANIES = f"""
    SELECT company_id, name "Company", sum(off_contract_spend) "Off contract", {_SHARE} "Share of its spend"
    FROM results.contract_compliance JOIN core.companies USING (company_id) WHERE {_last(12)}
    GROUP BY 1, 2 HAVING "Off contract" > 0 ORDER BY 3 DESC, 1"""
_CONTRACTS = f"""
    SELECT contract "Contract", end_date::VARCHAR "Ends", used "Used", ceiling "Ceiling",
        (SELECT coalesce(sum(spend), 0) FROM results.contract_items
            WHERE {_last(12)} AND bypassed_contract = c.contract) "Bought elsewhere",
        overpaid_12m "Above agreed prices"
    FROM contract_use c ORDER BY end_date NULLS LAST, contract"""


@view("Contracts", "What is bought off contract, and are contracts kept?")
def contracts(results: Results) -> Section:
    year = results.row(_YEAR)
    if not year["is_current"]:
        return Section(Nothing("The month has no spend to hold against contracts.", [OFF_CONTRACT]))
    whole, share = ("", "") if year["share"] is None else (" of {spend:money}", " ({share:percent})")
    answer = (
        f"{{off_contract:money}}{whole} was bought off contract in the last {{months:count:month}}{share}."
    )
    companies = Listing(
        "Off contract in that time, by company",
        _COMPANIES,
        Nothing("No company bought off contract."),
        {"Share of its spend": "percent"},
    )
    listing = Listing(
        "Each contract, with purchases elsewhere and overpayments in that time",
        _CONTRACTS,
        Nothing("No contract of the file is in force.", [TERMS]),
    )
    trend = Chart("Off contract, by month", _TREND, _TREND_SPEC)
    return Section(Words(answer, **year), [[trend, companies], [listing]])
