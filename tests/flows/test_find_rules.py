import re
from datetime import date

import numpy as np
import polars as pl
import pytest
from spendtide.flows.mine.rules import find_rules
from spendtide.mining.algorithms.table_baskets import row_baskets
from spendtide.schemas.errors import SettingsError
from spendtide.schemas.settings.mining import RuleOptions


def rules_of(table, ignore=(), **options):
    return find_rules(table, RuleOptions(**options), ignore=ignore)


def items_of(values, **options):
    matrix, names = row_baskets(pl.DataFrame({"x": values}), **options)
    return [names.filter(row).to_list() for row in matrix.toarray()]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 1, 9, 10, None], ["0 to 1", "0 to 1", "5 to 10", "5 to 10", "5 to 10"]),
        ([1.0, 2.0, float("nan")], ["1", "2", "1.5"]),
        ([1, 2, 3, None], ["1", "2", "3", "2"]),
        ([2**60, 2**60 + 1], [2**60, 2**60 + 1]),
        ([date(2025, 1, 1), None], ["2025-01-01", None]),
        (["a", "", None], ["a", None, None]),
        ([None, None], [None, None]),
    ],
)
def test_values_become_items_with_means_and_ranges(values, expected):
    assert items_of(values, granularity=2, threshold=4) == [[f"x = {e}"] if e else [] for e in expected]


def test_a_list_is_a_set_of_items():
    assert items_of([["b", "a", "a"], [], None]) == [["x has a", "x has b"], [], []]


def test_a_rule_exactly_on_the_thresholds_has_the_measures_worked_out_by_hand():
    table = pl.DataFrame({"age": range(100), "plan": [None] * 93 + ["gold"] * 7})
    assert rules_of(table, min_support=0.07, min_confidence=0.35).files[""].rows() == [
        ("plan = gold → age = 80 to 99", 0.07, 1, 5, 0.056, None, 7),
        ("age = 80 to 99 → plan = gold", 0.07, 0.35, 5, 0.056, pytest.approx(0.93 / 0.65), 7),
    ]


def test_a_long_table_has_a_basket_for_each_key():
    table = pl.DataFrame({"order": [1, 1, 1, 2, 3, None], "sku": ["tea", "jam", "jam", "tea", None, "jam"]})
    mined = rules_of(table, basket="order", item="sku")
    assert mined.files[""].select("rule", "lift", "count").rows() == [("jam → tea", 1.5, 1)]
    assert mined.sentences == ["Left out 1 row with no order.", "Found 1 rule in 3 baskets."]


@pytest.mark.parametrize("values", [["a", "b"], [None, None]])
def test_no_rules_is_a_result(values):
    mined = rules_of(pl.DataFrame({"x": values}))
    assert mined.files[""].is_empty()
    assert mined.sentences[0].startswith("No rules")


def test_the_support_suggested_after_an_explosion_works():
    table = pl.DataFrame(np.random.default_rng(0).random((40, 40)) < 0.7)
    with pytest.raises(SettingsError, match="Try a minimum support") as refusal:
        rules_of(table, min_support=0.01, max_length=30)
    support = float(re.search(r"support of ([\d.]+\d)", str(refusal.value))[1])
    assert len(rules_of(table, min_support=support, max_length=30).shown["The best rules"]) == 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"basket": "x"}, "two different columns"),
        ({"basket": "x", "item": "y"}, "no column 'y'"),
        ({"min_support": 0.5, "max_support": 0.2}, "minimum first"),
        ({"min_length": 5}, "minimum first"),
        ({"ignore": ["x"]}, "No column is left"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(SettingsError, match=message):
        rules_of(pl.DataFrame({"x": [1]}), **options)
