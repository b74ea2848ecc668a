import pytest
from spendtide.mining.analyses.controls.step import order_controls
from spendtide.mining.analyses.controls.tables import LIKELY_DUPLICATES, SPLIT_ORDERS
from spendtide.mining.analyses.spend_figures.step import spend_figures
from spendtide.mining.analyses.spend_figures.tables import SUPPLIER_ABC, SUPPLIER_CONCENTRATION
from spendtide.mining.features.trade import trade
from support.market import analysed, order
from support.projects import query


def test_abc_tail_and_hhi_by_hand():
    spend = {"a": 70, "b": 15, "c": 10, "d": 4, "e": 1, "refunded": -5, "(unknown)": 500}
    results = analysed(
        [trade, spend_figures], [order("2024-01-10", total, name) for name, total in spend.items()]
    )
    assert "".join(results[SUPPLIER_ABC]["abc"]) == "AABCC"
    [overall] = results[SUPPLIER_CONCENTRATION].filter(category="unclassified").to_dicts()
    assert (overall["tail_suppliers"], overall["tail_spend"]) == (3, 15)
    assert overall["hhi"] == pytest.approx(70**2 + 15**2 + 10**2 + 4**2 + 1)


def test_the_cube_ties_to_the_orders(small_market):
    cube = "SELECT month, company_id, supplier_id, sum(spend) FROM results.spend_cube"
    orders = (
        "SELECT month, company_id, supplier_id, sum(total) FROM core.orders WHERE matched_order_id IS NULL"
    )
    cube, orders = (
        query(small_market.folder, f"{sql} GROUP BY ALL ORDER BY ALL").rows() for sql in (cube, orders)
    )
    assert cube == orders != []


def test_duplicates_are_flagged_but_not_habits_refunds_or_far_apart_orders():
    days = {
        "across the month's end": ["03-29", "04-02"],
        "weekly": ["03-25", "04-01", "04-08"],
        "far apart": ["04-01", "04-20"],
        "refunded": ["04-01", "04-01"],
        "last month's": ["03-01", "03-02"],
    }
    orders = [order(f"2024-{day}", 100, supplier) for supplier in days for day in days[supplier]]
    others = [order("2024-04-09", -100, "refunded"), order("2024-04-02", 100, "far apart", company="Other")]
    found = analysed([order_controls], orders + others)[LIKELY_DUPLICATES]
    assert found.select("supplier_id", "order_id", "earlier_order_id").rows() == [
        ("across the month's end", "1", "0")
    ]


def test_split_orders_are_each_under_the_limit_and_together_over_it():
    cases = {
        "split": [("01", 600), ("03", 700), ("04", 50)],
        "approved": [("01", 1200), ("02", 300)],
        "far apart": [("01", 600), ("09", 700)],
        "small": [("01", 500), ("01", 500)],
    }
    orders = [
        order(f"2024-04-{day}", total, supplier) for supplier in cases for day, total in cases[supplier]
    ]
    found = analysed([order_controls], orders, controls={"approval_limit": 1000})[SPLIT_ORDERS]
    assert found.select("supplier_id", "order_ids", "total").rows() == [("split", ["0", "1", "2"], 1350)]
