from datetime import date, timedelta
from functools import partial

import polars as pl
import pytest
from spendtide.mining.analyses import concentration, off_marketplace, recommendations, supplier_loss
from spendtide.mining.analyses.off_marketplace.tables import OFF_MARKETPLACE
from spendtide.mining.analyses.supplier_loss.findings import FINDERS
from spendtide.mining.analyses.supplier_loss.tables import SUPPLIER_STATUS
from spendtide.schemas.analysis import Analysis
from spendtide.schemas.tables.findings import ENDED_FINDINGS
from support.findings import Found
from support.market import order


def weekly(first, last, **given):
    return [order(first + timedelta(days), **given) for days in range(0, (last - first).days + 1, 7)]


@pytest.fixture(scope="module")
def outside():
    invoice = partial(order, "2024-02-10", source="invoices")
    marketplace = [order("2023-12-02", item="pen"), order("2024-02-02", supplier="Itemless")]
    invoices = [
        order("2023-12-01", 9000, source="invoices", item="pen"),  # For an order from before the data.
        order("2024-01-20", 40, source="invoices", item="pen"),
        invoice(500, item="pen"),
        invoice(100, "Stranger"),
        invoice(20, "Stranger", company="Holdout"),
        invoice(300, company="Holdout", item="pen"),
        invoice(400, item="desk"),
        invoice(700, "Itemless", item="pen"),
    ]
    return Found(off_marketplace.ANALYSIS, marketplace + invoices)


@pytest.mark.parametrize(
    ("kind", "sentence"),
    {
        "bypassed": "Co went round the marketplace for DKK 540 of items sold there in 2 months, DKK 500 of it this "
        "month. All of it went to Acme.",
        "not_using_marketplace": "Holdout does not use the marketplace, yet paid suppliers who sell there DKK 300 "
        "this month. All of it went to Acme.",
        "not_on_marketplace": "Stranger has never been on the marketplace, and invoiced DKK 120 this month. "
        "The largest part, DKK 100, was paid by Co.",
        "not_in_catalogue": "Acme invoiced DKK 400 for items that it has not sold on the marketplace this month. "
        "All of it was paid by Co.",
        "paid_outside": "Itemless is on the marketplace, but invoiced DKK 700 outside it this month. "
        "All of it was paid by Co.",
    }.items(),
)
def test_outside_spend(outside, kind, sentence):
    finding = outside.assert_finding(kind, sentence, "sum(total)")
    assert finding["at_stake"] == 4 * finding["amount"]  # Two months count as three.


@pytest.fixture(scope="module")
def losses():
    new_year, easter = date(2024, 1, 1), date(2024, 3, 31)
    pauses = ["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04", "2024-05-20", "2024-05-21"]
    orders = [
        *weekly(new_year, date(2024, 8, 31), supplier="Steady"),
        *weekly(new_year, date(2024, 4, 30), supplier="Gone"),
        *weekly(date(2023, 11, 6), date(2024, 2, 20), supplier="Early"),
        *weekly(new_year, easter, supplier="Direct"),
        *(order(day, supplier="Irregular") for day in pauses),
        order("2024-08-15", 250, "Direct", source="invoices"),
    ]
    return Found(supplier_loss.ANALYSIS, orders)


def test_a_lost_supplier(losses):
    sentence = (
        "Gone had an order on 2024-04-29 and no more by the end of August 2024, after DKK 1,800 in its last year. "
        "It had never paused for more than 7 days."
    )
    assert losses.assert_finding("supplier_lost", sentence, "sum(total)")["confidence"] >= 0.8


def test_a_supplier_that_has_paused_for_longer_before_is_not_reported(losses):
    statuses = losses.tables[SUPPLIER_STATUS].filter(supplier_id="Irregular")
    assert statuses.select("silent_days", "longest_gap_days").row(-1) == (102, 137)
    assert "Irregular" not in losses.findings["supplier_id"]


def test_a_finding_that_is_no_longer_listed_is_recorded_as_ended(losses):
    ended = losses.tables[ENDED_FINDINGS].filter(supplier_id="Early")
    assert ended.select(pl.col("month", "since_month").dt.month(), "amount").rows() == [(8, 5, 1600)]


def test_a_moved_supplier(losses):
    sentence = (
        "Direct left the marketplace after 2024-03-25, with DKK 1,300 of yearly trade. "
        "It has lately invoiced DKK 250 outside it."
    )
    losses.assert_finding("supplier_moved", sentence, "sum(total)")


def test_a_supplier_at_risk():
    status = {
        "month": date(2024, 1, 1), "supplier_id": "Acme", "status": "at_risk", "status_since": date(2024, 1, 1),
        "explanation": "", "spend_at_stake": 500, "last_order_date": date(2024, 1, 29), "silent_days": 2,
        "order_days": 5, "loss_risk": 0.5, "indicator_1": "it has one customer",
    }  # fmt: skip
    tables = {SUPPLIER_STATUS: SUPPLIER_STATUS.conform(pl.DataFrame([status]))}
    found = Found(Analysis(finders=FINDERS), weekly(date(2024, 1, 1), date(2024, 1, 31)), tables=tables)
    sentence = "Acme, worth DKK 500 a year, has a 50% risk of falling silent. The strongest sign: it has one customer."
    found.assert_finding("supplier_at_risk", sentence, "sum(total) * 0.5")


@pytest.mark.parametrize(
    ("after", "sentence"),
    [
        (
            [22, 6, 1, 1],
            "At Co, the busiest 2 buyers placed 93% of the last three months' orders, up from 33% in the three to "
            "2024-06; all those orders came to DKK 9,000. 4 colleagues went quiet since then, while its volume "
            "held up.",
        ),
        (
            [30],
            "At Co, 1 buyer placed 100% of the last three months' orders, up from 33% for the busiest 2 in the "
            "three to 2024-06; all those orders came to DKK 9,000. 5 colleagues went quiet since then, while its "
            "volume held up.",
        ),
    ],
)
def test_channelled_trade(after, sentence):
    orders = [
        order(f"2024-{month:02}-15", buyer=f"b{buyer}")
        for month in range(1, 10)
        for buyer, orders in enumerate([5] * 6 if month < 7 else after)
        for _ in range(orders)
    ]
    Found(concentration.ANALYSIS, orders).assert_finding("channelled", sentence, "sum(total)")


def test_a_suggestion_has_no_amount():
    bought = {"Printer": "abcyz", "Toner": "abc"}
    orders = [order("2024-01-15", buyer=buyer, item=item) for item in bought for buyer in bought[item]]
    sentence = "“Toner” is the first thing to show 2 buyers who have never bought it. It has been bought by 3 others."
    Found(recommendations.ANALYSIS, orders).assert_finding("suggestion", sentence, "NULL")


def test_parts_of_outside_spend_above_their_whole_are_said_to_be_before_credits():
    invoice = partial(order, supplier="Stranger", source="invoices")
    orders = [order("2024-01-02"), invoice("2024-01-10", -200, company="Lab"), invoice("2024-02-10", 500)]
    Found(off_marketplace.ANALYSIS, orders).assert_finding(
        "not_on_marketplace",
        "Stranger has never been on the marketplace, and invoiced DKK 300 in 2 months after credits, and DKK 500 "
        "this month. The largest part, DKK 500, was paid by Co, before credits elsewhere.",
        "sum(total)",
    )


def test_months_without_outside_spend_count_towards_a_year():
    orders = [order("2024-01-10"), order("2024-01-10", 0, source="invoices")]
    found = Found(
        off_marketplace.ANALYSIS, [*orders, order("2024-06-10", 10_000, "Stranger", source="invoices")]
    )
    assert found.findings.select("amount", "at_stake").rows() == [(10_000, 20_000)]


def test_outside_spend_without_companies_is_yours_and_only_possible_in_the_first_month():
    orders = [order("2024-01-02", item="pen"), order("2024-01-20", 400, source="invoices", item="pen")]
    found = Found(off_marketplace.ANALYSIS, [row | {"company_id": "(unknown)"} for row in orders])
    sentence = (
        "You went round the marketplace for DKK 400 of items sold there this month. All of it went to Acme."
    )
    assert found.assert_finding("bypassed", sentence, "sum(total)")["confidence"] == 0.25


def test_outside_spend_is_told_for_twelve_months_at_most():
    days = [date(2023 + number // 12, number % 12 + 1, 10) for number in range(16)]
    orders = [row for day in days for row in (order(day), order(day, 1000, "Stranger", source="invoices"))]
    findings = Found(off_marketplace.ANALYSIS, orders).findings
    assert findings.select("amount", "at_stake").rows() == [(12_000, 12_000)]


@pytest.mark.parametrize(
    ("february", "amount"),
    [
        ({5: 500, 10: -9000}, 500),
        ({5: 500, 10: -3000}, 500),
        ({5: -200, 10: 500}, 500),
        ({5: 500, 10: -200}, 300),
        ({5: 500, 10: -9000, 11: 9000}, 500),
    ],
    ids=["in full", "more than was invoiced since", "before the next invoice", "after it", "issued again"],
)
def test_a_credit_is_left_out_with_its_invoice_of_the_first_month(february, amount):
    invoice = partial(order, source="invoices", item="pen")
    orders = [order("2024-01-02", item="pen"), invoice("2024-01-03", 9000)]
    orders += [invoice(date(2024, 2, day), total) for day, total in february.items()]
    found = Found(off_marketplace.ANALYSIS, orders)
    found.assert_finding(
        "bypassed",
        f"Co went round the marketplace for DKK {amount} of items sold there this month. All of it went to Acme.",
        "sum(total)",
    )
    assert found.tables[OFF_MARKETPLACE]["spend"].sum() == 9000 + sum(february.values())


@pytest.mark.parametrize("through", ["2024-12-10", "2025-01-10"])
def test_a_credit_counts_for_as_long_as_its_invoice(through):
    invoice = partial(order, supplier="Stranger", source="invoices")
    orders = [order("2024-01-02"), invoice("2024-01-10", 300), invoice("2024-02-10", -300)]
    findings = Found(off_marketplace.ANALYSIS, [*orders, invoice(through, 500)]).findings
    assert findings["amount"].to_list() == [500]
