from decimal import Decimal

import pytest
from spendtide.mining.analyses.consolidation import ANALYSIS
from spendtide.mining.analyses.consolidation.realised import realised_savings
from spendtide.mining.analyses.consolidation.tables import PRICE_CHANGES, PRICE_VARIANCE, REALISED_SAVINGS
from spendtide.schemas.month import Month
from spendtide.schemas.tables.columns import UNKNOWN
from spendtide.schemas.tables.core import ORDER_LINES
from support.findings import Found
from support.market import order
from support.steps import run_steps

PAPER = "Copy paper A4"


def bought(month, supplier, price, quantity=10, item=PAPER, number=None):
    """On two days."""
    given = {"item": item, "category": "Office", "quantity": Decimal(quantity), "item_number": number}
    return [order(f"{month}-0{day}", price * quantity, supplier, **given) for day in (1, 2)]


DEAR_AND_CHEAP = [*bought("2024-01", "Dear", 50), *bought("2024-01", "Cheap", 40)]


@pytest.fixture(scope="module")
def found():
    gauze = {"item": "Gauze", "number": "G1"}
    return Found(
        ANALYSIS,
        [
            *DEAR_AND_CHEAP,
            *bought("2024-02", "Dear", 50, 5),
            *bought("2024-02", "Cheap", 40, 15),
            *bought("2024-01", UNKNOWN, 10, **gauze),
            *bought("2024-02", UNKNOWN, 15, **gauze),
        ],
    )


def test_a_saving_names_its_real_window_and_is_doubted_on_one_source(found):
    finding = found.assert_finding(
        "saving",
        "At current prices, Co would pay DKK 300 less for 2 months of Office by buying 1 article from Cheap. "
        "“Copy paper A4” costs DKK 50.00 from Dear against DKK 40.00. "
        "Most of the saving rests on prices that no other supplier comes near, so check the terms.",
        "sum(total) FILTER (role = 'subject') "
        "- sum(quantity) FILTER (role = 'subject') * avg(price) FILTER (role = 'comparison')",
    )
    assert finding["confidence"] < 0.5


def test_a_second_source_makes_a_saving_sure():
    findings = Found(ANALYSIS, [*DEAR_AND_CHEAP, *bought("2024-01", "Third", 42, 1)]).findings
    assert findings.select("kind", "amount", "confidence").rows() == [("saving", 204, 0.9)]


@pytest.mark.parametrize("internal", ["Dear", "Cheap"])
def test_an_internal_supplier_is_no_side_of_a_saving(internal):
    assert Found(ANALYSIS, DEAR_AND_CHEAP, internal_suppliers=[internal]).kinds == []


def test_a_move_that_has_been_made_is_no_saving():
    assert Found(ANALYSIS, [*DEAR_AND_CHEAP, *bought("2024-02", "Cheap", 40)]).kinds == []


def test_a_price_gap_needs_no_supplier_and_a_number_makes_up_for_a_short_description(found):
    found.assert_finding(
        "price_gap",
        "Co paid DKK 15.00 each for “Gauze”, against DKK 10.00: DKK 100 more this month. "
        "The reference is the average paid for 20 units in the months before.",
        "sum(quantity * (price - 10))",
    )


def realised(found, months=2):
    features = {table: rows for table, rows in found.tables.items() if table is not ORDER_LINES}
    rows = run_steps([realised_savings], features, Month(2024, 1).through(Month(2024, months)))[
        REALISED_SAVINGS
    ]
    rows = rows.filter(month=Month(2024, months).first_day)
    return rows.select("saving", "usual_price", "quantity", "realised").rows()


def test_only_the_shift_to_the_cheaper_supplier_is_realised(found):
    # Half of February's 40 units would have come from Dear, and a quarter did.
    assert realised(found) == [(200, 45, 40, 100)]


def test_price_creep_is_told_apart_from_quantity():
    Found(ANALYSIS, [*bought("2023-01", "Acme", 50), *bought("2024-01", "Acme", 54, 15)]).assert_finding(
        "price_creep",
        "“Copy paper A4” from Acme cost DKK 54.00 each over 1 month, up 8% from DKK 50.00 a year "
        "before: DKK 120 more. That is price alone, for those who bought it in both periods. Their quantity "
        "went from 20 to 30, which makes another +DKK 500.",
        "sum(total) FILTER (role = 'subject') "
        "- sum(quantity) FILTER (role = 'subject') * avg(price) FILTER (role = 'comparison')",
    )


def test_a_price_gap_is_net_of_what_was_credited_at_that_price():
    # Of 20 at 15, 16 are credited. The returns at 9 are of an earlier purchase.
    february = [(15, 10), (15, -8), (9, -1)]
    orders = [row for price, quantity in february for row in bought("2024-02", "Acme", price, quantity)]
    Found(ANALYSIS, [*bought("2024-01", "Acme", 10), *orders]).assert_finding(
        "price_gap",
        "Co paid Acme DKK 15.00 each for “Copy paper A4”, against DKK 10.00: DKK 20.00 more this month. "
        "The reference is the average paid for 20 units in the months before.",
        "sum(quantity * (price - 10))",
    )


def test_a_saving_on_prices_of_a_cent_or_so_tells_them_apart():
    prices = {"Dear": Decimal("0.014"), "Cheap": Decimal("0.011")}
    orders = [row for name, price in prices.items() for row in bought("2024-01", name, price, 50_000)]
    why = Found(ANALYSIS, orders).findings["why"].item()
    assert why.startswith("“Copy paper A4” costs DKK 0.0140 from Dear against DKK 0.0110.")


def billed_twice(month, wrong, right):
    """At a wrong price, which is credited, and again at the right one."""
    return [row for deal in ((wrong, 10), (wrong, -10), (right, 10)) for row in bought(month, "Acme", *deal)]


def test_a_price_that_was_credited_is_no_creep():
    assert Found(ANALYSIS, [*bought("2023-01", "Acme", 50), *billed_twice("2024-01", 80, 50)]).kinds == []


def test_price_creep_is_net_of_credits_in_both_periods():
    now = [*bought("2024-01", "Acme", 60), *bought("2024-02", "Acme", 60, -4)]
    found = Found(ANALYSIS, [*billed_twice("2023-01", 80, 50), *now, *bought("2023-02", "Acme", 50, 1)])
    figures = found.tables[PRICE_CHANGES].select(
        "quantity", "earlier_quantity", "earlier_price", "price_effect"
    )
    assert figures.row(-1) == (12, 22, 50, 120)
    found.assert_finding(
        "price_creep",
        "“Copy paper A4” from Acme cost DKK 60.00 each over 2 months, up 20% from DKK 50.00 a year "
        "before: DKK 120 more. That is price alone, for those who bought it in both periods. Their quantity "
        "went from 22 to 12, which makes another −DKK 500.",
        "sum(total) FILTER (role = 'subject') "
        "- sum(quantity) FILTER (role = 'subject') * max(price) FILTER (role = 'comparison')",
    )


def test_a_credit_is_no_second_day_of_buying():
    once = [bought("2024-01", "Acme", 60)[0], bought("2024-01", "Acme", 60, -4)[1]]
    assert Found(ANALYSIS, [*bought("2023-01", "Acme", 50), *once]).kinds == []


def test_a_price_that_was_credited_is_no_reference():
    findings = Found(ANALYSIS, [*billed_twice("2024-01", 80, 50), *bought("2024-02", "Acme", 60)]).findings
    assert findings.select("kind", "amount").rows() == [("price_gap", 200)]


def test_what_is_returned_is_no_saving_realised():
    # The returns to Dear are of January's purchase.
    february = [("Cheap", 40, 10), ("Cheap", 40, -8), ("Dear", 50, -1)]
    orders = [*DEAR_AND_CHEAP, *(row for deal in february for row in bought("2024-02", *deal))]
    assert realised(Found(ANALYSIS, orders)) == [(200, 45, 4, 20)]


def test_a_return_in_a_later_month_takes_back_what_was_realised():
    orders = [*DEAR_AND_CHEAP, *bought("2024-02", "Cheap", 40), *bought("2024-03", "Cheap", 40, -8)]
    assert realised(Found(ANALYSIS, orders), months=3) == [(200, 45, 4, 20)]


def test_a_credit_counts_the_same_with_its_minus_on_the_price():
    wrong = [*bought("2024-02", "Acme", 15), *bought("2024-02", "Acme", -15)]
    assert Found(ANALYSIS, [*bought("2024-01", "Acme", 10), *wrong]).kinds == []


def test_a_rebate_lowers_the_price_and_not_the_quantity():
    findings = Found(ANALYSIS, [*DEAR_AND_CHEAP, *bought("2024-01", "Dear", 4, -10)]).findings
    assert findings.select("kind", "amount").rows() == [("saving", 120)]


def in_dollars(month, supplier, price, rate):
    paid = {"original_total": 10 * price, "original_currency": "USD"}
    return [row | paid for row in bought(month, supplier, price * rate)]


@pytest.mark.parametrize(("price", "savings"), [(10, []), (11, [(120,)]), (9, [(240,)])])
def test_a_falling_currency_is_no_saving(price, savings):
    old = [*in_dollars("2024-01", "Old", 10, 8), *in_dollars("2024-02", "Old", 10, 6)]
    found = Found(ANALYSIS, [*old, *in_dollars("2024-02", "New", price, 6)])
    assert found.findings.filter(kind="saving").select("amount").rows() == savings


def test_a_falling_currency_realises_nothing():
    january = [*in_dollars("2024-01", "Dear", 10, 8), *in_dollars("2024-01", "Cheap", 8, 8)]
    february = [*in_dollars("2024-02", "Dear", 10, 6), *in_dollars("2024-02", "Cheap", 8, 6)]
    assert realised(Found(ANALYSIS, [*january, *february])) == [(320, 72, 40, 0)]


def test_neither_a_cheap_lot_last_year_nor_a_bill_for_more_hours_is_price_creep():
    lot = [
        *bought("2023-01", "Acme", 10),
        order("2023-01-09", 500, "Acme", item=PAPER, quantity=Decimal(100)),
    ]
    assert Found(ANALYSIS, [*lot, *bought("2024-01", "Acme", 10)]).kinds == []
    bills = {"2023-01-05": 4000, "2023-01-25": 4025, "2024-01-05": 8300, "2024-01-25": 8325}
    staff = [
        order(day, total, item="Temporary warehouse staff", quantity=Decimal(1))
        for day, total in bills.items()
    ]
    assert Found(ANALYSIS, staff).kinds == []


@pytest.mark.parametrize(
    ("price", "units", "at_stake", "has_ended"),
    [(13, 10, 4 * 300, False), (10, 10, 240, True), (10, 1, 4 * 240, False)],
)
def test_a_rise_that_has_been_taken_back_puts_no_year_at_stake(price, units, at_stake, has_ended):
    risen = [*bought("2023-01", "Acme", 10, 30), *bought("2024-01", "Acme", 13, 20)]
    closed = [row | {"company_id": "Closed"} for row in risen]
    found = Found(ANALYSIS, [*risen, *closed, *bought("2024-02", "Acme", price, units)])
    creep = found.findings.filter(kind="price_creep").row(0, named=True)
    assert (creep["at_stake"], creep["why"].endswith("back at last year's price.")) == (at_stake, has_ended)


def test_a_tiny_buyer_neither_ends_a_rise_nor_excuses_it():
    rush = order("2023-01-09", 13 * 30, item=PAPER, quantity=Decimal(30))
    big = [*bought("2023-01", "Acme", 10, 100), rush, *bought("2024-01", "Acme", 13, 100)]
    tiny = [
        order(day, price, company="Tiny", item=PAPER, quantity=Decimal(1))
        for day, price in {"2023-01-05": 10, "2023-01-20": 13, "2024-01-05": 16, "2024-02-05": 10}.items()
    ]
    creep = Found(ANALYSIS, [*big, *tiny]).findings.filter(kind="price_creep").row(0, named=True)
    assert creep["at_stake"] == 4 * creep["amount"]


@pytest.mark.parametrize(("price", "units", "buyers"), [("0.01", 1, 4), ("10", 2, 4), ("5000", 20, 1)])
def test_neither_samples_nor_singles_nor_a_slip_outvote_the_real_prices(price, units, buyers):
    odd = [
        order(
            "2024-01-09", Decimal(price) * units, "Shop", buyer=f"b{n}", item=PAPER, quantity=Decimal(units)
        )
        for n in range(buyers)
    ]
    saving = Found(ANALYSIS, [*DEAR_AND_CHEAP, *odd]).findings.filter(kind="saving")
    assert saving["amount"].to_list() == [20 * (50 - 40)]


def test_a_shift_to_a_variant_that_others_bought_all_along_is_no_creep():
    def lot(day, price, units, company):
        return order(day, price * units, company=company, item=PAPER, quantity=Decimal(units))

    then = [
        lot("2023-01-05", 65, 30, "Co"),
        lot("2023-01-09", 82, 5, "Co"),
        lot("2023-01-20", 82, 5, "Other"),
    ]
    now = [lot("2024-01-05", 82, 25, "Co"), lot("2024-01-20", 82, 5, "Other")]
    assert "price_creep" not in Found(ANALYSIS, [*then, *now]).kinds


def test_a_few_odd_prices_do_not_make_a_bulk_price_an_outlier():
    others = [row | {"company_id": f"Company {n}"} for n in range(4) for row in bought("2024-01", "Acme", 8)]
    odd = [row for price in (15, 16, 17) for row in bought("2024-01", "Acme", price, 2)]
    found = Found(ANALYSIS, [*others, *odd, *bought("2024-01", "Acme", 4, 250)])
    assert found.findings.filter(company_id="Co").is_empty()
    # 192 for twelve units and 2,000 for five hundred, against 8 each.
    assert found.tables[PRICE_VARIANCE].filter(company_id="Co")["variance"].item() == 2192 - 512 * 8


def test_the_same_purchases_as_before_realise_nothing():
    def month(month):
        film = {"item": "Stretch film 500 mm", "quantity": 50}
        tape = [*bought(month, "Dear", 14), *bought(month, "Target", 11), *bought(month, "Small", 8)]
        return [*tape, *bought(month, "Dear", 20, **film), *bought(month, "Target", 15, **film)]

    found = Found(ANALYSIS, [*month("2024-01"), *month("2024-02")])
    assert [row[-1] for row in realised(found)] == [0, 0]


@pytest.mark.parametrize(
    ("prices", "gaps"), [((13, 13, 13, 13), 0), ((13, 13, 13, 15), 1), ((13, 13, 13, 10), 3)]
)
def test_a_price_that_has_risen_for_all_is_no_gap(prices, gaps):
    orders = [
        row | {"company_id": f"Company {number}"}
        for number, price in enumerate(prices)
        for row in (*bought("2024-01", "Acme", 10, 100), *bought("2024-02", "Acme", price))
    ]
    assert Found(ANALYSIS, orders).kinds == ["price_gap"] * gaps


# A deal is a day of 2024, a total and a quantity.
CREDITED = {
    "within a week": ([("08-04", 5000, 100), ("12-02", 5000, 100), ("12-09", -1000, -100)], None),
    # 300 at 55, less the credit, against 13,000 for 300.
    "a month late": ([("11-04", 5000, 100), ("12-02", 16500, 300), ("12-09", -1000, -100)], (2500, 130 / 3)),
    "perhaps a return": ([("12-02", 5000, 100), ("12-09", -1000, None)], (1000, 40)),
    "perhaps for one price": (
        [("12-02", 5000, 100), ("12-03", 6000, 100), ("12-09", -2000, None)],
        (3000, 40),
    ),
}


@pytest.mark.parametrize(("deals", "gap"), CREDITED.values(), ids=CREDITED)
def test_a_gap_is_net_of_the_credits_that_it_lists(deals, gap):
    deals = [("07-02", 4000, 100), ("07-20", 4000, 100), *deals]
    found = Found(ANALYSIS, [order(f"2024-{day}", total, item=PAPER, quantity=n) for day, total, n in deals])
    assert found.kinds == ["price_gap"] * bool(gap)
    if gap:
        (amount, reference), finding = gap, found.findings.row(0, named=True)
        assert float(finding["amount"]) == pytest.approx(amount, abs=0.01)
        recomputed = f"sum(total) - {reference} * sum(quantity) FILTER (quantity > 0)"
        found.assert_finding("price_gap", f"{finding['finding']} {finding['why']}", recomputed)


def test_a_gap_is_recomputed_from_its_orders_with_the_credit_that_corrects_them():
    credit = order("2024-02-20", -20, "Acme", item=PAPER, category="Office", quantity=Decimal(-20))
    Found(ANALYSIS, [*bought("2024-01", "Acme", 10), *bought("2024-02", "Acme", 14), credit]).assert_finding(
        "price_gap",
        "Co paid Acme DKK 13.00 each for “Copy paper A4”, against DKK 10.00: DKK 60.00 more this month. "
        "The reference is the average paid for 20 units in the months before.",
        "sum(total) - 10 * sum(quantity) FILTER (quantity > 0)",
    )


def with_odd_prices(month, price):
    """A sample, of which one goes back, and a slip."""
    odd = [(1, 2), (1, -1), (900, 1)]
    return [row for deal in ((price, 10), *odd) for row in bought(month, "Acme", *deal)]


def test_a_gap_does_not_list_the_prices_that_it_leaves_out():
    Found(ANALYSIS, [*bought("2024-01", "Acme", 50), *with_odd_prices("2024-02", 60)]).assert_finding(
        "price_gap",
        "Co paid Acme DKK 60.00 each for “Copy paper A4”, against DKK 50.00: DKK 200 more this month. "
        "The reference is the average paid for 20 units in the months before.",
        "sum(total) - 50 * sum(quantity)",
    )


def test_a_rise_does_not_list_the_prices_that_it_leaves_out():
    Found(ANALYSIS, [*with_odd_prices("2023-01", 50), *with_odd_prices("2024-01", 54)]).assert_finding(
        "price_creep",
        "“Copy paper A4” from Acme cost DKK 54.00 each over 1 month, up 8% from DKK 50.00 a year "
        "before: DKK 80.00 more. Those who bought it in both periods took the same quantity.",
        "sum(total) FILTER (role = 'subject') "
        "- sum(quantity) FILTER (role = 'subject') * avg(price) FILTER (role = 'comparison')",
    )
