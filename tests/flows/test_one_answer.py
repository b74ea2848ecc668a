"""However the months are reached, the tables are the same."""

import shutil
from dataclasses import replace

import polars as pl
import pytest
from spendtide.flows import runner
from spendtide.flows.tracker import Tracker
from spendtide.mining.catalogue import STEPS
from spendtide.schemas.project import Project
from support.projects import add_setting, assert_same_tables, discard_build, ingest, query, run, tables
from support.simulated import bare_copy, correct_an_order, deliver_through

pytestmark = pytest.mark.system


@pytest.fixture
def long_copy(long_market, tmp_path):
    return shutil.copytree(long_market.folder, tmp_path / "market")


def rebuilt(folder):
    discard_build(folder)
    run(folder)
    return tables(folder)


def test_the_warehouse_holds_what_was_simulated(long_market):
    totals = query(long_market.folder, "SELECT count(*), sum(lines), sum(total) FROM core.orders").row(0)
    assert totals == (long_market.truth.orders, long_market.truth.lines, long_market.truth.spend)


def test_the_first_two_months_have_left_the_twelve_month_window(long_market):
    total = "SELECT sum(total) FROM core.orders WHERE is_spend AND month >= ?"
    ever, window = (query(long_market.folder, total, long_market.months[i].first_day).item() for i in (0, 2))
    panel = query(
        long_market.folder, "SELECT sum(spend_12m) FROM latest.supplier_monthly WHERE source = 'all'"
    )
    assert panel.item() == window < ever


def test_month_by_month_equals_a_backfill_and_later_orders_change_no_earlier_result(long_market, tmp_path):
    folder = bare_copy(long_market.folder, tmp_path)
    backfilled = tables(long_market.folder, ("features", "results"))
    for month in long_market.months:
        deliver_through(long_market.folder, folder, month)
        assert list(run(folder, str(month)).computed) == [month]
        so_far = {name: rows.filter(pl.col("month") <= month.first_day) for name, rows in backfilled.items()}
        assert_same_tables(tables(folder, ("features", "results")), so_far)
    assert_same_tables(tables(folder), tables(long_market.folder))


def test_a_second_run_computes_nothing(long_copy):
    summary = run(long_copy)
    assert summary.loads.is_empty() and summary.computed == {}


def test_a_late_correction_redoes_its_month_onward_and_equals_a_rebuild(long_copy, long_market):
    corrected = long_market.months[1]  # The last month's window has passed it.
    correct_an_order(long_copy, corrected)
    ingest(long_copy)
    states = query(long_copy, "SELECT state FROM meta.months ORDER BY month")["state"].to_list()
    assert states == ["analysed"] + ["stale"] * 13
    # A range that ends earlier still takes the later months that were made stale.
    assert list(run(long_copy, str(long_market.months[0])).computed) == long_market.months[1:]
    assert_same_tables(tables(long_copy), rebuilt(long_copy))


def test_force_redoes_its_range_and_finds_the_same(long_copy, long_market):
    month = long_market.months[-2]
    summary = run(long_copy, str(month), start=month, force=True)
    assert summary.computed == {month: [step.name for step in STEPS]}
    assert_same_tables(tables(long_copy), tables(long_market.folder))


def test_a_changed_setting_redoes_only_the_step_that_takes_it(market):
    with (market / "spendtide.toml").open("a") as settings:
        settings.write("\n[rules]\nmin_confidence = 0.61\n")
    assert {name for names in run(market).computed.values() for name in names} == {"association_rules"}


def test_a_new_version_of_a_step_is_stale(market, monkeypatch):
    monkeypatch.setattr(runner, "steps_of", lambda analyses: [replace(STEPS[0], version="next"), *STEPS[1:]])
    assert {name for names in run(market).computed.values() for name in names} == {STEPS[0].name}


def test_an_interrupted_run_publishes_nothing_and_the_next_one_resumes(market, small_market):
    class Interrupter(Tracker):
        def step(self, name, work):
            if name == f"segments {small_market.months[-1]}":
                raise KeyboardInterrupt
            return work()

    correct_an_order(market, small_market.months[-2])
    with pytest.raises(KeyboardInterrupt):
        runner.run(Project.open(market), runner.Request(), Interrupter())
    assert_same_tables(tables(market), tables(small_market.folder))
    assert list(run(market).computed) == [small_market.months[-1]]
    assert_same_tables(tables(market), rebuilt(market))


def test_a_month_that_is_not_there_is_a_problem_but_the_others_are_published(market, small_market):
    summary = run(market, str(small_market.months[-1] + 1))
    assert str(small_market.months[-1] + 1) in summary.problem and summary.newest == small_market.months[-1]


def test_complete_through_takes_later_results_away(market, small_market):
    add_setting(market, f'complete_through = "{small_market.months[-2]}"')
    assert run(market).computed == {}
    newest = {rows["month"].max() for rows in tables(market, ("features", "results")).values() if rows.height}
    assert max(newest) == small_market.months[-2].first_day
