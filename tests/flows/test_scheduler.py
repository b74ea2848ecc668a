import os
import subprocess
import sys
from threading import Barrier, Event

import polars as pl
import pytest
from spendtide.flows import runner, workers
from spendtide.schemas.step import Read, Step
from spendtide.schemas.table import Table
from spendtide.schemas.tables.columns import MONTH, count
from spendtide.schemas.tables.core import ORDERS
from support.projects import ingest, run
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop


def test_independent_steps_run_at_once_and_a_dependent_one_waits_for_both(tmp_path, monkeypatch):
    left, right, both = (
        Table(f"results.{name}", "A count.", ("month",), (MONTH, count("n", "Rows")))
        for name in ("one", "other", "total")
    )
    meeting = Barrier(2, timeout=60)

    def counting(table, months):
        def function(month, orders):
            meeting.wait()
            return {table: pl.DataFrame({"n": [orders.height]})}

        return Step(table.name.split(".")[1], function, 1, {"orders": Read(ORDERS, months=months)}, [table])

    def add(month, one, other):
        return {both: pl.DataFrame({"n": one["n"] + other["n"]})}

    steps = [
        counting(left, 1),
        counting(right, None),
        Step("total", add, 1, {"one": Read(left), "other": Read(right)}, [both]),
    ]
    monkeypatch.setattr(runner, "steps_of", lambda analyses: steps)
    monkeypatch.setattr(workers, "machine", lambda: (2, 0))
    shop = Shop(tmp_path, STATEMENTS)
    shop.drop("a.csv", STATEMENT_HEADER, "2024-01-02,1,A", "2024-01-30,2,A", "2024-02-28,10,A")
    run(shop.folder)
    assert shop.rows("SELECT n FROM results.total ORDER BY month") == [(2 + 2,), (1 + 3,)]


def test_a_run_that_fails_keeps_its_whole_months_and_no_part_of_a_later_one(tmp_path, monkeypatch):
    counts, doubles, checked = (
        Table(f"results.{name}", "A count.", ("month",), (MONTH, count("n", "Rows")))
        for name in ("counts", "doubles", "checked")
    )
    march_is_begun, is_broken = Event(), True

    def double(month, counts):
        if month.first_day.month == 3:
            march_is_begun.set()
        return {doubles: counts.select(pl.col("n") * 2)}

    def check(month, doubles):
        if is_broken and month.first_day.month == 2:
            assert march_is_begun.wait(60)
            raise ZeroDivisionError
        return {checked: doubles}

    steps = [
        Step(
            "count",
            lambda month, orders: {counts: orders.select(n=pl.len())},
            1,
            {"orders": Read(ORDERS)},
            [counts],
        ),
        Step("double", double, 1, {"counts": Read(counts)}, [doubles]),
        Step("check", check, 1, {"doubles": Read(doubles)}, [checked]),
    ]
    monkeypatch.setattr(runner, "steps_of", lambda analyses: steps)
    monkeypatch.setattr(workers, "machine", lambda: (2, 0))
    shop = Shop(tmp_path, STATEMENTS)
    days = ("01-02", "01-30", "02-02", "02-28", "03-02", "03-15", "03-30")
    shop.drop("a.csv", STATEMENT_HEADER, *(f"2024-{day},1,A" for day in days))
    with pytest.raises(ZeroDivisionError):
        run(shop.folder)
    ingest(shop.folder)
    assert shop.rows("SELECT n FROM results.counts") == [(2,)]
    is_broken = False
    assert [month.first_day.month for month in run(shop.folder).computed] == [2, 3]
    assert shop.rows("SELECT n FROM results.checked ORDER BY month") == [(4,), (4,), (6,)]


def test_what_steps_import_adds_nothing_to_the_environment():
    """C frees the old environment, while other threads may be reading it."""
    script = """
import os, spendtide.flows.runner
before = dict(os.environ)
import scipy.linalg, scipy.sparse, sklearn.cluster, sklearn.ensemble
assert dict(os.environ) == before
"""
    fresh = {name: value for name, value in os.environ.items() if not name.startswith("KMP_")}
    subprocess.run([sys.executable, "-c", script], env=fresh, check=True)
