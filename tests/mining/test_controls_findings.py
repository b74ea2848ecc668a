import json
from datetime import date, timedelta
from decimal import Decimal

import pytest
from spendtide.mining.analyses.controls import ANALYSIS
from spendtide.mining.analyses.controls.step import order_controls
from spendtide.mining.analyses.controls.tables import LIKELY_DUPLICATES, SPLIT_ORDERS
from spendtide.schemas.tables.shared import NOTES
from support.findings import Found
from support.market import core_tables, order
from support.steps import make_settings, run_steps


def invoice(day, total, supplier, number):
    return order(day, total, supplier, dimensions=json.dumps({"invoice": number}))


@pytest.fixture(scope="module")
def found():
    orders = [
        order("2024-03-04", 5000, "Keyed twice", order_id="INV-017"),
        order("2024-04-20", 5000, "Keyed twice", buyer="bob", order_id="17#2"),
        *[order("2024-04-10", 9, "Keyed twice")] * 2,
        invoice("2024-03-01", 70, "One invoice", "A 1"),
        invoice("2024-04-01", 70, "One invoice", "a-1"),
        *[invoice("2024-04-01", 60, "Two invoices", number) for number in ("A1", "A2")],
        *[invoice(f"2024-04-{day}", 60, "No invoice", "n/a") for day in ("01", "20")],
        *[order(f"2024-04-0{day}", 50, "One buyer", order_id=f"b{day}") for day in (1, 2)],
        *[order("2024-04-01", 40, "Two buyers", buyer=buyer) for buyer in ("ann", "bob")],
        *[order("2024-04-01", 30, "List price", company=f"Unit {n % 3}") for n in range(10)],
        *[order(f"2024-0{month}-01", month, "Hotel") for month in (2, 3, 4)] * 2,
        *[order("2024-04-01", total, "One credit") for total in (20, 20, 20, -20)],
        *[order("2024-04-01", 15, "No ids", order_id=f"4be0c01a44b2ec50-1{end}") for end in ("", "#2")],
        order("2024-03-01", -10, "Old credit"),
        *[order("2024-04-01", 10, "Old credit")] * 2,
        *[order("2024-04-15", total, "Split") for total in (600, 700)],
    ]
    return Found(ANALYSIS, orders, controls={"approval_limit": 1000})


def test_repeats_are_graded_by_their_evidence(found):
    april = found.tables[LIKELY_DUPLICATES].filter(month=found.findings["month"][0])
    assert sorted(april.select("supplier_id", "grade").rows()) == [
        ("Hotel", "habit"),
        ("Keyed twice", "medium"),
        ("Keyed twice", "strong"),
        *[("List price", "habit")] * 7,
        ("No ids", "medium"),
        ("Old credit", "medium"),
        ("One buyer", "medium"),
        ("One credit", "medium"),
        ("One invoice", "strong"),
        ("Two buyers", "weak"),
        ("Two invoices", "weak"),
    ]


def test_the_id_without_its_month_dismisses_the_repeats_of_every_grade():
    orders = [order("2024-04-01", 50, buyer=buyer) for buyer in ("ann", "bob")] + [order("2024-04-09", 9)] * 2
    weak, best = Found(ANALYSIS, orders).findings.sort("confidence")["finding_id"]
    assert Found(ANALYSIS, orders, dismissed=[best]).findings["finding_id"].to_list() == [weak]
    assert Found(ANALYSIS, orders, dismissed=[best.removesuffix("-2024-04")]).kinds == []


def test_duplicate(found):
    sentence = (
        "Co may have paid Keyed twice DKK 5,000 twice: order 17#2 repeats the amount of order INV-017 within 47 days. "
        "The invoice number or reference is the same. No credit had cancelled the repeat by the end of April 2024."
    )
    finding = found.assert_finding("duplicate", sentence, "sum(total) FILTER (role = 'subject')")
    assert finding["confidence"] == 0.9


@pytest.mark.parametrize(
    ("days", "words"),
    [
        ((2, 4), "DKK 600 twice: an order of 2024-04-04 repeats the amount of another within 2 days."),
        ((2, 2, 2), "DKK 1,200 too much: 2 orders of 2024-04-02 repeat the amounts of others on the same day."),
    ],
)  # fmt: skip
def test_orders_without_ids_go_by_their_dates(days, words):
    orders = [order(f"2024-04-0{day}", 600, order_id=f"{place:016x}-1") for place, day in enumerate(days)]
    assert Found(ANALYSIS, orders).findings["finding"].to_list() == [f"Co may have paid Acme {words}"]


def test_lesser_evidence_is_less_sure_and_a_habit_is_no_finding(found):
    rows = found.findings.select("supplier_id", "confidence", "why").rows()
    causes = {supplier: (confidence, why.split(". ")[0]) for supplier, confidence, why in rows}
    assert causes["One buyer"] == (0.4, "ann placed both, and such repeats are not a habit")
    assert causes["Two buyers"] == (0.25, "The buyers differ, so these may be separate purchases")
    assert causes["Two invoices"] == (0.25, "The references differ, so these may be separate purchases")
    assert causes.keys().isdisjoint(["Hotel", "List price"])


def test_a_doubled_day_is_one_finding_and_leaves_only_the_repeats_within_it():
    day = [order("2024-04-02", 10 + n, f"Shop {n}") for n in range(10)]
    day += [order("2024-04-02", -5, "Refund"), *[order("2024-04-02", 70, "Twice anyway")] * 2]
    few = [order("2024-04-03", 1, "Alone that day")] * 2
    found = Found(ANALYSIS, [*day, *day, *few, order("2024-04-02", 500, "Single")])
    sentence = (
        "Most orders of 2024-04-02 appear twice in the source market: 13 copies add DKK 280 to spend. Each has the "
        "day, buyer, supplier and amount of another order. With 12 suppliers at once, a fault in the export is "
        "likelier than double payments."
    )
    found.assert_finding("doubled_days", sentence, "sum(total) FILTER (role = 'subject')")
    assert found.findings.filter(kind="duplicate")["supplier_id"].to_list() == ["Alone that day"]
    grades = found.tables[LIKELY_DUPLICATES].filter(supplier_id="Twice anyway")["grade"]
    assert sorted(grades) == ["doubled day", "doubled day", "habit"]


def test_split_order(found):
    sentence = (
        "ann of Co ordered DKK 1,300 from Split in 2 orders, each within the approval limit. "
        "They were placed on the same day, and together came to more than the limit."
    )
    assert found.assert_finding("split_order", sentence, "sum(total)")["confidence"] == 0.6


def test_both_are_found_in_an_export_that_names_no_company():
    orders = [
        *[order(f"2024-04-0{day}", 50, "Acme", company="(unknown)", order_id=f"b{day}") for day in (1, 2)],
        *[order("2024-04-15", total, "Split", company="(unknown)") for total in (600, 700)],
    ]
    found = Found(ANALYSIS, orders, controls={"approval_limit": 1000})
    repeat = (
        "You may have paid Acme DKK 50.00 twice: order b2 repeats the amount of order b1 within 1 day. "
        "ann placed both, and such repeats are not a habit. "
        "No credit had cancelled the repeat by the end of April 2024."
    )
    found.assert_finding("duplicate", repeat, "sum(total) FILTER (role = 'subject')")
    split = (
        "ann ordered DKK 1,300 from Split in 2 orders, each within the approval limit. "
        "They were placed on the same day, and together came to more than the limit."
    )
    found.assert_finding("split_order", split, "sum(total)")


@pytest.mark.parametrize(("supplier", "state"), [("(unknown)", "could not look"), ("Acme", "limited")])
def test_orders_without_a_supplier_are_no_all_clear(supplier, state):
    orders = [*[order("2024-04-01", 100, "(unknown)")] * 2, order("2024-04-01", 5, supplier)]
    tables = run_steps(
        [order_controls], *core_tables(orders), make_settings(controls={"approval_limit": 150})
    )
    assert tables[LIKELY_DUPLICATES].is_empty()
    assert tables[NOTES].filter(step="order_controls").select("topic", "state").rows() == [
        ("duplicates", state),
        ("split orders", state),
    ]


def test_repeats_and_credits_are_matched_in_the_currency_paid():
    def in_dollars(day, dollars, rate, supplier):
        return order(day, dollars * rate, supplier, original_total=dollars, original_currency="USD")

    orders = [
        *(in_dollars(f"2024-04-0{day}", 100, day + 5, "Rate moved") for day in (1, 2)),
        *[in_dollars("2024-04-01", 100, 6, "Credited")] * 2,
        in_dollars("2024-04-20", -100, 7, "Credited"),
    ]
    assert Found(ANALYSIS, orders).findings.select("supplier_id", "amount").rows() == [("Rate moved", 700)]


TWICE = [(4, 800, 40), (6, 800, 40)]
TWO_LINES_TWICE = [(4, 500, 40), (4, 300, 40), (6, 500, 40), (6, 300, 40)]
THRICE = [(4, 500, 30), (5, 500, 30), (8, 500, 30)]
# Each order's day, total and invoice, and what is then still repeated.
CREDITED = {
    "rebilled twice": ([(1, 900, 10), (11, -900, 10), (11, 900, 11), (14, 900, 11)], 900),
    "rebilled at once, twice": ([(9, 900, 10), (11, -900, 10), (11, 900, 11), (14, 900, 11)], 900),
    "both credited, and rebilled": ([*TWICE, (6, -800, 40), (6, -800, 40), (6, 800, 41)], 0),
    "one of three credited": ([(9, 900, 10), (9, 900, 11), (11, 900, 12), (12, -900, 11)], 900),
    "two of three credited": ([(9, 900, 10), (9, 900, 11), (9, 900, 12), (12, -900, 10), (12, -900, 11)], 0),
    "two at once": ([*THRICE, (1, 1000, 7), (20, -1000, 30)], 0),
    "two at once, unnamed": ([*THRICE, (20, -1000, "CN1")], 0),
    "for one of two amounts": ([*THRICE, *[(5, 250, 2)] * 3, (20, -500, "CN1")], 1000),
    "in parts": ([*TWICE, (1, 300, 7), (18, -500, 40), (19, -300, 40)], 0),
    "in parts, after a rebate": ([*TWICE, (17, -50, 40), (18, -500, 40), (19, -300, 40)], 0),
    "a later invoice twice": ([(4, 800, 40), (8, -800, 40), (24, 800, 41)] * 2, 800),
    "unnamed, before another run": ([*[(4, 800, 40), (24, 800, 41)] * 2, (8, -1600, "CN1")], 800),
    "a copy with two equal lines": ([*TWO_LINES_TWICE, (4, 500, 40), (6, 500, 40), (18, -1300, 40)], 500),
    "in part": ([*TWICE, (18, -500, 40)], 800),
    "under its own number": ([*TWICE, (18, -800, "CN1")], 0),
    "another amount": ([*TWICE, (18, -900, 40)], 800),
    "more than all": ([*TWICE, (18, -8000, 40)], 800),
    "another line of the invoice": ([*TWICE, (4, 1600, 40), (18, -1600, 40)], 800),
    "a whole invoice": ([*TWO_LINES_TWICE, (18, -800, 40)], 0),
    "more than either line": ([*TWO_LINES_TWICE, (18, -700, 40)], 800),
}


def test_a_credit_cancels_the_repeats_that_it_is_for():
    orders = [
        invoice(f"2024-04-{day:02}", total, case, f"X{number}")
        for case, (rows, _) in CREDITED.items()
        for day, total, number in rows
    ]
    findings = Found(ANALYSIS, orders).findings
    owed = {case: findings.filter(supplier_id=case)["amount"].sum() for case in CREDITED}
    assert owed == {case: amount for case, (_, amount) in CREDITED.items()}


def test_a_row_that_two_files_hold_is_weak_and_says_so():
    ids = {"4be0c01a44b2ec50-1": False, "4be0c01a44b2ec50-1#2": True}
    orders = [order("2024-04-01", 600, order_id=own, is_overlap=is_again) for own, is_again in ids.items()]
    sentence = (
        "Co may have paid Acme DKK 600 twice: an order of 2024-04-01 repeats the amount of another on the same day. "
        "An earlier file holds the same, so the exports may only overlap. "
        "No credit had cancelled the repeat by the end of April 2024."
    )
    amount = "sum(total) FILTER (role = 'subject')"
    assert Found(ANALYSIS, orders).assert_finding("duplicate", sentence, amount)["confidence"] == 0.25


def test_an_order_that_was_refunded_is_no_part_of_a_split():
    cases = {"Charged again": [(1, 600), (2, -600), (3, 600)], "Old refund": [(1, -600), (2, 600), (3, 700)]}
    orders = [order(f"2024-04-0{day}", total, name) for name in cases for day, total in cases[name]]
    findings = Found(ANALYSIS, orders, controls={"approval_limit": 1000}).findings
    assert findings.select("kind", "supplier_id", "amount").rows() == [("split_order", "Old refund", 1300)]


def splits_of(orders):
    tables = run_steps(
        [order_controls], *core_tables(orders), make_settings(controls={"approval_limit": 1000})
    )
    return tables[SPLIT_ORDERS].sort("last_order_date")["total"].to_list()


@pytest.mark.parametrize(
    ("orders", "totals"),
    [
        ({"04-10": [600], "04-11": [610], "04-12": [620]}, [1830]),
        ({"04-10": [600], "04-11": [610], "04-14": [900], "04-15": [910]}, [1210, 1810]),
        ({"04-10": [600, 600, 600], "04-20": [-600, -600]}, []),
        ({"04-01": [-600], "04-10": [600, 600, 600], "04-20": [-600]}, [1200]),
        ({"03-30": [600], "03-31": [610], "04-01": [620], "04-02": [630]}, [1210, 1250]),
        ({"03-31": [600], "04-01": [620]}, [1220]),
    ],
    ids=["three days", "two in a row", "refunded", "an older credit", "across months", "at a month's end"],
)
def test_each_standing_order_is_in_one_split(orders, totals):
    assert splits_of([order(f"2024-{day}", total) for day, own in orders.items() for total in own]) == totals


def test_a_doubled_days_copies_are_no_part_of_a_split():
    day = [order("2024-04-02", 600, f"Shop {n}") for n in range(10)] + [order("2024-04-02", 550, "Shop 0")]
    assert splits_of(day * 2) == [1150]


def test_orders_for_two_companies_are_no_split():
    assert splits_of([order("2024-04-10", 600, company=company) for company in ("North", "South")]) == []


def test_an_invoice_that_is_keyed_again_repeats_the_one_that_matched_an_order():
    first = order(
        "2024-04-15", 500, source="invoices", order_id="INV-0017", is_spend=False, matched_order_id="0"
    )
    orders = [order("2024-04-02", 500), first, order("2024-04-18", 500, source="invoices", order_id="inv 17")]
    repeats = Found(ANALYSIS, orders).tables[LIKELY_DUPLICATES]
    assert repeats.select("order_id", "earlier_order_id", "grade").rows() == [
        ("inv 17", "INV-0017", "strong")
    ]


def test_an_invoice_that_is_paid_again_is_flagged_although_its_amount_recurs():
    orders = [
        *[invoice(f"2024-04-{day}", 7200, "Thrice", "B-88") for day in ("03", "10", "17")],
        *[invoice(f"2024-0{month}-01", 9000, "Rent", f"L-{month}") for month in (1, 2, 3, 4, 4)],
        *[invoice(f"2024-0{month}-01", 500, "Standing invoice", "S-1") for month in (1, 2, 3, 4)],
        *[invoice(f"2024-0{month}-03", 800, "Lease", "LEASE-17") for month in (1, 2, 3, 4, 4)],
        *[invoice(f"2024-{day}", 90, "Eggs", "E-4") for day in ("03-29", "04-05", "04-12", "04-19")],
        *[invoice(f"2024-04-{day}", 50, "Dairy", "D-4") for day in range(10, 30, 2)],
        *[invoice(f"2024-0{month}-{day}", 70, "Baker", f"B-{month}") for month in (3, 4) for day in (10, 15)],
    ]
    flagged = Found(ANALYSIS, orders).tables[LIKELY_DUPLICATES]
    april = flagged.filter(month=flagged["month"].max())
    assert sorted(april.select("supplier_id", "grade").rows()) == [
        ("Lease", "strong"),
        ("Rent", "strong"),
        *[("Thrice", "weak")] * 2,
    ]


def test_an_invoice_that_is_paid_again_within_three_weeks_is_sure_unless_its_number_is_a_standing_one():
    def every(days, total, supplier, number="S-1"):
        dates = (date(2024, 4, 29) - timedelta(back) for back in range(0, 115, days))
        return [invoice(day, total, supplier, number.format(day.month)) for day in dates]

    orders = [
        *[invoice(f"2024-04-{day}", 6100, "Thrice", "H-5") for day in ("03", "13", "24")],
        *[invoice(f"2024-0{month}-01", 900, "Rent", f"L-{month}") for month in (1, 2, 3, 4)],
        invoice("2024-04-16", 900, "Rent", "L-4"),
        *[invoice(f"2024-{day}", 80, "Paid early", "S-1") for day in ("02-01", "03-01", "04-01", "04-20")],
        *(row for days in (7, 14, 21, 28) for row in every(days, 50, f"Every {days} days")),
        *every(14, 60, "Billed monthly", "M-{}"),
        *[invoice(f"2024-{day}", 70, "Paid late", "L-1") for day in ("01-01", "02-01", "03-12", "04-01")],
        *[invoice(f"2024-{day}", 75, "Paid ahead", "L-1") for day in ("02-28", "03-28", "04-08")],
        *[invoice(f"2024-04-{day}", 6000, "Instalments", "INV-77") for day in ("01", "15", "29")],
        *[invoice(f"2024-{day}", 500, "Put off a day", "INV-78") for day in ("03-18", "04-02", "04-15")],
    ]
    findings = Found(ANALYSIS, orders).findings
    assert findings.select("supplier_id", "amount", "confidence").rows() == [
        ("Thrice", 12_200, 0.9),
        ("Instalments", 12_000, 0.25),
        ("Rent", 900, 0.9),
        ("Put off a day", 1000, 0.25),
    ]
    assert "they are evenly spaced" in findings["why"][1]


def test_a_small_sure_repeat_does_not_hide_a_large_possible_one():
    small = [invoice(f"2024-04-0{day}", 12, "Larch", "L-1") for day in (4, 5)]
    large = [invoice("2024-04-12", 24_000, "Larch", number) for number in ("9", "9A")]
    findings = Found(ANALYSIS, [*small, *large]).findings
    assert findings.select("amount", "confidence").rows() == [(24_000, 0.25), (12, 0.9)]
    assert findings["finding_id"][1] == Found(ANALYSIS, small).findings["finding_id"].item()


def test_an_order_at_the_limit_is_no_split():
    orders = [order("2024-04-01", Decimal("4999.99"), "Acme"), order("2024-04-22", 20, "Acme")]
    assert Found(ANALYSIS, orders, controls={"approval_limit": 4999.99}).tables[SPLIT_ORDERS].is_empty()


@pytest.mark.parametrize(
    ("day", "number", "account", "grade"),
    [
        (1, "A1", "4020", "weak"),
        (1, "A1", "4010", "strong"),
        (1, "a-1", None, "strong"),
        (3, "A1", "4020", "strong"),
    ],
)
def test_an_invoice_in_equal_parts_on_two_accounts_is_no_sure_duplicate(day, number, account, grade):
    orders = [
        order(f"2024-04-0{day}", 6000, dimensions=json.dumps({"invoice": number, "account": account}))
        for day, number, account in ((1, "A1", "4010"), (day, number, account))
    ]
    found = Found(ANALYSIS, orders)
    assert found.tables[LIKELY_DUPLICATES]["grade"].to_list() == [grade]
    assert ("parts of one invoice" in found.findings["why"].item()) == (grade == "weak")
