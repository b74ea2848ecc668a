import pytest
from support.projects import query

pytestmark = pytest.mark.reference

MEMBERS = {
    "item": "SELECT order_id AS basket, buyer_id, item_id AS id FROM core.order_lines",
    "category": "SELECT (buyer_id, month) AS basket, buyer_id, category AS id FROM core.order_lines",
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
        assert len(stated) == 20
        recounted = query(folder, RECOUNT.format(members=MEMBERS[level]), level).to_numpy()
        assert stated == pytest.approx(recounted, abs=1e-6)
