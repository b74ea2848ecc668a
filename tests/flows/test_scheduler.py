from threading import Barrier

import polars as pl
from spendtide.flows import runner, scheduler
from spendtide.schemas.step import Read, Step
from spendtide.schemas.table import Table
from spendtide.schemas.tables.columns import MONTH, count
from spendtide.schemas.tables.core import ORDERS
from support.projects import run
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
    monkeypatch.setattr(scheduler, "machine", lambda: (2, 0))
    shop = Shop(tmp_path, STATEMENTS)
    shop.drop("a.csv", STATEMENT_HEADER, "2024-01-02,1,A", "2024-01-30,2,A", "2024-02-28,10,A")
    run(shop.folder)
    assert shop.rows("SELECT n FROM results.total ORDER BY month") == [(2 + 2,), (1 + 3,)]
