import pytest
from spendtide.flows import runner
from spendtide.mining.catalogue import ANALYSES
from spendtide.mining.features.descriptions import descriptions
from spendtide.mining.features.lines import lines
from spendtide.mining.features.trade import trade
from spendtide.schemas.errors import SettingsError
from support.projects import run
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop


def own_steps(analyses):
    return [step for analysis in analyses[len(ANALYSES) :] for step in analysis.steps]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(
        runner, "steps_of", lambda analyses: [descriptions, lines, trade, *own_steps(analyses)]
    )
    shop = Shop(tmp_path, STATEMENTS)
    shop.drop("a.csv", STATEMENT_HEADER, "2024-01-02,1,A", "2024-01-30,2,A", "2024-02-28,10,A")
    (tmp_path / "steps").mkdir()
    return shop


def test_a_query_sees_no_later_month_and_follows_its_file(shop):
    shop.write(
        "steps/so_far.sql",
        "-- It's all so far.",
        "SELECT supplier_id, sum(total) AS spend FROM core.orders GROUP BY 1;",
    )
    shop.write("steps/twice.sql", "SELECT month, 2 * spend AS doubled, $month AS day FROM results.so_far")
    run(shop.folder)
    assert shop.rows("SELECT spend FROM results.so_far ORDER BY month") == [(3,), (13,)]
    assert shop.rows("SELECT doubled, day = month FROM results.twice ORDER BY month") == [
        (6, True),
        (26, True),
    ]
    assert shop.rows("SELECT supplier_name FROM latest.so_far") == [("A",)]
    assert shop.value("SELECT comment FROM duckdb_tables() WHERE table_name = 'so_far'") == "It's all so far."
    assert run(shop.folder).computed == {}

    (shop.folder / "steps" / "twice.sql").unlink()
    shop.write("steps/so_far.sql", "-- months: 1", "SELECT count(*) AS orders FROM core.orders")
    assert list(run(shop.folder).computed.values()) == [["so_far"], ["so_far"]]
    assert shop.rows("SELECT * EXCLUDE month FROM results.so_far ORDER BY month") == [(2,), (1,)]
    assert shop.rows("FROM duckdb_tables() WHERE table_name = 'twice'") == []


def test_a_querys_month_is_any_day_in_any_case_and_its_window_may_have_a_remark(shop):
    query = "SELECT last_day(max(order_date)) AS Month, sum(total) AS spend FROM core.orders"
    shop.write("steps/ends.sql", "-- Months: 1  -- only the newest", query)
    run(shop.folder)
    assert shop.rows("SELECT spend FROM results.ends ORDER BY month") == [(3,), (10,)]


MONTHLY = """
import polars as pl
from spendtide.schemas.step import Read, step
from spendtide.schemas.table import Table
from spendtide.schemas.tables.columns import MONTH, text
from spendtide.schemas.tables.core import ORDERS
MINE = Table("results.mine", "A month.", (), (MONTH, text("remark", "A remark").optional()))
@step(reads={"orders": Read(ORDERS, months=3)}, writes=[MINE])
def mine(month, orders):
    return {MINE: orders.select(%s)}
"""


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.sql", "SELECT month(order_date) AS month FROM core.orders", "is no date"),
        ("a.sql", "-- months: three\nSELECT 1 AS one", "takes a number"),
        ("a.py", MONTHLY % "'month'", "several months"),
        ("a.py", MONTHLY % "remarks='order_id'", "gives `remarks`"),
        ("a.py", MONTHLY.replace("{MINE:", "{ORDERS:") % "'order_id'", "not in its `writes`"),
        ("a.py", MONTHLY.replace("text", "count") % "remark=2.9", "gives fractions"),
    ],
)
def test_rows_that_would_be_stored_wrongly_are_refused(shop, name, text, message):
    shop.write(f"steps/{name}", text)
    with pytest.raises(SettingsError, match=message):
        run(shop.folder)


AFTER_SQL = """
from __future__ import annotations
from dataclasses import dataclass
from spendtide.schemas.step import Read, step
from spendtide.schemas.table import Table
from spendtide.schemas.tables.columns import MONTH, money
@dataclass
class Terms:
    factor: int = 2
MINE = Table("results.mine", "A month.", (), (MONTH, money("spend", "Twice the month's")))
@step(reads={"first": Read("results.a")}, writes=[MINE])
def mine(month, first):
    return {MINE: first.select(first["spend"] * Terms().factor)}
"""


def test_a_python_step_reads_an_earlier_ones_table_by_name(shop):
    shop.write("steps/a.sql", "SELECT month, sum(total) AS spend FROM core.orders GROUP BY 1")
    shop.write("steps/b.py", AFTER_SQL)
    run(shop.folder)
    assert shop.rows("SELECT spend FROM results.mine ORDER BY month") == [(6,), (20,)]


READS_SHARED = """
from spendtide.schemas.step import Read, step
from spendtide.schemas.tables.shared import MODEL_SCORES
@step(reads={"earlier": Read(MODEL_SCORES, before=True)}, writes=[MODEL_SCORES])
def mine(month, earlier):
    return {}
"""
FAILING = """
from spendtide.schemas.step import step
@step(version=1, reads={}, writes=[])
def mine(month):
    return 1 / 0
"""


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.sql", "SELECT nothing FROM core.orders", r"(?s)steps/a\.sql: .*nothing"),
        ("a.sql", "FROM latest.trade_monthly", "not latest or meta"),
        ("a.sql", "DROP VIEW core.orders", "one SELECT"),
        ("a.sql", "FROM 'spendtide.toml.csv'", r"steps/a\.sql"),
        ("trade_monthly.sql", "SELECT 1 AS one", "is taken"),
        ("My step.sql", "SELECT 1 AS one", "Rename it"),
        ("a.py", "x = 1", "no function decorated"),
        ("a.py", READS_SHARED, "steps share"),
        ("a.py", FAILING, r"steps/a\.py, line 5: ZeroDivisionError"),
    ],
)
def test_a_broken_step_is_one_message_that_names_its_file(shop, name, text, message):
    shop.write(f"steps/{name}", text)
    with pytest.raises(SettingsError, match=message):
        run(shop.folder)
