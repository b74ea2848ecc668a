"""Stopping `spendtide serve`, politely or not, and starting it again. Each test takes over from the last."""

import os
import signal
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from spendtide.schemas.month import Month
from spendtide.simulator import simulate
from support.projects import query
from support.serving import eventually, is_alive, serving

pytestmark = pytest.mark.system

COPENHAGEN = ZoneInfo("Europe/Copenhagen")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("restarted")


@pytest.fixture(scope="module")
def months(folder):
    truth = simulate(folder, orders=1_500, months=4)
    return truth.first_month.through(truth.last_month)


def after(month):
    """00:30 on the 1st of the next month in Copenhagen, when in UTC it is still `month`."""
    moment = datetime((month + 1).year, (month + 1).number, 1, 0, 30, tzinfo=COPENHAGEN).astimezone(UTC)
    assert Month.of(moment) == month
    return moment.isoformat()


def analysed(folder):
    return [
        Month.of(day)
        for day in query(folder, "FROM meta.months WHERE state = 'analysed' ORDER BY 1")["month"]
    ]


def named(served, name):
    return served.find("flow_runs", flow_runs={"name": {"any_": [name]}}, sort="START_TIME_ASC")


def schedule(served):
    [only] = served.deployment("monthly")["schedules"]
    return only["schedule"]["cron"], only["schedule"]["timezone"], only["active"]


def assert_all_end(served, processes):
    assert len(processes) >= 3, "serve, the server and a run"
    served.process.wait(90)
    eventually(lambda: not any(map(is_alive, processes)), seconds=20)


def test_a_month_cut_off_by_kill_9_is_done_after_a_restart_and_sigterm_stops_everything(folder, months):
    with serving(folder) as served:
        killed = served.trigger("monthly", at=after(months[1]))
        processes = served.mid_run(killed)
        for pid in processes:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        assert_all_end(served, processes)
    assert not (folder / "warehouse.duckdb").exists()

    with serving(folder) as served:
        assert served.flow_run(killed)["state_type"] == "CRASHED"
        assert schedule(served) == ("0 6 5 * *", "Europe/Copenhagen", True)
        [again] = eventually(lambda: [r for r in named(served, f"monthly {months[1]}") if r["id"] != killed])
        queued = served.trigger("backfill", from_month=str(months[0]), to_month=str(months[3]), force=True)
        done = served.outcome(again["id"])
        assert (done["state_type"], analysed(folder)) == ("COMPLETED", months[:2])

        for number in (1, 2):
            served.trigger("monthly", at=after(Month(2100, number)))
        processes = served.mid_run(queued)
        assert served.flow_run(queued)["start_time"] > done["end_time"]
        served.process.terminate()
        assert_all_end(served, processes)
    assert analysed(folder) == months[:2]


def test_after_downtime_one_run_catches_up_and_ctrl_c_stops_everything(folder, months):
    # Years pass: the deployments grow old, and the runs that were waiting become late.
    with closing(sqlite3.connect(folder / ".spendtide/prefect/prefect.db")) as prefect, prefect:
        prefect.execute("UPDATE deployment SET created = '2020-01-01 00:00:00.000000'")
        prefect.execute(
            "UPDATE flow_run SET expected_start_time = replace(expected_start_time, '2100-', '2021-'),"
            " next_scheduled_start_time = replace(next_scheduled_start_time, '2100-', '2021-')"
        )
    settings = folder / "spendtide.toml"
    settings.write_text(f'schedule = "0 0 1 * *"\n{settings.read_text()}')
    due = Month.of(datetime.now(COPENHAGEN)) - 1

    with serving(folder) as served:
        assert schedule(served) == ("0 0 1 * *", "Europe/Copenhagen", True)
        assert len(served.find("flow_runs", flow_runs={"state": {"name": {"any_": ["Merged"]}}})) == 2
        [catch_up] = named(served, f"monthly {due}")
        assert served.outcome(catch_up["id"])["state"]["message"].startswith(f"{due} is not complete")
        assert analysed(folder) == months
        assert len(served.find("flow_runs", flow_runs={"state": {"type": {"any_": ["FAILED"]}}})) == 1
    assert "Traceback" not in (folder / "serve.log").read_text()

    with serving(folder) as served:
        assert len(named(served, f"monthly {due}")) == 1, "a restart does not repeat the failure"
        run = served.trigger("backfill", from_month=str(months[0]), to_month=str(months[3]), force=True)
        processes = served.mid_run(run)
        served.press_ctrl_c()
        assert_all_end(served, processes)
    with closing(sqlite3.connect(folder / ".spendtide/prefect/prefect.db")) as prefect:
        [(state,)] = prefect.execute("SELECT state_type FROM flow_run WHERE id = ?", [run])
    assert state in ("CANCELLED", "CRASHED")
    assert analysed(folder) == months
