import polars as pl
import pytest
from spendtide.mining.analyses.association_rules.step import association_rules
from spendtide.mining.analyses.association_rules.tables import ASSOCIATION_RULES
from spendtide.schemas.month import Month
from support.projects import query
from support.steps import inputs_of, make_settings

pytestmark = pytest.mark.reference

MEMBERS = {
    "item": "SELECT order_id AS basket, buyer_id, item_id AS id FROM core.order_lines",
    "category": "SELECT (buyer_id, month) AS basket, buyer_id, category AS id FROM features.lines",
    "supplier": "SELECT (buyer_id, month) AS basket, buyer_id, supplier_id AS id FROM core.order_lines",
}
RECOUNT = """
    WITH members AS ({members} WHERE is_activity AND month IN (SELECT month FROM core.coverage)
        AND month >= (SELECT max(month) - INTERVAL 11 MONTH FROM features.trade_monthly)),
    baskets AS (
        SELECT any_value(buyer_id) AS buyer_id, list(DISTINCT id) AS ids FROM members
        WHERE buyer_id <> '(unknown)' AND id NOT IN ('(unknown)', 'unclassified') GROUP BY basket
    ),
    judged AS (
        SELECT rank, buyer_id, list_has_all(ids, antecedent) AS a, list_contains(ids, consequent) AS c
        FROM latest.association_rules, baskets WHERE level = ? AND rank <= 20
    )
    SELECT avg((a AND c)::INT), avg(c::INT) FILTER (a), avg(c::INT) FILTER (a) / avg(c::INT),
        count(DISTINCT buyer_id) FILTER (a AND c)
    FROM judged GROUP BY rank ORDER BY rank
"""


@pytest.mark.parametrize(
    ("name", "levels"),
    [("birmingham", {"category", "supplier"}), ("online-retail", {"item"}), ("adventureworks", {"item"})],
)
def test_the_defaults_give_rules_that_sql_recounts(example, name, levels):
    folder = example(name)
    rules = query(folder, "SELECT * FROM latest.association_rules WHERE rank <= 20 ORDER BY rank")
    explained = query(folder, "SELECT topic FROM latest.notes WHERE step = 'association_rules'")["topic"]
    assert set(rules["level"]) >= levels
    assert set(explained) == {f"{level} rules" for level in MEMBERS.keys() - set(rules["level"])}
    for level in levels:
        stated = rules.filter(level=level).select("support", "confidence", "lift", "buyers").to_numpy()
        assert len(stated) >= 10
        recounted = query(folder, RECOUNT.format(members=MEMBERS[level]), level).to_numpy()
        assert stated == pytest.approx(recounted, abs=1e-6)


NEXT = """
    WITH members AS ({members} WHERE is_activity AND month > $day AND month <= $day + INTERVAL 3 MONTH),
    baskets AS (
        SELECT list(DISTINCT id) AS ids FROM members WHERE buyer_id <> '(unknown)' GROUP BY basket
    )
    SELECT coalesce(
        count(*) FILTER (list_contains(ids, consequent)) / nullif(count(ids), 0) >= any_value(confidence) / 2, false
    ) AS held
    FROM (FROM results.association_rules WHERE month = $day AND level = $level AND rank <= 20)
    LEFT JOIN baskets ON list_has_all(ids, antecedent) GROUP BY rank
"""
SCORE = """
    SELECT value, cases FROM results.model_scores
    WHERE model = ? AND metric = 'hold_rate@20' AND predicted_month = ?
"""


@pytest.mark.parametrize(
    ("name", "level", "day"),
    [
        *(("birmingham", "supplier", day) for day in ("2016-11-01", "2017-02-01", "2017-05-01")),
        *(("online-retail", "item", day) for day in ("2011-05-01", "2011-06-01", "2011-08-01")),
    ],
)
def test_four_in_five_of_the_best_rules_hold_for_three_months(example, name, level, day):
    sql = NEXT.format(members=MEMBERS[level]).replace("$day", f"DATE '{day}'").replace("$level", "?")
    held = query(example(name), sql, level)["held"]
    assert query(example(name), SCORE, f"{level}_rules", day).row(0) == pytest.approx(
        (held.mean(), len(held))
    )
    assert len(held) >= 10
    assert held.sum() / len(held) >= 0.8


@pytest.mark.parametrize(
    ("name", "month", "level", "rows"),
    [("birmingham", Month(2017, 5), "supplier", "trade"), ("online-retail", Month(2011, 8), "item", "lines")],
)
def test_shuffled_baskets_give_no_rules(example, name, month, level, rows):
    settings = make_settings()
    stored = {
        read.table: query(example(name), f"FROM {read.table.name}")
        for read in association_rules.reads.values()
    }
    inputs = inputs_of(association_rules, stored, month, month - 11, settings)

    def found(baskets):
        rules = association_rules.compute(month, settings, inputs | {rows: baskets})[ASSOCIATION_RULES]
        return rules.filter(level=level).height

    assert found(inputs[rows]) >= 10
    shuffled = (inputs[rows].with_columns(pl.col(f"{level}_id").shuffle(seed)) for seed in range(5))
    assert list(map(found, shuffled)) == [0] * 5
