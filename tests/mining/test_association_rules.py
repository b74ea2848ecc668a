from datetime import date

import numpy as np
import polars as pl
import pytest
from spendtide.mining.analyses.association_rules.step import association_rules
from spendtide.mining.analyses.association_rules.tables import ASSOCIATION_RULES
from spendtide.schemas.month import Month
from spendtide.schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from spendtide.schemas.tables.shared import NOTES
from support.steps import make_settings


def order_lines(orders):
    """From (buyer, items) for each order."""
    rows = [
        ("shop", str(order), buyer, "s", item)
        for order, (buyer, items) in enumerate(orders)
        for item in items
    ]
    return pl.DataFrame(rows, schema=association_rules.reads["lines"].columns, orient="row")


def mine(rules=None, **given):
    inputs = {name: read.table.empty().select(read.columns) for name, read in association_rules.reads.items()}
    settings = make_settings(rules=rules or {})
    outputs = association_rules.compute(Month(2025, 12), settings, inputs | given)
    return outputs[ASSOCIATION_RULES], dict(outputs[NOTES].select("topic", "note").rows())


def by_different_buyers(count, *items):
    return [(f"buyer {number}", items) for number in range(count)]


BACKGROUND = by_different_buyers(80, "pen")


def test_a_rule_has_the_measures_worked_out_by_hand():
    orders = by_different_buyers(8, "cup", "lid", "lid") * 2 + by_different_buyers(4, "cup") + BACKGROUND
    items = pl.DataFrame(
        {"item_id": ["cup", "lid"], "supplier_id": "s", "item_number": ["1", "2"], "name": ["Cup", "Lid"]}
    )
    suppliers = pl.DataFrame({"supplier_id": ["s"], "name": ["Nord A/S"]})
    rules, _ = mine(lines=order_lines(orders), items=items, suppliers=suppliers)
    assert rules.filter(consequent="lid").drop("month", "rank").to_dicts() == [
        {
            "level": "item",
            "rule": "80% of orders to Nord A/S with “Cup” also have “Lid”.",
            "antecedent": ["cup"],
            "consequent": "lid",
            "support": 0.16,
            "confidence": 0.8,
            "lift": 5.0,
            "leverage": 0.128,
            "conviction": 4.2,
            "baskets": 16,
            "all_baskets": 100,
            "buyers": 8,
        }
    ]


@pytest.mark.parametrize(
    "orders",
    [
        by_different_buyers(2, "cup", "lid"),
        [("regular", ["cup", "lid"])] * 30,
        [("regular", ["cup", "lid"])] * 30 + by_different_buyers(6, "cup", "lid"),
        [(UNKNOWN, ["cup", "lid"])] * 30,
    ],
    ids=["two baskets", "a standing order", "mostly a standing order", "unknown buyers"],
)
def test_thin_evidence_makes_no_rule(orders):
    rules, reasons = mine(lines=order_lines(orders + BACKGROUND))
    assert rules.is_empty()
    assert "baskets" in reasons["item rules"]


def test_items_bought_independently_make_no_rule():
    held = np.random.default_rng(0).random((2000, 15)) < 0.3
    orders = [(f"buyer {row % 200}", np.flatnonzero(items).astype(str)) for row, items in enumerate(held)]
    assert mine(lines=order_lines(orders))[0].is_empty()


def test_a_longer_rule_is_kept_only_where_it_says_more():
    orders = by_different_buyers(30, "gin", "tonic", "lime") + BACKGROUND
    assert mine(lines=order_lines(orders))[0]["antecedent"].list.len().max() == 1
    orders += by_different_buyers(60, "gin") + by_different_buyers(60, "tonic")
    rules, _ = mine(lines=order_lines(orders))
    assert rules.filter(pl.col("antecedent").list.len() == 2).select("antecedent", "consequent").rows() == [
        (["gin", "tonic"], "lime")
    ]


def test_data_without_buyers_gets_item_rules_and_a_caveat():
    rules, reasons = mine(lines=order_lines([(UNKNOWN, ["cup", "lid"])] * 10 + [(UNKNOWN, ["pen"])] * 40))
    assert rules.select("consequent", "buyers").rows() == [("lid", None), ("cup", None)]
    assert "standing order" in reasons["item rules"]


def test_a_buyer_month_is_a_basket_of_what_is_known_and_was_bought():
    def bought(buyers, month, supplier, category, lines=1):
        return [(date(2025, month, 1), f"buyer {n}", supplier, category, lines) for n in range(buyers)]

    rows = [
        *bought(10, 1, "roaster", "Coffee"),
        *bought(10, 1, "dairy", "Milk"),
        *bought(10, 1, UNKNOWN, UNCLASSIFIED),
        *bought(10, 1, "refunder", "Refunds", lines=0),
        *bought(40, 2, "stationer", "Pens"),
    ]
    rules, reasons = mine(
        trade=pl.DataFrame(rows, schema=association_rules.reads["trade"].columns, orient="row")
    )
    assert rules.select("level", "antecedent", "consequent", "support").rows() == [
        ("category", ["Coffee"], "Milk", 0.2),
        ("category", ["Milk"], "Coffee", 0.2),
        ("supplier", ["dairy"], "roaster", 0.2),
        ("supplier", ["roaster"], "dairy", 0.2),
    ]
    assert list(reasons) == ["item rules"]


def test_the_best_rules_are_the_same_whatever_the_order_of_rows():
    orders = [order for n in range(20) for order in by_different_buyers(6 + n % 2, f"cup {n}", f"lid {n}")]
    lines = order_lines(orders)
    rules, _ = mine({"max_rules": 7}, lines=lines)
    assert rules["baskets"].to_list() == [7] * 7
    assert rules.equals(mine({"max_rules": 7}, lines=lines.sample(fraction=1, shuffle=True, seed=1))[0])


def test_one_family_of_items_cannot_fill_the_list():
    family = [f"herb marker {n}" for n in range(8)]
    orders = by_different_buyers(30, *family) + by_different_buyers(6, "cup", "lid") + BACKGROUND * 3
    assert {"cup", "lid"} < set(mine({"max_rules": 20}, lines=order_lines(orders))[0]["consequent"])


def test_a_long_standing_order_does_not_crowd_out_real_rules():
    standing = [("regular", [f"part {n}" for n in range(300)])] * 20
    rules, _ = mine(lines=order_lines(standing + by_different_buyers(6, "cup", "lid") + BACKGROUND))
    assert set(rules["consequent"]) == {"cup", "lid"}


def test_a_long_list_that_many_buyers_order_is_mined_for_pairs():
    kit = by_different_buyers(6, *(f"part {n}" for n in range(200)))
    rules, _ = mine(lines=order_lines(kit + BACKGROUND))
    assert rules.select(pl.len(), pl.min("confidence"), pl.col("antecedent").list.len().max()).row(0) == (
        200,
        1,
        1,
    )


def test_an_empty_month_says_what_each_level_lacks():
    rules, reasons = mine()
    assert rules.is_empty()
    assert set(reasons) == {"item rules", "category rules", "supplier rules"}


def test_a_stock_list_ordered_seven_times_hides_no_other_rule():
    stock = by_different_buyers(7, "cup", *(f"part {number}" for number in range(2_500)))
    rules, notes = mine(lines=order_lines(stock + by_different_buyers(21, "cup", "lid") + BACKGROUND))
    # 21 of the 28 orders with a cup have a lid: the long orders still count.
    assert dict(rules.select("consequent", "confidence").rows()) == {"lid": 0.75, "cup": 1.0}
    assert "2,500 things" in notes["item rules"]


def test_several_shorter_lists_that_tie_are_passed_over():
    lists = [
        order for kind in "abcde" for order in by_different_buyers(7, *(f"{kind}{n}" for n in range(950)))
    ]
    rules, notes = mine(lines=order_lines(lists + by_different_buyers(21, "cup", "lid") + BACKGROUND))
    assert set(rules["consequent"]) == {"cup", "lid"} and "7 baskets or fewer" in notes["item rules"]
