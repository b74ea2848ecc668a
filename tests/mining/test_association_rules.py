from datetime import date
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import stats
from spendtide.mining.analyses.association_rules.step import association_rules
from spendtide.mining.analyses.association_rules.tables import ASSOCIATION_RULES
from spendtide.schemas.month import Month
from spendtide.schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from spendtide.schemas.tables.shared import MODEL_SCORES, NOTES
from support.steps import make_settings


def order_lines(orders, month=12):
    """From (buyer, items) for each order."""
    rows = [
        (date(2025, month, 1), order, buyer, "s", item)
        for order, (buyer, items) in enumerate(orders, 1)
        for item in items
    ]
    return pl.DataFrame(rows, schema=association_rules.reads["lines"].columns, orient="row")


def outputs_of(rules=None, **given):
    inputs = {name: read.table.empty().select(read.columns) for name, read in association_rules.reads.items()}
    settings = make_settings(rules=rules or {})
    return association_rules.compute(Month(2025, 12), settings, inputs | given)


def mine(rules=None, **given):
    outputs = outputs_of(rules, **given)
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
    # "Cup, so lid" is the same pair, and less sure.
    assert rules.drop("month", "rank").to_dicts() == [
        {
            "level": "item",
            "rule": "100% of orders to Nord A/S with “Lid” also have “Cup”.",
            "antecedent": ["lid"],
            "consequent": "cup",
            "support": 0.16,
            "confidence": 1.0,
            "lift": 5.0,
            "leverage": 0.128,
            "conviction": None,
            "baskets": 16,
            "all_baskets": 100,
            "buyers": 8,
            "months": 1,
            "least_confidence": pytest.approx(0.01 ** (1 / 16), abs=1e-6),
        }
    ]


def test_a_rule_that_all_buyers_share_outranks_the_habit_of_some():
    # Both hold in 60 of 80 orders: always for six of eight buyers, or three times in four for everyone.
    habit = by_different_buyers(6, "cup", "lid") * 10 + by_different_buyers(8, "cup")[6:] * 10
    shared = by_different_buyers(20, "gin", "tonic") * 3 + by_different_buyers(20, "gin")
    alone = (by_different_buyers(50, "lid") + by_different_buyers(50, "tonic") + BACKGROUND * 2) * 4
    rules, _ = mine(lines=order_lines(habit + shared + alone))
    assert rules.select("consequent", "confidence").rows() == [("tonic", 0.75), ("lid", 0.75)]
    # The habit's 80 orders are worth those of its eight buyers less one.
    bounds = [stats.beta.ppf(0.01, 0.75 * orders, 0.25 * orders + 1) for orders in (80, 7)]
    assert rules["least_confidence"].to_list() == pytest.approx(bounds, abs=1e-6)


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
    assert rules.select("consequent", "buyers").rows() == [("lid", None)]
    assert "standing order" in reasons["item rules"]


def test_a_buyer_month_is_a_basket_of_what_is_known_and_was_bought():
    def bought(buyers, supplier, category, lines=1):
        return [(date(2025, 12, 1), "shop", f"buyer {n}", supplier, category, lines) for n in range(buyers)]

    rows = [
        *bought(10, "roaster", "Coffee"),
        *bought(10, "dairy", "Milk"),
        *bought(10, UNKNOWN, UNCLASSIFIED),
        *bought(10, "refunder", "Refunds", lines=0),
        *bought(50, "stationer", "Pens")[10:],
    ]
    rules, reasons = mine(
        trade=pl.DataFrame(rows, schema=association_rules.reads["trade"].columns, orient="row")
    )
    assert rules.select("level", "antecedent", "consequent", "support").rows() == [
        ("category", ["Coffee"], "Milk", 0.2),
        ("supplier", ["dairy"], "roaster", 0.2),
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
    assert "lid" in mine({"max_rules": 20}, lines=order_lines(orders))[0]["consequent"]


def test_a_long_standing_order_does_not_crowd_out_real_rules():
    standing = [("regular", [f"part {n}" for n in range(300)])] * 20
    rules, _ = mine(lines=order_lines(standing + by_different_buyers(6, "cup", "lid") + BACKGROUND))
    assert rules["consequent"].to_list() == ["lid"]


def test_a_long_list_that_many_buyers_order_is_mined_for_pairs():
    kit = by_different_buyers(12, *(f"part {n}" for n in range(100)))
    others = [(f"buyer {n}", [f"{n}-{place}" for place in range(100)]) for n in range(80)]
    rules, _ = mine(lines=order_lines(kit + others))
    assert rules.select(pl.min("confidence"), pl.col("antecedent").list.len().max()).row(0) == (1, 1)


def test_an_empty_month_says_what_each_level_lacks():
    rules, reasons = mine()
    assert rules.is_empty()
    assert set(reasons) == {"item rules", "category rules", "supplier rules"}


def test_a_stock_list_ordered_seven_times_hides_no_other_rule():
    stock = by_different_buyers(7, "cup", *(f"part {number}" for number in range(2_500)))
    rules, notes = mine(lines=order_lines(stock + by_different_buyers(21, "cup", "lid") + BACKGROUND))
    # 28 of the 108 orders have a cup: the long orders still count.
    assert rules.select("consequent", "lift").rows() == [("cup", pytest.approx(108 / 28))]
    assert "2,500 things" in notes["item rules"]


def test_several_shorter_lists_that_tie_are_passed_over():
    lists = [
        order for kind in "abcde" for order in by_different_buyers(7, *(f"{kind}{n}" for n in range(950)))
    ]
    rules, notes = mine(lines=order_lines(lists + by_different_buyers(21, "cup", "lid") + BACKGROUND))
    assert rules["consequent"].to_list() == ["lid"] and "7 baskets or fewer" in notes["item rules"]


def months_of(orders, months):
    return pl.concat(order_lines(orders, month) for month in months)


@pytest.mark.parametrize(
    ("months", "found"),
    [([12], []), (range(1, 11), []), (range(6, 13), []), (range(5, 13), [8])],
    ids=["one conference", "a habit that ended", "seven months", "eight months"],
)
def test_a_rule_needs_most_months_and_the_latest(months, found):
    lines = pl.concat(
        [months_of(by_different_buyers(20, "cup", "lid") + BACKGROUND, months)]
        + [order_lines(BACKGROUND, month) for month in range(1, 13) if month not in months]
    )
    assert mine(lines=lines)[0]["months"].to_list() == found


def test_things_that_only_share_large_baskets_make_no_rule():
    random = np.random.default_rng(0)
    sizes = random.choice([1, 12], 1500, p=[0.8, 0.2])
    orders = [
        (f"buyer {n}", random.choice(25, size, replace=False).astype(str)) for n, size in enumerate(sizes)
    ]
    assert mine(lines=order_lines(orders))[0].is_empty()


def test_the_more_things_are_searched_the_more_evidence_a_rule_needs():
    pair = (
        by_different_buyers(5, "cup", "lid") + by_different_buyers(12, "cup") + by_different_buyers(12, "lid")
    )
    many = [order for n in range(100) for order in by_different_buyers(5, f"pen {n}")]
    weak = {"min_confidence": 0}
    assert len(mine(weak, lines=order_lines(pair + by_different_buyers(500, "pen")))[0]) == 1
    assert mine(weak, lines=order_lines(pair + many))[0].is_empty()


@pytest.mark.parametrize(("still_buying", "found"), [(2, []), (3, ["lid"])])
def test_buyers_who_have_stopped_are_no_evidence(still_buying, found):
    # Newcomers who never fail are sure of 0.2 from three on, as 0.2 ** 3 < 0.01 < 0.2 ** 2.
    stopped = [(f"former {n}", ["cup", "lid"]) for n in range(20)]
    newcomers = by_different_buyers(still_buying, "cup", "lid")
    lines = pl.concat(
        [
            months_of(stopped + BACKGROUND, [9]),
            months_of(BACKGROUND, [10, 11]),
            order_lines(newcomers + BACKGROUND),
        ]
    )
    assert mine({"min_month_share": 0}, lines=lines)[0]["consequent"].to_list() == found


@pytest.mark.parametrize("window", [1, 12])
def test_rules_are_scored_on_the_three_months_after_them(window):
    stated = [
        (9, 1, ["cup"], "lid", 1.0),  # 2 of 4, just enough
        (9, 2, ["cup"], "pen", 0.6),  # 1 of 4, though most baskets have a pen
        (9, 3, ["gone"], "lid", 0.5),
        (9, 21, ["cup", "pen"], "lid", 0.9),  # 1 of 1
        (10, 1, ["pen"], "ink", 1.0),  # not due
    ]
    earlier = pl.DataFrame(
        [(date(2025, month, 1), "item", *rule) for month, *rule in stated],
        schema=association_rules.reads["earlier"].columns,
        orient="row",
    )
    lines = pl.concat(
        [
            order_lines(by_different_buyers(9, "cup", "gone"), 9),
            order_lines([("a", ["cup", "lid"]), ("b", ["cup", "lid", "pen"])], 10),
            order_lines(by_different_buyers(2, "cup") + by_different_buyers(6, "pen"), 12),
        ]
    )
    scores = outputs_of({"window_months": window}, lines=lines, earlier=earlier)[MODEL_SCORES]
    assert scores.select("model", "predicted_month").unique().rows() == [("item_rules", date(2025, 9, 1))]
    third = pytest.approx(1 / 3, abs=1e-6)
    assert scores.select("metric", "value", "baseline_value", "cases").rows() == [
        ("hold_rate", 0.5, 0.25, 4),
        ("hold_rate@20", third, third, 3),
    ]


def test_items_that_only_share_a_suppliers_orders_make_no_rule():
    pairs = list(combinations("abc", 2)) * 20
    orders = [
        (f"buyer {n}", [f"{s}{item}" for item in pair]) for s in "stuvwxyz" for n, pair in enumerate(pairs)
    ]
    lines = order_lines(orders).with_columns(supplier_id=pl.col("item_id").str.head(1))
    assert mine({"min_confidence": 0.3}, lines=lines)[0].is_empty()
    assert mine({"min_confidence": 0.3}, lines=order_lines(orders))[0].height


def test_suppliers_that_only_share_a_source_make_no_rule():
    rows = [
        (date(2025, 12, 1), source, f"{source} {n}", f"{source}{supplier}", UNCLASSIFIED, 1)
        for source in "abcd"
        for n, used in enumerate(list(combinations("wxyz", 3)) * 20)
        for supplier in used
    ]
    trade = pl.DataFrame(rows, schema=association_rules.reads["trade"].columns, orient="row")
    assert mine(trade=trade)[0].is_empty()
    assert mine(trade=trade.with_columns(source=pl.lit("one")))[0].height


@pytest.mark.parametrize(("month", "found"), [(10, 1), (9, 0)])
def test_rules_end_three_months_after_their_source(month, found):
    orders = by_different_buyers(16, "cup", "lid") + BACKGROUND
    assert mine(lines=order_lines(orders, month))[0].height == found
