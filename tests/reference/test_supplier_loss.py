from datetime import date
from statistics import mean

import pytest
from sklearn.metrics import roc_auc_score
from support.projects import query

pytestmark = pytest.mark.reference

MONTH_ENDS = (date(2017, 2, 28), date(2017, 5, 31), date(2017, 8, 31))
CASES = """
    WITH days AS (
        SELECT DISTINCT supplier_id, $1::DATE - order_date AS age FROM core.orders
        WHERE is_activity AND supplier_id <> '(unknown)' AND month IN (SELECT month FROM core.coverage)
    ), cases AS (
        SELECT supplier_id,
            min(age) FILTER (age >= 0) AS recency,
            count(*) FILTER (age BETWEEN 0 AND 364) AS days_in_year,
            count(*) FILTER (age BETWEEN -90 AND -1) = 0 AS fell_silent
        FROM days GROUP BY ALL HAVING count(*) FILTER (age >= 0) >= 3 AND recency <= 90
    )
    SELECT cases.*, loss_risk FROM cases LEFT JOIN results.supplier_status AS status
    ON status.supplier_id = cases.supplier_id AND status.month = date_trunc('month', $1::DATE)"""


@pytest.fixture(scope="module")
def cases(example):
    return {end: query(example("birmingham"), CASES, end) for end in MONTH_ENDS}


def mean_auc(cases, score):
    return mean(roc_auc_score(rows["fell_silent"], score(rows)) for rows in cases.values())


def test_every_current_supplier_has_a_risk(cases):
    assert all(rows.height > 1000 and not rows["loss_risk"].has_nulls() for rows in cases.values())


def test_the_risk_beats_both_baselines_without_a_leak(cases):
    model = mean_auc(cases, lambda rows: rows["loss_risk"])
    assert 0.81 <= model < 0.9
    assert model > mean_auc(cases, lambda rows: rows["recency"])
    assert model > mean_auc(cases, lambda rows: -rows["days_in_year"])


def test_the_models_own_scores_are_the_recomputed_ones(cases, example):
    sql = "FROM results.model_scores WHERE model = 'supplier_loss' AND predicted_month = ?"
    for end, rows in cases.items():
        stored = query(example("birmingham"), sql, end.replace(day=1))
        assert stored["cases"][0] == rows.height
        assert stored["value"][0] == pytest.approx(
            roc_auc_score(rows["fell_silent"], rows["loss_risk"]), abs=1e-6
        )
