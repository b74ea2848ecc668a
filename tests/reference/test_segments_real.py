"""The monthly segments of real purchases, measured from their members and the panels."""

import re
from itertools import pairwise

import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score, r2_score
from support.projects import query

pytestmark = pytest.mark.reference

LARGE = {"birmingham": {"buyer", "supplier"}, "online-retail": {"buyer"}}
"""The entities that must be among those with 200 members."""

MEMBERS = """
    WITH panels AS (
        SELECT 'buyer' AS entity, buyer_id AS entity_id, * FROM features.buyer_monthly
        UNION ALL BY NAME SELECT 'company' AS entity, company_id AS entity_id, * FROM features.company_monthly
        UNION ALL BY NAME SELECT 'supplier' AS entity, supplier_id AS entity_id, * FROM features.supplier_monthly
    ), usual AS (
        SELECT month, median(total)::DOUBLE AS median_order
        FROM (SELECT DISTINCT month FROM results.segments) m
        JOIN (SELECT month AS placed, total FROM core.orders WHERE is_activity AND is_spend)
            ON placed BETWEEN month - INTERVAL 11 MONTH AND month
        GROUP BY month
    )
    SELECT month, entity, entity_id, segment_id, s.name, orders_12m AS orders, median_order,
        greatest(spend_12m, 0)::DOUBLE AS spend, typical_order_12m::DOUBLE AS size,
        lines_12m / orders_12m AS lines, counterparties_12m AS others, active_months_12m AS active_months
    FROM results.segment_members JOIN results.segments s USING (month, entity, basis, segment_id)
    JOIN panels USING (month, entity, entity_id) JOIN usual USING (month)
    WHERE basis = 'monthly' AND source = 'all'
    QUALIFY count(*) OVER (PARTITION BY month, entity) >= 200 ORDER BY month"""

# What a reader would object to, from the year's figures and on other yardsticks than those of the names.
_SPEND, _ORDERS, _SIZE = pl.col("spend"), pl.col("orders"), pl.col("size") / pl.col("median_order")
_RANK = _SPEND.rank() / pl.len()
_MONEY_ABOVE = (
    _SPEND.sort(descending=True).cum_sum().gather(_SPEND.rank("min", descending=True) - 1) / _SPEND.sum()
)
PLAINLY_UNTRUE = {
    "top spend": _RANK < 0.95,
    "high spend": _RANK < 0.5,
    "mid spend": (_RANK < 0.2) | (_RANK > 0.99),
    "low spend": _MONEY_ABOVE < 0.7,
    "minimal spend": _MONEY_ABOVE < 0.85,
    "rare": _ORDERS > 12,
    "occasional": (_ORDERS == 1) | (_ORDERS > 52),
    "regular": (_ORDERS < 6) | (_ORDERS > 365),
    "frequent": _ORDERS < 24,
    "small": _SIZE > 1.5,
    "mid-sized": ~_SIZE.is_between(1 / 6, 6),
    "very large": _SIZE < 3,
    "large": _SIZE < 1,
    "many lines": pl.col("lines") < 2,
    "few lines": pl.col("lines") > 5,
    "many (suppliers|buyers)": pl.col("others") < 3,
    "few (suppliers|buyers)": pl.col("others") > 5 * pl.col("active_months"),
}


@pytest.fixture(scope="module", params=LARGE)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def project(example, name):
    return example(name)


@pytest.fixture(scope="module")
def histories(project, name):
    """For each large entity, its members in each month from the eleventh."""
    eleventh = query(project, "SELECT DISTINCT month FROM features.buyer_monthly ORDER BY 1")["month"][10]
    members = query(project, MEMBERS).filter(pl.col("month") >= eleventh)
    assert set(members["entity"]) >= LARGE[name]
    return [rows.partition_by("month") for rows in members.partition_by("entity")]


@pytest.fixture(scope="module")
def months(histories):
    return [members for history in histories for members in history[1:]]


def explained(members):
    logs = members.filter(_SPEND > 0).with_columns(_SPEND.log())
    return r2_score(logs["spend"], logs.select(_SPEND.mean().over("segment_id")))


def stability(history):
    both = (earlier.join(later, on="entity_id") for earlier, later in pairwise(history))
    return pl.Series(
        adjusted_rand_score(rows["segment_id"], rows["segment_id_right"]) for rows in both
    ).mean()


def misdescribed(members):
    """The largest share of any segment's spend that belongs to members of whom its name is plainly untrue."""
    untrue = pl.any_horizontal(
        pl.col("name").str.contains(word) & test for word, test in PLAINLY_UNTRUE.items()
    )
    shares = (
        members.with_columns(untrue=untrue).group_by("name").agg(_SPEND.filter("untrue").sum() / _SPEND.sum())
    )
    return shares["spend"].max()


def test_segments_follow_the_money(months):
    assert min(map(explained, months)) >= 0.70


def test_there_are_four_to_eight_and_none_takes_most_members(months):
    for members in months:
        sizes = members["segment_id"].unique_counts()
        assert 4 <= len(sizes) <= 8
        assert sizes.max() <= 0.70 * members.height


def test_segments_are_stable_from_month_to_month(histories):
    assert min(map(stability, histories)) >= 0.75


def test_names_are_true_of_the_money(months):
    assert max(map(misdescribed, months)) <= 0.10


def test_every_word_that_claims_something_is_judged(months):
    for text in set(pl.concat(months)["name"]):
        assert not re.sub("|".join([*PLAINLY_UNTRUE, r"mixed spend|orders|[ ,]|\(\d\)"]), "", text)


def test_rules_that_explain_a_segment_are_right(project):
    rules = query(project, "FROM results.class_rules WHERE subject = 'segment'")
    assert rules["confidence"].min() >= 0.80


@pytest.mark.parametrize(
    ("side", "month"), [("to_segment_id", "month"), ("from_segment_id", "month - INTERVAL 1 MONTH")]
)
def test_transitions_add_up_to_both_months_segments(project, side, month):
    flows = query(
        project,
        f"""SELECT ({month})::DATE, entity, {side}, sum(members)::BIGINT FROM results.segment_transitions
            WHERE {side} NOT LIKE '(%' GROUP BY ALL""",
    ).rows()
    sizes = query(
        project, "SELECT month, entity, segment_id, members FROM results.segments WHERE basis = 'monthly'"
    ).rows()
    months = {row[0] for row in flows}
    assert len(months) == len({row[0] for row in sizes}) - 1
    assert set(flows) == {row for row in sizes if row[0] in months}
