from functools import partial

import polars as pl
import pytest
from spendtide.mining.analyses.off_marketplace import tables
from spendtide.mining.analyses.off_marketplace.step import off_marketplace
from spendtide.mining.analyses.supplier_loss.step import supplier_status
from spendtide.mining.features.item_history import item_history
from spendtide.mining.features.panels import panels
from spendtide.mining.features.source_months import source_months
from spendtide.mining.features.supplier_history import supplier_history
from spendtide.mining.features.supplier_signals import supplier_signals
from spendtide.mining.features.trade import trade
from spendtide.schemas.tables.core import COVERAGE
from spendtide.schemas.tables.shared import NOTES
from support.market import analysed, core_tables, order
from support.steps import make_settings, run_steps

STEPS = [
    trade,
    item_history,
    panels,
    supplier_history,
    supplier_signals,
    supplier_status,
    off_marketplace,
]
invoice = partial(order, "2024-05-10", source="invoices")


def test_each_amount_gets_the_first_reason_that_fits():
    marketplace = [
        *(order(f"2024-01-0{day}", supplier="Gone", item="pen") for day in (2, 3, 4)),
        *(order(day, supplier="Slow", item="pen") for day in ("2024-01-02", "2024-02-15")),
        order("2024-05-02", item="pen"),
        order("2024-05-02", supplier="Itemless"),
    ]
    invoices = [
        invoice(1, "Stranger"),
        invoice(2, "Gone", item="pen"),
        invoice(3, company="Holdout", item="pen"),
        invoice(4, item="desk"),
        invoice(5, item="pen"),
        invoice(60, item="PEN"),
        invoice(-10, item="pen"),
        invoice(7, "Itemless", item="pen"),
        invoice(8, "(unknown)"),
    ]
    found = analysed(STEPS, [*marketplace, *invoices, invoice(9, "Slow", item="pen")])[tables.OFF_MARKETPLACE]
    assert found.sort("spend").select("spend", "orders", "reason").rows() == [
        (1, 1, tables.NEVER_THERE),
        (2, 1, tables.LEFT),
        (3, 1, tables.NOT_USED),
        (4, 1, tables.NOT_SOLD),
        (7, 1, tables.ITEMS_UNKNOWN),
        (8, 1, tables.UNMATCHABLE),
        (9, 1, tables.BYPASSED),
        (55, 2, tables.BYPASSED),
    ]


def test_a_month_that_only_one_system_covers_has_a_reason_and_no_answer():
    results = analysed(STEPS, [invoice()])
    assert results[tables.OFF_MARKETPLACE].is_empty() and results[NOTES].filter(
        step="off_marketplace"
    ).select("state", pl.col("note").str.contains("both cover")).row(0) == ("could not look", True)


@pytest.mark.parametrize(
    ("missing", "reason"), [("company", tables.ITEMS_UNKNOWN), ("supplier", tables.UNMATCHABLE)]
)
def test_a_marketplace_export_that_names_nobody_does_not_show_that_nobody_is_there(missing, reason):
    found = analysed(STEPS, [order("2024-05-02", **{missing: "(unknown)"}), invoice()])
    assert found[tables.OFF_MARKETPLACE]["reason"].to_list() == [reason]


def test_a_credit_follows_the_invoice_that_it_undoes():
    matched = order("2024-04-12", 5000, source="invoices", is_spend=False, matched_order_id="0")
    april = [
        order("2024-04-02", 5000, item="pen"),
        matched,
        order("2024-04-20", 900, source="invoices", item="pen"),
    ]
    may = [
        invoice(-5000, item="pen"),
        invoice(-900, item="credit note"),
        invoice(-20, item="goodwill"),
        invoice(30, item="pen"),
    ]
    found = analysed(STEPS, [*april, *may])[tables.OFF_MARKETPLACE]
    assert found.select("spend", "reason").rows() == [(-890, tables.BYPASSED)]


def test_a_company_that_ordered_in_a_closed_system_uses_the_marketplace():
    old, new = (
        order("2024-04-02", item="pen"),
        order("2024-05-02", company="Other", source="new market", item="pen"),
    )
    core, months = core_tables([old, new, invoice(item="pen")])
    core[COVERAGE] = core[COVERAGE].remove(source="market", month=months[-1].first_day)
    assert run_steps(STEPS, core, months)[tables.OFF_MARKETPLACE]["reason"].to_list() == [tables.BYPASSED]


@pytest.mark.parametrize("credited", ["2024-04-25", "2024-05-02"])
def test_an_invoice_that_is_credited_and_issued_again_is_still_for_the_marketplace_order(credited):
    april = [
        order("2024-04-02", 8000, item="pen"),
        order("2024-04-12", 8000, source="invoices", is_spend=False, matched_order_id="0"),
        order(credited, -8000, source="invoices", item="pen"),
    ]
    found = analysed(STEPS, [*april, invoice(8000, item="pen"), invoice(30, item="pen")])
    assert found[tables.OFF_MARKETPLACE]["spend"].to_list() == [30]


def reasons(orders):
    return analysed(STEPS, orders)[tables.OFF_MARKETPLACE].sort("spend").select("spend", "reason").rows()


def test_reasons_need_no_company_where_no_channel_names_one():
    orders = [order("2024-05-02", item="pen"), invoice(1, "Stranger"), invoice(2, item="pen")]
    assert reasons([row | {"company_id": "(unknown)"} for row in orders]) == [
        (1, tables.NEVER_THERE),
        (2, tables.BYPASSED),
    ]


def test_a_supplier_that_was_tried_once_over_a_year_ago_has_left():
    orders = [
        order("2023-05-02", supplier="Tried", item="pen"),
        order("2024-05-02"),
        invoice(5, "Tried", item="pen"),
    ]
    assert reasons(orders) == [(5, tables.LEFT)]


def test_a_part_credit_for_a_marketplace_order_is_no_outside_trade():
    matched = order("2024-04-12", 3000, source="invoices", is_spend=False, matched_order_id="0")
    orders = [
        order("2024-04-02", 3000, item="pen"),
        matched,
        invoice(-1200, item="pen"),
        invoice(5, "Stranger"),
    ]
    assert reasons(orders) == [(5, tables.NEVER_THERE)]


@pytest.mark.parametrize(("credit", "spend"), [(-1200, 200), (-150, 50)])
def test_a_credit_that_exceeds_all_outside_trade_is_for_a_marketplace_order(credit, spend):
    matched = order("2024-04-12", 3000, source="invoices", is_spend=False, matched_order_id="0")
    orders = [
        order("2024-04-02", 3000, item="pen"),
        matched,
        invoice(credit, item="pen"),
        invoice(200, item="pen"),
    ]
    assert reasons(orders) == [(spend, tables.BYPASSED)]


@pytest.mark.parametrize(
    ("matched", "older", "credits"),
    [([700, 300], 1500, [1000]), ([3000], 0, [150, 100, 50]), ([3000], 1100, [1200])],
    ids=["an invoice in rows", "a credit in rows", "beside older trade"],
)
def test_credits_for_a_marketplace_order_leave_outside_trade_as_it_is(matched, older, credits):
    rows = [
        order("2024-04-12", row, source="invoices", is_spend=False, matched_order_id="0") for row in matched
    ]
    rows += [order("2024-04-02", sum(matched), item="pen"), order("2024-01-20", older, source="invoices")]
    outside = [invoice(-credit, item="pen") for credit in credits] + [invoice(200, item="pen")]
    assert reasons(rows + outside) == [(200, tables.BYPASSED)]


def test_a_part_credit_for_an_outside_invoice_counts_beside_a_whole_one_for_an_order():
    matched = partial(order, "2024-04-12", source="invoices", is_spend=False)
    orders = [
        order("2024-04-02", 3000, item="pen"),
        matched(3000, matched_order_id="0"),
        matched(2000, matched_order_id="9"),
    ]
    outside = [invoice(total, item="pen") for total in (1000, -3000, -200)]
    assert reasons(orders + outside) == [(800, tables.BYPASSED)]


def test_a_credit_undoes_its_outside_invoice_at_a_higher_exchange_rate():
    euro = {"source": "invoices", "item": "pen", "original_currency": "EUR"}
    orders = [
        order("2024-04-02", 22350, item="pen", original_total=3000, original_currency="EUR"),
        order("2024-04-12", 22350, is_spend=False, matched_order_id="0", original_total=3000, **euro),
        order("2024-04-20", 7450, original_total=1000, **euro),
        order("2024-05-10", -7460, original_total=-1000, **euro),
    ]
    assert reasons(orders) == [(-7460, tables.BYPASSED)]


def test_a_company_uses_a_marketplace_without_companies_if_its_invoices_match_there():
    orders = [
        order("2024-05-02", company="Other", item="pen"),
        order("2024-01-02", 300, company="(unknown)", source="new market", item="pen"),
        order("2024-01-09", 300, source="invoices", is_spend=False, matched_order_id="1"),
        invoice(5, item="pen"),
        invoice(6, company="Holdout", item="pen"),
    ]
    assert reasons(orders) == [(5, tables.BYPASSED), (6, tables.NOT_USED)]


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        ({}, tables.ORDERS_MISSING),
        ({"last_month": "2024-04"}, tables.BYPASSED),
        ({"quiet_months": ["2024-05"]}, tables.BYPASSED),
    ],
)
def test_the_invoices_of_a_marketplace_whose_export_is_late_are_no_bypass(said, reason):
    small = [order(f"2024-0{month}-0{day}", item="pen") for month in (3, 4) for day in range(1, 7)]
    core, months = core_tables(
        [*small, order("2024-05-02", supplier="Other", source="new market"), invoice(item="pen")]
    )
    core[COVERAGE] = core[COVERAGE].remove(source="market", month=months[-1].first_day)
    source = {"orders": {"files": "*", "columns": {"order_date": "date", "total": "total"}}} | said
    found = run_steps([source_months, *STEPS], core, months, make_settings(sources={"market": source}))
    assert found[tables.OFF_MARKETPLACE]["reason"].to_list() == [reason]


def test_a_late_credit_for_an_outside_invoice_is_not_taken_for_a_smaller_matched_ones():
    matched = order("2024-04-12", 300, source="invoices", is_spend=False, matched_order_id="0")
    outside = order("2024-02-28", 9000, source="invoices", item="pen")
    orders = [order("2024-04-02", 300, item="pen"), matched, outside, invoice(-9000, item="pen")]
    assert reasons(orders) == [(-9000, tables.BYPASSED)]
