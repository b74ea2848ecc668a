"""The forecasts against what was then spent, measured in SQL that shares no code with the step."""

from contextlib import closing

import polars as pl
import pytest
from spendtide.mining.analyses.forecasts.step import forecasts
from spendtide.mining.analyses.forecasts.tables import FISCAL_YEAR_FORECASTS, FORECASTS
from spendtide.schemas.month import Month
from spendtide.schemas.tables.core import COVERAGE
from spendtide.schemas.tables.features import TRADE
from spendtide.warehouse.database import connect
from support.projects import example_project, ingest, query
from support.steps import run_steps

pytestmark = pytest.mark.reference

SPEND = """
    SELECT month, source, company_id, coalesce(category, 'unclassified') AS category, sum(amount) AS spend
    FROM core.spend SEMI JOIN core.coverage USING (month, source) GROUP BY ALL"""
OUTCOMES = """
    CREATE TABLE actual AS
        SELECT month, 'total' AS level, '' AS name, sum(spend) AS spend FROM spend GROUP BY ALL
        UNION ALL SELECT month, 'company', company_id, sum(spend) FROM spend GROUP BY ALL
        UNION ALL SELECT month, 'category', category, sum(spend) FROM spend GROUP BY ALL;
    CREATE MACRO spent(f, since, until) AS (
        SELECT coalesce(sum(a.spend), 0) FROM actual a
        WHERE a.level = f.level AND a.name = coalesce(f.company_id, f.category, '') AND a.month BETWEEN since AND until
    );
    CREATE TABLE months AS
        SELECT *, datediff('month', f.month, f.target_month) AS ahead,
            spent(f, f.target_month, f.target_month) AS outcome,
            spent(f, f.month, f.month) AS last_month,
            spent(f, f.month - INTERVAL 11 MONTH, f.month)
                / least(12, 1 + datediff('month', (SELECT min(month) FROM actual), f.month)) AS mean
        FROM monthly f WHERE ahead <= 3 AND target_month <= (SELECT max(month) FROM actual);
    CREATE TABLE years AS
        SELECT *, spent(f, make_date(f.fiscal_year, 1, 1), make_date(f.fiscal_year, 12, 1)) AS outcome
        FROM yearly f WHERE make_date(fiscal_year, 12, 1) <= (SELECT max(month) FROM actual)"""
ERRORS = """
    SELECT level, sum(abs(spend - outcome)) / sum(abs(outcome)) AS own,
        sum(abs(last_month - outcome)) / sum(abs(outcome)) AS last_month,
        sum(abs(mean - outcome)) / sum(abs(outcome)) AS mean
    FROM months WHERE ahead = 1 GROUP BY ALL ORDER BY ALL"""
HELD = """
    SELECT level, period, avg((outcome BETWEEN low AND high)::INT) AS held, count(*) AS cases
    FROM (SELECT *, ahead::TEXT AS period FROM months UNION ALL BY NAME SELECT *, 'year' AS period FROM years)
    GROUP BY ALL ORDER BY ALL"""


def measured(spend, monthly, yearly):
    with closing(connect()) as connection:
        for name, rows in {"spend": spend, "monthly": monthly, "yearly": yearly}.items():
            connection.register(name, rows)
        connection.execute(OUTCOMES)
        return connection.sql(ERRORS).pl(), connection.sql(HELD).pl()


@pytest.fixture(scope="module")
def birmingham(example):
    queries = (SPEND, "FROM results.forecasts", "FROM results.fiscal_year_forecasts")
    return measured(*(query(example("birmingham"), sql) for sql in queries))


@pytest.fixture(scope="module")
def hospital(reference_data, tmp_path_factory):
    folder = example_project("hospital", reference_data, tmp_path_factory.mktemp("forecasts"))
    assert ingest(folder).problem is None
    spend, coverage = query(folder, SPEND), query(folder, "FROM core.coverage")
    months = Month.of(coverage["month"].min()).through(Month.of(coverage["month"].max()))
    tables = run_steps([forecasts], {TRADE: spend, COVERAGE: coverage}, months)
    return measured(spend, tables[FORECASTS], tables[FISCAL_YEAR_FORECASTS])


@pytest.mark.parametrize("name", ["birmingham", "hospital"])
def test_intervals_hold_70_to_90_percent_of_outcomes(name, request):
    _, held = request.getfixturevalue(name)
    # birmingham has one whole year, so its total's twelve intervals are all for the same outcome.
    judged = held.filter(pl.col("cases") > 12)
    assert judged.height >= 11
    assert judged.filter(~pl.col("held").is_between(0.7, 0.9)).rows() == []


@pytest.mark.parametrize(("name", "share"), [("birmingham", 0.9), ("hospital", 1)])
def test_next_month_beats_both_baselines_by_company_and_category(name, share, request):
    errors, _ = request.getfixturevalue(name)
    parts = errors.filter(pl.col("level") != "total")
    assert parts.height == 2
    assert (parts["own"] < share * parts.select("last_month", "mean").min_horizontal()).all()


def test_birminghams_errors_are_those_in_the_docs(birmingham):
    errors, _ = birmingham
    assert {level: figures for level, *figures in errors.rows()} == {
        "category": pytest.approx([0.376, 0.447, 0.486], abs=0.005),
        "company": pytest.approx([0.541, 0.609, 0.681], abs=0.005),
        "total": pytest.approx([0.217, 0.221, 0.228], abs=0.005),
    }
