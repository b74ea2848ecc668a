"""Findings about contracts, on hand-worked orders."""

from datetime import date

import polars as pl
import pytest
from spendtide.mining.analyses import contracts
from spendtide.mining.analyses.contracts.tables import CONTRACT_COMPLIANCE, CONTRACT_USE
from spendtide.schemas.tables.core import CONTRACT_TERMS, CONTRACTS
from spendtide.schemas.tables.shared import NOTES
from support.findings import Found
from support.market import order

JANUARY = date(2024, 1, 1)


def flagged(off_by_month):
    """Each month 1,000 goes on gloves, of which the given part is off contract, and 100 on tape, all off."""
    orders = []
    for number, off in enumerate(off_by_month, 1):
        day = date(2024, number, 10)
        orders += [
            order(day, 1000 - off, item="Gloves", is_off_contract=False),
            order(day, off, item="Gloves", is_off_contract=True),
            order(day, 100, company="Lab", item="Tape", is_off_contract=True),
        ]
    return Found(contracts.ANALYSIS, orders)


def test_a_rise_names_what_left_its_contract():
    flagged([0, 10, 20, 700, 800, 900]).assert_finding(
        "off_contract_rise",
        "DKK 2,700 was bought off contract in the last 3 months, 82% of spend, up from 10% in the 3 before. "
        "DKK 2,400 of it went on items that had been bought mostly on contract. "
        "It grew most at Co (+DKK 2,370) and on Gloves (+DKK 2,370).",
        "sum(total)",
    )


def test_what_has_no_contract_is_told_by_supplier_or_else_by_item():
    orders = []
    for number in range(1, 7):
        day = date(2024, number, 10)
        orders += [
            order(day, 1000, "(unknown)", item="Gloves", is_off_contract=number > 3),
            order(day, 300, "(unknown)", item="Masks", is_off_contract=number % 2 == 0),
            *(order(day, 100, item=item, is_off_contract=True) for item in ("Tape", "Glue")),
        ]
    found = Found(contracts.ANALYSIS, [*orders, order(JANUARY, 900, "One job", is_off_contract=True)])
    found.assert_finding(
        "contract_lapsed",
        "All spend on “Gloves” has been off contract since 2024-04: DKK 3,000. "
        "In up to twelve months before, DKK 3,000 of DKK 3,000 was on contract.",
        "sum(total)",
    )
    found.assert_finding(
        "no_contract",
        "DKK 1,200 was spent with Acme in the last 6 months, none of it on contract. "
        "There were orders in 6 of those months.",
        "sum(total)",
    )
    assert found.kinds.count("contract_lapsed") == found.kinds.count("no_contract") == 1


def test_one_large_order_is_no_trend():
    flagged([20, 10, 30, 0, 900, 0]).assert_finding(
        "off_contract",
        "DKK 1,560 was bought off contract in the last 6 months, 24% of spend. "
        "It is largest at Co (DKK 960) and on Gloves (DKK 960).",
        "sum(total)",
    )


def test_without_field_or_file_it_says_what_would_let_it_look():
    found = Found(contracts.ANALYSIS, [order("2024-01-10")])
    state, note = found.tables[NOTES].filter(topic="off-contract spend").select("state", "note").row(0)
    assert (found.kinds, state) == ([], "could not look")
    assert "a contract column" in note and "a file that lists the contracts" in note


@pytest.fixture(scope="module")
def filed():
    return under_contracts()


def under_contracts(through=None, has_top_up=False, **settings):
    def contract(name, start, end=None, ceiling=None):
        dates = {"start_date": start, "end_date": end, "first_month": JANUARY}
        return {"contract": name, "ceiling": ceiling, "is_renewed": False} | dates

    listed = [
        contract("Office", date(2024, 1, 5), date(2024, 4, 30)),
        contract("Vans", JANUARY, ceiling=1000),
        *[contract("Top-up", date(2024, 1, 8), date(2024, 2, 15))] * has_top_up,
    ]
    terms = pl.DataFrame(
        [
            ("Office", "Acme", "Paper", None, None, None),
            ("Office", "Acme", None, "Acme/Pens", 10, "box"),
            ("Office", None, "Paper", None, None, None),
            ("Vans", "Hire", None, None, None, None),
            ("Top-up", None, "Paper", None, None, None),
        ],
        schema=["contract", "supplier_id", "category", "item_id", "agreed_price", "agreed_unit"],
        orient="row",
    ).with_columns(
        agreed_currency=pl.lit("DKK"), first_month=JANUARY, is_reserved=pl.col("supplier_id").is_null()
    )
    orders = [
        order("2024-01-04", 70, "Bolt", category="Paper"),  # Before the contract.
        order("2024-01-10", 500, category="Paper"),
        order("2024-01-10", 300, "Bolt", category="Paper"),
        order("2024-02-10", 200, "Corner", category="Paper"),
        order("2024-02-10", 40, "Corner", category="Food"),
        order("2024-01-10", 100, item="Pens", quantity=10, unit="box"),
        order("2024-02-10", 240, item="Pens", quantity=20, unit="Box"),
        order("2024-02-11", -24, item="Pens", quantity=-2, unit="box"),
        order("2024-02-12", 90, item="Pens", quantity=1, unit="crate"),
        order("2024-01-10", 400, "Hire"),
        order("2024-02-10", 500, "Hire"),
    ]
    tables = {
        CONTRACTS: CONTRACTS.conform(pl.DataFrame(listed)),
        CONTRACT_TERMS: CONTRACT_TERMS.conform(terms),
    }
    return Found(contracts.ANALYSIS, orders, through, tables, **settings)


def test_a_price_in_another_unit_is_said_to_be_unchecked(filed):
    [(month, note)] = filed.tables[NOTES].filter(step="contract_compliance").select("month", "note").rows()
    assert month == date(2024, 2, 1) and note.startswith("The price is not checked on 1 line under Office,")


def test_the_file_decides_what_is_on_contract(filed):
    sums = filed.tables[CONTRACT_COMPLIANCE].select(pl.col("spend", "off_contract_spend").sum())
    assert sums.row(0) == (2416, 70 + 300 + 200 + 40)
    assert filed.tables[CONTRACT_USE]["used"].to_list() == [600, 400, 906, 900]


def test_buying_elsewhere(filed):
    filed.assert_finding(
        "contract_bypassed",
        "DKK 500 went to other suppliers in the last 2 months, for what contract Office covers. "
        "Bolt had DKK 300 of it.",
        "sum(total)",
    )


def test_an_internal_supplier_is_neither_off_contract_nor_a_bypass_but_uses_its_own_contract():
    found = under_contracts(internal_suppliers=["Bolt", "Hire"])
    amounts = dict(found.findings.select("kind", "amount").iter_rows())
    assert (amounts["contract_bypassed"], amounts["off_contract"], amounts["contract_ceiling"]) == (
        200,
        240,
        900,
    )


@pytest.mark.parametrize(("month", "is_found"), [("2024-03", True), ("2024-04", False), ("2024-05", False)])
def test_no_orders_are_sent_to_a_contract_that_has_ended(month, is_found):
    assert ("contract_bypassed" in under_contracts(month).kinds) == is_found


def test_a_short_contract_that_has_ended_takes_no_bypass_from_one_that_runs():
    assert under_contracts(has_top_up=True).findings.filter(kind="contract_bypassed")["amount"].item() == 500


def test_prices_above_the_agreed_are_net_of_returns_and_in_the_same_unit(filed):
    filed.assert_finding(
        "above_agreed_price",
        "DKK 36.00 was paid above the prices of contract Office in the last month. "
        "Those lines cost 20% more than agreed. Pens makes up all of it.",
        "sum((price - 10) * quantity)",
    )


def test_a_contract_near_its_end(filed):
    filed.assert_finding(
        "contract_ending",
        "Contract Office ends on 2024-04-30, with DKK 906 spent under it in the last 2 months. "
        "The contracts file has no successor for all that it covers.",
        "sum(total)",
    )


def test_a_contract_near_its_ceiling(filed):
    filed.assert_finding(
        "contract_ceiling",
        "Contract Vans has used DKK 900 of its ceiling of DKK 1,000 (90%). "
        "Spend under it has averaged DKK 450 a month over the last 2 months.",
        "sum(total)",
    )


def test_a_source_that_starts_is_no_rise():
    days = [date(2024, number, 10) for number in range(1, 7)]
    orders = [order(day, is_off_contract=False) for day in days]
    orders += [order(day, source="invoices", is_off_contract=True) for day in days[3:]]
    assert Found(contracts.ANALYSIS, orders).findings.select("kind", "amount").rows() == [
        ("off_contract", 300)
    ]


def test_a_source_that_says_nothing_of_contracts_hides_no_rise():
    days = [date(2024, number, 10) for number in range(1, 7)]
    orders = [order(day, is_off_contract=day.month > 3) for day in days]
    assert (
        "off_contract_rise" in Found(contracts.ANALYSIS, [*orders, order(days[-1], source="invoices")]).kinds
    )


def test_a_part_above_its_whole_is_said_to_be_before_credits():
    orders = [
        order(JANUARY, total, company=name, is_off_contract=True)
        for name, total in (("Co", 500), ("Lab", -200))
    ]
    why = Found(contracts.ANALYSIS, orders).findings["why"].item()
    assert why == "It is largest at Co (DKK 500), before credits elsewhere."


def test_a_supplier_with_more_than_all_that_bypassed_a_contract(filed):
    orders = [
        order("2024-01-10", total, name, category="Paper")
        for name, total in (("Bolt", 500), ("Corner", -200))
    ]
    tables = {table: filed.tables[table] for table in (CONTRACTS, CONTRACT_TERMS)}
    findings = Found(contracts.ANALYSIS, orders, tables=tables).findings.filter(kind="contract_bypassed")
    assert findings.select("amount", "why").row(0) == (300, "Bolt had DKK 500, before credits elsewhere.")


@pytest.mark.parametrize(("credit", "left"), [(-200, []), (-50, [150]), (-900, [200])])
def test_a_credit_of_the_difference_settles_an_overcharge(filed, credit, left):
    orders = [
        order(f"2024-0{n}-10", total, item="Pens", quantity=100) for n, total in ((1, 1200), (2, credit))
    ]
    tables = {table: filed.tables[table] for table in (CONTRACTS, CONTRACT_TERMS)}
    findings = Found(contracts.ANALYSIS, orders, tables=tables).findings
    assert findings.filter(kind="above_agreed_price")["amount"].to_list() == left


def test_a_rebate_refunds_no_more_than_was_overpaid(filed):
    totals = ((1, 1200), (2, -150), (2, -300), (3, 1100))
    orders = [order(f"2024-0{n}-10", total, item="Pens", quantity=100) for n, total in totals]
    tables = {table: filed.tables[table] for table in (CONTRACTS, CONTRACT_TERMS)}
    findings = Found(contracts.ANALYSIS, orders, tables=tables).findings
    assert findings.filter(kind="above_agreed_price")["amount"].to_list() == [100]


def overpaid(filed, *deals):
    """Pens are agreed at 10. A deal is a month, a total and a quantity."""
    orders = [order(f"{month}-10", total, item="Pens", quantity=units) for month, total, units in deals]
    endless = filed.tables[CONTRACTS].with_columns(end_date=pl.lit(None, pl.Date))
    tables = {CONTRACTS: endless, CONTRACT_TERMS: filed.tables[CONTRACT_TERMS]}
    findings = Found(contracts.ANALYSIS, orders, tables=tables).findings
    return findings.filter(kind="above_agreed_price")["amount"].to_list()


def test_a_credit_of_half_the_agreed_price_is_a_correction(filed):
    assert overpaid(filed, ("2024-01", 1500, 100), ("2024-02", -500, -100)) == []


@pytest.mark.parametrize("quantity", [None, 0])
def test_a_credit_without_a_quantity_is_a_correction(filed, quantity):
    assert overpaid(filed, ("2024-01", 1200, 100), ("2024-02", -150, quantity)) == [50]


@pytest.mark.parametrize(
    ("later", "left"),
    [
        ([("2024-02", 1300, 100)], [300]),
        ([("2025-01", 1300, 100)], [300]),
        ([("2025-01", 1300, 100), ("2025-01", -300, -100)], []),
    ],
)
def test_a_refund_hides_no_later_overcharge(filed, later, left):
    assert overpaid(filed, ("2024-01", 1200, 100), ("2024-02", -200, -100), *later) == left


def test_a_refund_of_an_overcharge_before_the_period_is_not_listed(filed):
    pens = filed.tables[CONTRACT_TERMS].filter(agreed_price=10)
    ink = pens.with_columns(pl.col("item_id", "description").str.replace_many({"Pens": "Ink", "pens": "ink"}))
    endless = filed.tables[CONTRACTS].with_columns(end_date=pl.lit(None, pl.Date))
    orders = [
        order("2024-01-10", 1200, item="Pens", quantity=100),
        order("2024-02-10", -200, item="Pens", quantity=-100),
        order("2024-02-12", 1200, item="Ink", quantity=100),
        order("2024-03-12", -50, item="Ink", quantity=-100),
        order("2025-01-10", 1100, item="Pens", quantity=100),
    ]
    found = Found(
        contracts.ANALYSIS, orders, tables={CONTRACTS: endless, CONTRACT_TERMS: pl.concat([pens, ink])}
    )
    finding = found.findings.filter(kind="above_agreed_price").row(0, named=True)
    assert finding["amount"] == 250
    assert found.tables[CONTRACT_USE].filter(month=date(2025, 1, 1))["overpaid_12m"].sum() == 250
    sentence = f"{finding['finding']} {finding['why']}"
    found.assert_finding(
        "above_agreed_price", sentence, "sum(total) - 10 * sum(quantity) FILTER (quantity > 0)"
    )


def test_an_internal_supplier_needs_no_contract():
    orders = [order(date(2024, number, 10), is_off_contract=True) for number in range(1, 7)]
    found = Found(contracts.ANALYSIS, orders, internal_suppliers=["Acme"])
    assert found.kinds == [] and found.tables[NOTES].filter(topic="off-contract spend").is_empty()


def test_a_source_that_comes_to_be_judged_is_no_rise():
    orders = []
    for number in range(1, 13):
        day = date(2024, number, 10)
        orders += [
            order(day, 1000, item="Gloves", is_off_contract=False),
            order(day, 700, "Cafe", source="invoices", is_off_contract=True if number > 6 else None),
        ]
    found = Found(contracts.ANALYSIS, orders)
    young = order("2024-12-10", 1, "Cafe", source="new market", is_off_contract=True)
    assert "no_contract" in Found(contracts.ANALYSIS, [*orders, young]).kinds
    assert "off_contract_rise" not in found.kinds
    found.assert_finding(
        "no_contract",
        "DKK 4,200 was spent with Cafe in the last 6 months, none of it on contract. "
        "There were orders in 6 of those months.",
        "sum(total)",
    )
