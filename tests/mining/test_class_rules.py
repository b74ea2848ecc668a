"""The monthly rules, on panels whose answers are known."""

import polars as pl
import pytest
from spendtide.mining.analyses.class_rules.step import SAMPLE_ROWS, class_rules
from spendtide.mining.analyses.class_rules.tables import CLASS_RULES
from spendtide.mining.analyses.segments.tables import SEGMENT_MEMBERS, SEGMENTS
from spendtide.schemas.month import Month
from spendtide.schemas.tables.columns import UNKNOWN
from spendtide.schemas.tables.features import SUPPLIER_MONTHLY
from spendtide.schemas.tables.shared import NOTES
from support.steps import inputs_of, make_settings

NOW = Month(2024, 6)
ALIKE = {column.name: 5 for column in SUPPLIER_MONTHLY.columns[3:]} | {
    "source": "all",
    "last_order_date": NOW.first_day,
}


def row(supplier, month, **given):
    return ALIKE | {"supplier_id": str(supplier), "month": month.first_day} | given


def history(supplier, is_lost, sources=("all", "shop"), **then):
    months = {NOW - 3: then, NOW: {"orders_3m": 0 if is_lost else 1}}
    return [row(supplier, month, source=name, **given) for month, given in months.items() for name in sources]


def computed(panel, others=None):
    tables, settings = {SUPPLIER_MONTHLY: pl.DataFrame(panel)} | (others or {}), make_settings()
    outputs = class_rules.compute(NOW, settings, inputs_of(class_rules, tables, NOW, NOW - 12, settings))
    return outputs[CLASS_RULES], dict(outputs[NOTES].select("topic", "note").rows())


@pytest.mark.parametrize("count", [200, 2 * SAMPLE_ROWS])
def test_loss_is_explained_by_how_suppliers_stood_before_and_counted_on_all_of_them(count):
    # A quarter had been quiet for long; four in five of those were lost, and nobody else.
    quiet = {"recency_days": 61}
    panel = [
        one
        for n in range(count)
        for one in history(n, n % 4 == 0 and n % 5 > 0, **(quiet if n % 4 == 0 else {"recency_days": 19}))
    ]
    panel += history(UNKNOWN, True, **quiet)
    panel += history("too few orders", True, orders_total=2, **quiet)
    panel += history("already gone", True, orders_3m=0, **quiet)
    panel += [*history("out of sight", True, ["all"], **quiet), row("out of sight", NOW - 3, source="closed")]
    rules, _ = computed(panel)
    assert rules.drop("month").rows() == [
        (
            "supplier loss",
            "supplier",
            "lost",
            1,
            "days since the last order 40 or more",
            count // 4,
            0.2,
            0.8,
            1,
            4,
        )
    ]


def test_each_monthly_segment_gets_its_own_rule():
    panel = [row(n, NOW, typical_order_12m=(400 if n < 30 else 2000) + n % 3) for n in range(100)]
    labels = {"month": NOW.first_day, "entity": "supplier", "basis": "monthly"}
    segments = [labels | {"segment_id": "a", "name": "small"}, labels | {"segment_id": "b", "name": "large"}]
    members = [labels | {"entity_id": str(n), "segment_id": "a" if n < 30 else "b"} for n in range(100)]
    rules, _ = computed(panel, {SEGMENTS: pl.DataFrame(segments), SEGMENT_MEMBERS: pl.DataFrame(members)})
    assert rules.select("outcome", "rule", "covered", "confidence").rows() == [
        ("large", "typical order 1,000 or more", 70, 1),
        ("small", "typical order under 1,000", 30, 1),
    ]


def test_a_rule_that_is_often_wrong_does_not_explain_a_segment():
    # Half of those with small orders are in "a", and nobody else: a lift of 5, and a coin's toss.
    panel = [row(n, NOW, typical_order_12m=400 if n < 40 else 2000) for n in range(200)]
    labels = {"month": NOW.first_day, "entity": "supplier", "basis": "monthly"}
    segments = [labels | {"segment_id": name, "name": name} for name in "ab"]
    members = [labels | {"entity_id": str(n), "segment_id": "a" if n < 20 else "b"} for n in range(200)]
    rules, notes = computed(panel, {SEGMENTS: pl.DataFrame(segments), SEGMENT_MEMBERS: pl.DataFrame(members)})
    assert rules["outcome"].to_list() == ["b"]
    assert "No short rule" in notes["rules for supplier segment a"]


@pytest.mark.parametrize(
    ("panel", "reason"),
    [
        ([row(1, NOW)], "by 2024-03 had 3 or more orders"),
        ([one for n in range(40) for one in history(n, n < 2)], "Only 2 of 40 suppliers were lost, too few"),
        ([one for n in range(40) for one in history(n, n > 0)], "Only 1 of 40 suppliers was kept"),
        ([one for n in range(40) for one in history(n, n < 20)], "No short rule sets the 20 of 40"),
    ],
)
def test_a_note_says_why_there_are_no_rules(panel, reason):
    rules, notes = computed(panel)
    assert rules.is_empty()
    assert reason in notes["rules for supplier loss"]
