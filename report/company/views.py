"""A company's spend, forecast and contracts. The project's views of these rest on totals over all companies."""

from ...mining.analyses.forecasts.views import coming_months, outlook_of
from ...mining.analyses.spend_figures.comparison import (
    CLOSING,
    EMPTY,
    Comparison,
    moves_remark,
    offset_remark,
)
from ...schemas.month import Month
from ...schemas.view import (
    MAIN,
    MONTH_AXIS,
    Chart,
    Headline,
    Listing,
    Nothing,
    Results,
    Section,
    Words,
    spend_axis,
    view,
)
from ...schemas.wording import counted

_IN_YEAR = "month > this_month() - INTERVAL 12 MONTH"
_KIND = "coalesce(category, if(line_number IS NULL, 'Not itemised', 'Unclassified'))"
_LINES = f"(SELECT *, '' AS company_id, amount AS spend, {_KIND} AS kind FROM core.spend)"
_SPEND = f"""
    SELECT coalesce(sum(amount) FILTER (month = this_month()), 0) AS spend, coalesce(sum(amount), 0) AS year_spend
    FROM core.spend WHERE {_IN_YEAR}"""
_ORDERS = "SELECT count(*) AS orders FROM core.orders WHERE is_activity AND month = this_month()"
_NOT_COVERING = f"""
    SELECT source FROM core.spend WHERE {_IN_YEAR} EXCEPT SELECT source FROM core.coverage WHERE month = this_month()"""
_TREND = """
    SELECT strftime(month, '%Y-%m') AS month, coalesce(sum(amount), 0) AS spend
    FROM (SELECT DISTINCT month FROM core.coverage) c FULL JOIN core.spend USING (month)
    WHERE coalesce(c.month, spend.month) > this_month() - INTERVAL 24 MONTH GROUP BY 1 ORDER BY 1"""


@view("Spend", "Where does the money go?", ("company",))
def spend(results: Results) -> Section:
    comparison = Comparison(results.settings.last_months, 12, 12, _LINES)
    year, period = results.row(f"FROM ({comparison.total}), ({_SPEND})"), _period(results, "core.orders")
    answer = "Spend was {spend:money} this month"
    answer += "." if period == "this month" else ", and {year_spend:money} in {period}."
    remark = "with no last year to compare"
    if year["change"] is not None:
        remark = "{change:change}" + " ({growth:+.0%})" * (year["growth"] is not None) + " on a year before"
        remark += (
            ", like for like" if year["months"] == 12 else ", over the {months:count:month} covered in both"
        )
        answer += f" That is {remark}.{moves_remark(year)} {offset_remark(year, 'a year before')}".rstrip()
    headlines = [
        Headline("Spend", Words("{spend:money}", **year), "this month"),
        Headline("Orders", Words("{orders:,}", **results.row(_ORDERS)), "this month"),
    ]
    if period != "this month":
        headlines.append(
            Headline(f"Spend in {period}", Words("{year_spend:money}", **year), Words(remark, **year))
        )
    rows = [
        [Chart("Spend by month", _TREND, _trend(results.settings.currency), "Order totals less credits.")],
        [
            _largest(
                comparison,
                f"Largest suppliers, {period}",
                "supplier_id",
                'supplier_id, coalesce(supplier_name, supplier_id) "Supplier"',
            )
        ],
        [_largest(comparison, f"Largest categories, {period}", "kind", 'kind "Category"')],
    ]
    return Section(Words(answer, period=period, **year), rows, headlines, warning=_undelivered(results))


def _undelivered(results: Results) -> str:
    """A month that a source has not delivered is unknown, not zero."""
    expected = {
        name for name, source in results.settings.sources.items() if source.is_expected_in(results.month)
    }
    lacking = results.sql(
        f"{_NOT_COVERING} UNION SELECT source FROM {EMPTY} WHERE month = this_month() EXCEPT {CLOSING}"
    )
    is_missing = not expected.isdisjoint(lacking["source"])
    return "One of its sources has not delivered all of this month, so spend may be too low." * is_missing


def _period(results: Results, table: str) -> str:
    """Twelve months, unless the history is shorter."""
    first = Month.of(results.sql(f"SELECT min(month) FROM {table}").item())
    months = min(len(first.through(results.month)), 12)
    return f"the last {counted(months, 'month')}" if months > 1 else "this month"


def _trend(currency: str) -> dict[str, object]:
    encoding = {"x": MONTH_AXIS, "y": spend_axis(currency)}
    return {"height": 190, "mark": {"type": "bar", "color": MAIN}, "encoding": encoding}


def _largest(comparison: Comparison, title: str, key: str, columns: str) -> Listing:
    change = "On a year before, like for like"
    query = f"""
        SELECT {columns}, sum(amount) "Spend", any_value(change) "{change}"
        FROM {_LINES} LEFT JOIN {comparison.changes_by(key)} USING ({key})
        WHERE {_IN_YEAR} GROUP BY ALL ORDER BY "Spend" DESC, 1"""
    return Listing(title, query, Nothing("There was no spend."), {change: "change"}, most=10)


@view("Forecast", "What will be spent?", ("company",))
def forecast(results: Results) -> Section:
    if not (outlook := outlook_of(results, whole="true")):
        return Section("There is no forecast for this company.")
    caveat = " The coming months leave out sources that do not cover this one." * bool(
        results.row(f"{_NOT_COVERING} UNION {CLOSING}")
    )
    return Section(Words(outlook.template + caveat, **outlook.values), [[coming_months(whole="true")]])


_COMPLIANCE = f"results.contract_compliance WHERE {_IN_YEAR}"
_OFF_CONTRACT = f"""
    SELECT category "Category", sum(off_contract_spend) "Off contract", sum(spend) "Spend" FROM {_COMPLIANCE}
    GROUP BY 1 HAVING "Off contract" > 0 ORDER BY 2 DESC, 1"""
_CONTRACTS = f"""
    SELECT contract "Contract", sum(amount) "Spend", sum(overpaid) "Above agreed prices"
    FROM features.contract_lines JOIN core.order_lines USING (month, source, order_id, line_number)
    WHERE {_IN_YEAR} AND contract IS NOT NULL AND NOT is_off_contract GROUP BY 1 ORDER BY 2 DESC, 1"""


@view("Contracts", "What is bought off contract, and are contracts kept?", ("company",))
def contracts(results: Results) -> Section:
    year = results.row(f"SELECT sum(spend) AS spend, sum(off_contract_spend) AS off FROM {_COMPLIANCE}")
    if year["spend"] is None:
        return Section("No spend of the last twelve months can be held against contracts.")
    period = _period(results, _COMPLIANCE)
    when = period if period == "this month" else f"in {period}"
    rows = [
        [Listing("Off contract, by category", _OFF_CONTRACT, Nothing("Nothing was bought off contract."))],
        [
            Listing(
                "Spend under each contract",
                _CONTRACTS,
                Nothing("None is under a contract of the contracts file."),
            )
        ],
    ]
    whole = " of {spend:money}" * (0 <= year["off"] <= year["spend"])
    return Section(Words(f"{{off:money}}{whole} was bought off contract {when}.", **year), rows)


VIEWS = (spend, forecast, contracts)
