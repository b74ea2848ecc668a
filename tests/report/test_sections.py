"""What sections say of hand-written orders."""

from datetime import date

import polars as pl
from spendtide.mining.analyses.categories.views import categories
from spendtide.mining.analyses.contracts.step import contract_compliance
from spendtide.mining.analyses.contracts.views import contracts
from spendtide.mining.analyses.development import ANALYSIS as DEVELOPMENT
from spendtide.mining.analyses.development.step import development
from spendtide.mining.analyses.development.volumes import volumes
from spendtide.mining.analyses.spend_figures.step import spend_figures
from spendtide.mining.analyses.spend_figures.views import spend, summary
from spendtide.mining.analyses.supplier_loss.step import supplier_status
from spendtide.mining.analyses.supplier_loss.views import suppliers
from spendtide.mining.features.panels import panels
from spendtide.mining.features.source_months import source_months
from spendtide.mining.features.supplier_history import supplier_history
from spendtide.mining.features.supplier_signals import supplier_signals
from spendtide.mining.features.trade import trade
from spendtide.report.resolved import resolve
from spendtide.report.results import MonthResults
from spendtide.schemas.month import Month
from spendtide.schemas.tables.core import COVERAGE, ORDERS
from spendtide.schemas.tables.meta import CHECKS
from spendtide.warehouse.published import Published
from support.findings import Found, database_of
from support.market import core_tables, order
from support.steps import make_settings, run_steps

IN_MARKET = pl.col("source") == "market"


COMPARING = [trade, panels, development, volumes, spend_figures]
TWO_YEARS = [month.first_day for month in Month(2023, 1).through(Month(2024, 12))]


def section(view, steps, orders, covered=True, checks=()):
    tables, months = core_tables(orders)
    tables = run_steps(steps, tables | {COVERAGE: tables[COVERAGE].filter(covered)}, months)
    return drawn(view, tables | {CHECKS: pl.DataFrame(checks, CHECKS.schema)}, months[-1])


def drawn(view, tables, month):
    with database_of(tables) as connection:
        return resolve(view, MonthResults(Published(connection), month, make_settings()))


def test_a_source_that_starts_within_the_month_is_said_to_be_left_out_and_is_drawn():
    orders = [order("2024-01-10"), order("2024-02-10", 110), order("2024-02-20", 500, source="invoices")]
    assert section(summary, COMPARING, orders, IN_MARKET).answer == (
        "Spend was DKK 610. In sources that cover both months, that is DKK 10.00 (10%) more than in January 2024."
    )
    chart = section(spend, COMPARING, orders, IN_MARKET).blocks[0]
    assert sum(bar["spend"] for bar in chart.spec["data"]["values"]) == 710


def test_a_source_that_closed_last_year_is_said_to_be_left_out():
    orders = [
        *(order(day) for day in TWO_YEARS),
        *(order(day, 900, source="invoices") for day in TWO_YEARS[:12]),
    ]
    covered = IN_MARKET | (pl.col("month") < date(2024, 1, 1))
    shown = section(spend, [trade, volumes, spend_figures], orders, covered)
    assert shown.answer.startswith(
        "Spend was DKK 1,200 in the last twelve months. Like for like, that is +DKK 0.00"
    )


def with_cards(supplier, total):
    """Elm has 500 a month and then 100, beside a steady 500. Cards start in the second year."""
    return [
        *(order(day, 500, "Oak") for day in TWO_YEARS),
        *(order(day, 500 if day.year == 2023 else 100, "Elm") for day in TWO_YEARS),
        *(order(day, total, supplier, source="new market") for day in TWO_YEARS[12:]),
    ]


def test_trade_that_moves_to_a_new_source_is_no_fall():
    orders = with_cards("Elm", 410)
    assert section(summary, COMPARING, orders).answer == (
        "Spend was DKK 1,010. In sources that cover both months, that is no less than in December 2023, "
        "and the same as in November 2024. Trade that seems to have moved to or from other sources counts too. "
        "Over all sources, the change on December 2023 is +DKK 10.00. "
        "That is the truer figure if trade has moved from one source to another."
    )
    assert "Like for like, that is −DKK 120 (−1%)" in section(spend, COMPARING, with_cards("Elm", 390)).answer


def test_a_fall_beside_a_new_source_with_other_suppliers_stands_with_the_change_over_all():
    assert section(summary, COMPARING, with_cards("Fir", 410)).answer == (
        "Spend was DKK 1,010. In sources that cover both months, that is DKK 400 (40%) less than in December 2023, "
        "and the same as in November 2024. Over all sources, the change on December 2023 is +DKK 10.00. "
        "That is the truer figure if trade has moved from one source to another."
    )
    assert "Over all" not in section(summary, COMPARING, with_cards("Fir", 100)).answer


def test_a_new_source_with_the_same_suppliers_is_no_growth():
    orders = [
        *(
            order(day, total if day.year == 2023 else 300 - total, name)
            for day in TWO_YEARS
            for name, total in (("a", 100), ("b", 200))
        ),
        *(order(day, 100, name, source="invoices") for day in TWO_YEARS[12:] for name in "ab"),
    ]
    assert "Like for like, that is +DKK 0.00" in section(spend, COMPARING, orders).answer


def test_a_ledger_that_hands_over_in_mid_month_is_no_fall():
    orders = [
        *(order(day, 100) for day in TWO_YEARS[:17]),
        order("2024-06-03", 45),
        order("2024-06-17", 55, source="new market"),
    ]
    assert (
        "the same as in June 2023, and the same as in May 2024"
        in section(summary, COMPARING, orders, IN_MARKET).answer
    )


def test_a_month_that_a_source_lacks_is_not_compared():
    gap = date(2023, 12, 1)
    orders = [
        *(order(day, 100 if day.year == 2023 else 90) for day in TWO_YEARS),
        *(order(day, 120, source="invoices") for day in TWO_YEARS if day != gap),
    ]
    check = {"month": gap, "source": "invoices", "check_name": "orders_swing", "outcome": "warned"}
    checks = [check | {"value": 0.0, "detail": "0 orders, where 1 are usual"}]
    shown = section(summary, COMPARING, orders, checks=checks)
    assert "DKK 10.00 (10%) less than in December 2023" in shown.answer and "Over all" not in shown.answer
    assert (
        shown.warning == "Orders may be missing from invoices in December 2023: 0 orders, where 1 are usual."
    )
    assert "Like for like, that is −DKK 120 (−5%)" in section(spend, COMPARING, orders, checks=checks).answer


def test_the_largest_suppliers_share_is_of_the_spend_that_names_one():
    orders = [
        order("2024-01-10", total, name) for name, total in {"a": 80, "b": 20, "(unknown)": 900}.items()
    ]
    assert section(spend, [trade, volumes, spend_figures], orders).blocks[1].caption == (
        "80% of the spend with named suppliers goes to the largest 1 of 2."
    )


def test_without_a_risk_figure_no_count_at_risk_is_given():
    steps = [trade, supplier_history, supplier_signals, supplier_status]
    shown = section(suppliers, steps, [order(f"2024-01-1{day}") for day in range(5)])
    assert shown.answer == "Of 1 supplier tracked so far: 0 lost."


def test_what_is_on_no_line_has_no_category():
    tables, months = core_tables([order("2024-01-10", 100, category="Paper")])
    tables[ORDERS] = tables[ORDERS].with_columns(total=4 * pl.col("total"), remainder=3 * pl.col("total"))
    assert drawn(categories, run_steps([], tables, months), months[-1]).answer == (
        "The files and rules give a category to 25% of this month's purchases. "
        "DKK 300 of the orders' totals is on no line, and so has no category."
    )


def test_credits_on_contract_give_no_share_above_the_whole():
    orders = [
        order("2024-01-10", 500, is_off_contract=True),
        order("2024-01-10", -200, is_off_contract=False),
    ]
    answer = section(contracts, [contract_compliance], orders).answer
    assert answer == "DKK 500 was bought off contract in the last 1 month."


def test_a_source_that_closes_during_the_month_is_no_fall():
    orders = [
        *(order(f"2024-0{month}-28", total) for month, total in ((1, 100), (2, 90))),
        *(order(day, 50, "Oak", source="new market") for day in ("2024-01-10", "2024-01-28", "2024-02-10")),
    ]
    closed = make_settings().sources["shop"].model_copy(update={"last_month": Month(2024, 2)})
    settings = make_settings().model_copy(update={"sources": {"new market": closed}})
    tables, months = core_tables(orders)
    tables = run_steps([trade, source_months, *COMPARING[1:]], tables, months, settings)
    shown = drawn(summary, tables | {CHECKS: CHECKS.empty()}, months[-1])
    assert shown.answer.startswith(
        "Spend was DKK 140. In sources that cover both months, that is DKK 10.00 (10%) less than in January 2024."
    )
    assert shown.warning == "The source new market closed during the month, so changes leave it out."


def test_changes_on_a_year_before_name_the_months_that_they_leave_out():
    orders = [order(day, 100 * (day.year - 2022)) for day in TWO_YEARS if day != date(2024, 3, 1)] * 5
    shown = drawn(DEVELOPMENT.views[0], Found(DEVELOPMENT, orders).tables, Month(2024, 12))
    assert "not fully known: market 2023-03 and market 2024-03." in str(shown.rows)
