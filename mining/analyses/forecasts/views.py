"""The spend that is coming."""

from ....schemas.view import Block, Listing, Nothing, Remark, Results, Section, Words, view
from .tables import COMING_MONTHS, YEAR_END

_RANGE = 'spend "Expected", low "Low estimate", high "High estimate"'
_TOTAL = "level = 'total'"
_NAMES = {"company": 'company_id, company_name "Company"', "category": 'category "Category"'}
_NONE = Nothing("There has been no spend for a year.", [COMING_MONTHS])


@view("Forecast", "What will be spent?")
def coming_spend(results: Results) -> Section:
    if not (outlook := outlook_of(results)):
        return Section(_NONE)
    has_year = "fiscal_year" in outlook.values
    # A level with one part would only repeat the total.
    divided = results.sql("""
        SELECT level::TEXT AS level FROM results.forecasts WHERE month = this_month()
        GROUP BY 1 HAVING count(*) > count(DISTINCT target_month)""")["level"]
    rows: list[list[Block]] = [
        [coming_months()],
        *([_largest(level, whole_year=has_year)] for level in _NAMES if level in divided),
    ]
    if not has_year:
        rows.append([Remark("The fiscal year", Nothing("It has no forecast.", [YEAR_END]))])
    if results.row("FROM notes WHERE topic = ?", COMING_MONTHS):
        rows.append([Remark("Sources", Nothing("None is left out.", [COMING_MONTHS]))])
    return Section(outlook, rows)


def outlook_of(results: Results, whole: str = _TOTAL) -> Words | None:
    """Next month and the fiscal year, of the series that meets the condition `whole`."""
    if not (coming := results.row(f"FROM forecasts WHERE {whole} ORDER BY target_month")):
        return None
    answer = "Expect {spend:money} in {target_month:%B %Y}, with four chances in five of {low:money} to {high:money}."
    year = results.row(f"""
        SELECT fiscal_year, gap_estimate, spend AS year_spend, low AS year_low, high AS year_high
        FROM fiscal_year_forecasts WHERE {whole}""")
    if year:
        answer += (
            " Fiscal year {fiscal_year} heads for {year_spend:money} ({year_low:money} to {year_high:money})."
        )
    if year.get("gap_estimate"):
        answer += " That includes an estimate of {gap_estimate:money} for orders that seem to be missing."
    return Words(answer, **coming, **year)


def coming_months(whole: str = _TOTAL) -> Listing:
    query = f"""
        SELECT strftime(target_month, '%B %Y') "Month", {_RANGE} FROM forecasts WHERE {whole} ORDER BY target_month"""
    return Listing("The coming months", query, _NONE, most=None)


def _largest(level: str, *, whole_year: bool) -> Listing:
    if whole_year:
        title, figures, rows = "The fiscal year", f'spend_to_date "So far", {_RANGE}', "fiscal_year_forecasts"
    else:
        title, figures = "Next month", _RANGE
        rows = "(FROM forecasts WHERE target_month = this_month() + INTERVAL 1 MONTH)"
    query = f"SELECT {_NAMES[level]}, {figures} FROM {rows} WHERE level = '{level}' ORDER BY spend DESC, 1"
    return Listing(f"{title} by {level}", query, most=5)
