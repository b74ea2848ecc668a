import random
from datetime import date
from decimal import Decimal
from itertools import combinations

import polars as pl
import pytest
from spendtide.mining.analyses.consolidation import step
from spendtide.mining.analyses.consolidation.cover import smallest_cover
from spendtide.mining.analyses.consolidation.step import supplier_consolidation
from spendtide.mining.analyses.consolidation.tables import (
    CONSOLIDATION_BUYERS,
    CONSOLIDATION_ITEMS,
    PRICE_VARIANCE,
    SUPPLIER_CONSOLIDATION,
)
from spendtide.mining.analyses.consolidation.variance import price_variance
from spendtide.mining.features.descriptions import descriptions
from spendtide.mining.features.purchases import purchases
from spendtide.schemas.month import Month
from spendtide.schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from spendtide.schemas.tables.core import ORDER_LINES, ORDERS
from spendtide.schemas.tables.shared import NOTES
from support.projects import run
from support.shop import Shop
from support.steps import inputs_of, make_settings, run_steps

PAPER, PENS = "Copy paper A4, 500 sheets", "Ballpoint pen blue, box of 50"


def line(supplier, price, quantity=10, month=12, day=1, rate=1, **given):
    amount = Decimal(str(price)) * (quantity or 1)
    return {
        "source": "shop", "company_id": "acme", "buyer_id": "ann", "supplier_id": supplier,
        "order_date": date(2024, month, day), "month": date(2024, month, 1),
        "category": "Office", "description": PAPER, "unit": None, "quantity": quantity,
        "amount": amount * rate, "total": amount * rate, "original_total": amount, "original_currency": "DKK",
        "is_allocated": False, "is_spend": True, "is_activity": amount >= 0,
    } | given  # fmt: skip


def twice(supplier, price, **given):
    return [line(supplier, price, day=day, **given) for day in (2, 3)]


def analyse(*lines):
    """Every table after December, each line being an order."""
    rows = pl.DataFrame([row | {"order_id": str(number)} for number, row in enumerate(lines)])
    tables = {
        table: rows.select(pl.col(name).cast(kind) for name, kind in table.schema.items() if name in rows)
        for table in (ORDERS, ORDER_LINES)
    }
    settings, months = make_settings(), Month.of(rows["month"].min()).through(Month(2024, 12))
    tables = run_steps([descriptions, purchases], tables, months)
    for last in (supplier_consolidation, price_variance):
        found = last.compute(months[-1], settings, inputs_of(last, tables, months[-1], months[0], settings))
        tables |= found | {NOTES: pl.concat([tables[NOTES], found[NOTES]])}
    return tables


def acme(tables, *columns):
    return tables[SUPPLIER_CONSOLIDATION].filter(company_id="acme").select(columns).row(0)


def test_a_saving_is_weighted_by_quantity_and_drills_down_to_items_and_buyers():
    tables = analyse(
        line("dear", 50, 30),
        line("dear", 60, 10, buyer_id="bob", description="PAPER, COPY (500 sheet) a4"),
        line("cheap", 40, 30, day=2),
        line("cheap", 40, 10, day=3),
        line("cheap", 45, 10, day=4),
    )
    columns = ("suppliers", "spend", "suppliers_needed", "target_supplier_id", "movable_spend", "saving")
    assert acme(tables, *columns) == (2, 4150, 1, "cheap", 2100, 460)
    items = tables[CONSOLIDATION_ITEMS].select("quantity", "paid", "price", "benchmark_price", "saving")
    assert items.rows() == [(40, 2100, Decimal("52.5"), 41, 460)]
    buyers = tables[CONSOLIDATION_BUYERS].select("buyer_id", "suppliers", "movable_spend", "saving")
    assert buyers.rows() == [("ann", 2, 1500, 345), ("bob", 1, 600, 115)]


@pytest.mark.parametrize(("price", "is_seconded"), [(45, True), (46, False)])
def test_a_second_source_is_a_third_supplier_even_if_both_others_ask_less(price, is_seconded):
    rivals = [line("dear", 30, 100, company_id="rival"), line("third", price, company_id="other")]
    items = analyse(*twice("dear", 50), *twice("cheap", 40), *rivals)[CONSOLIDATION_ITEMS]
    assert items.select("saving", "has_second_source").rows() == [(200, is_seconded)]


NO_SAVING = {
    "another size": twice("cheap", 40, description="Copy paper A5, 500 sheets"),
    "another unit": twice("cheap", 40, unit="ream"),
    "another currency": twice("cheap", 40, original_currency="EUR"),
    "a single purchase": [line("cheap", 40)],
    "a one-off minimum": [*twice("cheap", 50), line("cheap", 30, day=9)],
    "a low price that was credited": [*twice("cheap", 40), line("cheap", 40, -20), *twice("cheap", 50)],
    "a stale price": twice("cheap", 40, month=6),
    "allocated lines": twice("cheap", 40, is_allocated=True),
    "a donation": twice("cheap", 0),
    "a token price": twice("cheap", 0.01),
    "a handful": [line("dear", 50, 1000), *twice("cheap", 40)],
    "a falling market": [line("dear", 90, month=5), *twice("cheap", 50)],
    "a price that has since risen": [*twice("cheap", 40, quantity=100, month=9), *twice("cheap", 55)],
    "two clearance lots": [line("cheap", 20, month=8), line("cheap", 25, month=9), *twice("cheap", 55)],
    "a market that has just fallen": [*twice("dear", 70, month=9), *twice("cheap", 50)],
    "an overcharge that was put right": [
        line("dear", 75, 100),
        line("dear", 25, -100, day=9),
        *twice("cheap", 50),
    ],
    "freight": [
        *twice("dear", 90, description="Freight 20 kg"),
        *twice("cheap", 50, description="Freight 20 kg"),
    ],
    "a vague line": [*twice("dear", 90, description="Laptop"), *twice("cheap", 50, description="Laptop")],
    "a reimbursement": [
        *twice("dear", 8, description="Reimbursement for learn & earn"),
        *twice("cheap", 5, description="Reimbursement for learn & earn"),
    ],
    "a sum of money": [*twice("dear", 8, unit="US Dollar"), *twice("cheap", 5, unit="US Dollar")],
    "one other company's price": [
        line("cheap", 5, description=PENS),
        *twice("cheap", 40, company_id="rival"),
    ],
}


@pytest.mark.parametrize("trap", NO_SAVING)
def test_no_saving_is_invented_from(trap):
    assert acme(analyse(*twice("dear", 50), *NO_SAVING[trap]), "saving")[0] in (None, 0)


@pytest.mark.parametrize("batch_rows", [2, 100])
def test_an_average_of_three_other_companies_is_a_benchmark_that_names_none(monkeypatch, batch_rows):
    monkeypatch.setattr(step, "BATCH_ROWS", batch_rows)
    others = [line("cheap", 40, day=day, company_id=f"rival{day}") for day in (1, 2, 3)]
    items = analyse(line("dear", 50), line("cheap", 5, description=PENS), *others)[CONSOLIDATION_ITEMS]
    assert items.select("benchmark", "saving").rows() == [("recent average across companies", 100)]
    assert "rival" not in str(items.rows())


def test_a_purchase_is_saved_on_once_and_not_if_it_was_returned():
    tables = analyse(*twice("dear", 60), line("dear", 60, -5), *twice("middling", 50), *twice("cheap", 40))
    assert acme(tables, "target_supplier_id", "saving") == ("cheap", 15 * 20 + 20 * 10)


def test_a_price_that_was_credited_and_billed_again_is_no_part_of_a_saving():
    tables = analyse(line("dear", 80), line("dear", 80, -10), line("dear", 50), *twice("cheap", 40))
    assert tables[CONSOLIDATION_ITEMS].select("quantity", "price", "saving").rows() == [(10, 50, 100)]


def test_what_the_target_sells_for_more_is_shown_as_an_extra_cost():
    pens = [*twice("dear", 10, description=PENS), *twice("cheap", 12, description=PENS)]
    assert acme(analyse(*twice("dear", 50), *twice("cheap", 40), *pens), "saving", "extra_cost") == (200, 40)


def test_prices_that_compare_and_are_equal_give_a_saving_of_zero_and_not_an_unknown_one():
    tables = analyse(*twice("a", 50), *twice("b", 50))
    assert acme(tables, "saving", "extra_cost", "note") == (0, 0, None)


def test_without_prices_there_is_a_cover_and_movable_spend_but_no_saving():
    bought = [("wide", 50, PAPER), ("wide", 30, PENS), ("narrow", 20, PENS), ("odd", 5, "Sundries")]
    tables = analyse(
        *(line(who, paid, None, description=what, is_allocated=True) for who, paid, what in bought)
    )
    assert acme(tables, "needed_supplier_ids", "movable_spend", "saving") == (["wide", "odd"], 20, None)
    assert "saving" in tables[NOTES]["topic"]


def test_without_descriptions_the_spread_of_spend_is_still_given():
    paid = {"a": 70, "b": 15, "c": 10, "d": 5, UNKNOWN: 50}
    tables = analyse(*(line(who, amount, None, description=None) for who, amount in paid.items()))
    columns = (
        "suppliers",
        "spend",
        "hhi",
        "tail_suppliers",
        "tail_spend",
        "target_supplier_id",
        "movable_spend",
    )
    assert acme(tables, *columns) == (4, 150, 5250, 2, 15, "a", None)


def test_the_cover_is_as_small_as_brute_force_finds():
    rng = random.Random(1)
    for _ in range(200):
        needs = [sum(1 << place for place in rng.sample(range(8), rng.randint(2, 3))) for _ in range(12)]
        sets = (
            sum(1 << place for place in some) for size in range(9) for some in combinations(range(8), size)
        )
        fewest = next(chosen for chosen in sets if all(chosen & need for need in needs))
        cover, is_fewest = smallest_cover(needs)
        assert is_fewest
        assert all(cover & need for need in needs)
        assert cover.bit_count() == fewest.bit_count()


def test_suppliers_of_unclassified_things_are_compared_under_a_name_that_says_so():
    hose = {"description": "Garden hose 20 m", "category": UNCLASSIFIED}
    tables = analyse(*twice("a", 50, **hose), *twice("b", 40, **hose))
    assert acme(tables, "category", "inferred_spend", "saving") == ("unclassified: Hose", 1800, 200)


def test_price_variance_is_against_other_companies_weighted_by_quantity():
    others = [
        line("a", price, units, month=11, company_id=str(price))
        for price, units in ((40, 20), (44, 10), (48, 10))
    ]
    rows = analyse(line("a", 50), *others)[PRICE_VARIANCE].select("reference", "reference_price", "variance")
    assert rows.rows() == [("other companies' recent average", 43, 70)]


@pytest.mark.parametrize(
    ("credit", "price", "variance"),
    [((10, -100), 40, 0), ((10, -40), 46, 600), ((50, -40), 50, 600), ((10, -200), 40, 0)],
    ids=["all corrected", "some corrected", "some returned", "partly for an earlier month"],
)
def test_a_credit_for_the_difference_closes_a_price_gap(credit, price, variance):
    tables = analyse(*twice("a", 40, quantity=100, month=11), line("a", 50, 100), line("a", *credit, day=9))
    assert tables[PRICE_VARIANCE].select("price", "variance").rows() == [(price, variance)]


def test_a_credit_corrects_no_later_purchase():
    tables = analyse(*twice("a", 40, quantity=100, month=11), line("a", 10, -100), line("a", 50, 100, day=9))
    assert tables[PRICE_VARIANCE].select("price", "variance").rows() == [(50, 1000)]


def test_a_credit_corrects_nothing_if_all_before_it_was_returned():
    returned = [line("a", 50), line("a", 50, -10, day=2), line("a", 5, -10, day=3)]
    tables = analyse(*twice("a", 40, month=11), *returned, line("a", 50, day=9, buyer_id="bob"))
    assert tables[PRICE_VARIANCE].select("price", "variance").rows() == [(50, 100)]


def test_a_credit_raises_no_price():
    before = [line("a", 40, 20), line("a", 50, -10, day=2), line("a", 5, -10, day=3)]
    tables = analyse(*twice("a", 40, month=11), *before, line("a", 50, 30, day=9, buyer_id="bob"))
    assert tables[PRICE_VARIANCE].select("price", "variance").rows() == [(45, 200)]


def test_a_change_in_the_exchange_rate_is_no_price_variance():
    earlier = twice("a", 50, month=11, rate=7, original_currency="EUR")
    tables = analyse(
        *earlier, line("a", 51, rate=8, original_currency="EUR"), line("a", 30, company_id="rival")
    )
    rows = tables[PRICE_VARIANCE].select("reference", "price", "reference_price", "variance")
    assert rows.rows() == [("this company's earlier average", 51, 50, 80)]


def test_an_orders_discount_line_lowers_the_price_of_its_goods(tmp_path):
    columns = 'order_id = "id", order_date = "date", company_name = "co", supplier_name = "by", description = "what"'
    columns += ', quantity = "units", unit_price = "price"'
    shop = Shop(tmp_path, f'[sources.shop.lines]\nfiles = "inbox/*"\ncolumns = {{ {columns} }}')
    order = (
        "Alder,Toner TN2420,100,12",
        "Alder,Discount 25%,1,-300",
        "Alder,Freight,1,80",
        "Alder,Freight discount,1,-30",
        "Birch,Toner TN2420,20,10",
    )
    rows = [f"{row[0]}{day},2024-01-{day},Co,{row}" for day in ("01", "31") for row in order]
    shop.drop("a.csv", "id,date,co,by,what,units,price", *rows)
    run(tmp_path)
    moves = "SELECT supplier_name, price, benchmark_price, saving FROM latest.consolidation_items"
    assert shop.rows(moves) == [("Birch", 10, 9, 40)]
    assert shop.rows("SELECT DISTINCT price FROM features.lines WHERE quantity = 100") == [(9,)]
    assert shop.value("SELECT sum(spend) FROM features.purchases") == 2 * (900 + 50 + 200)
    volumes = "SELECT sum(spend), sum(spend) FILTER (quantity = 200) FROM features.volumes"
    assert shop.rows(volumes) == [(2 * (900 + 50 + 200), 2 * 900)]


def test_one_rush_order_takes_no_saving_away():
    rush = [*twice("cheap", 40, quantity=200, month=11), line("cheap", 60, 1)]
    assert acme(analyse(*twice("dear", 50), *rush), "saving")[0] == pytest.approx(
        Decimal(199), abs=Decimal("0.01")
    )
