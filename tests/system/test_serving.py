"""Stopping `spendtide serve`, politely or not, and starting it again. Each test takes over from the last."""

import os
import signal
import sqlite3
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from prefect.client.orchestration import SyncPrefectClient
from spendtide.flows.recovery import SHUTDOWN_MESSAGE, Recovery
from spendtide.schemas.month import Month
from spendtide.schemas.project import Project
from spendtide.simulator import simulate
from support.commands import environment
from support.projects import query
from support.serving import descendants, eventually, is_alive, serving

pytestmark = pytest.mark.system

COPENHAGEN = ZoneInfo("Europe/Copenhagen")

# On Windows, importing numpy hangs while a thread reads standard input, and terminate() is a hard kill.
LIKE_WINDOWS = """
import os, pathlib, subprocess, sys

def read(file, size, read=os.read):
    if file == 0 and "numpy" not in sys.modules:
        os._exit(1)
    return read(file, size)

def kill(process, kill=subprocess.Popen.kill):
    pathlib.Path(__file__).with_name("killed").touch()
    kill(process)

os.read, subprocess.Popen.terminate, subprocess.Popen.kill = read, kill, kill
"""

# Four months of this outlast the 30 seconds that Prefect gives a run before it kills it.
SLOW_STEP = """
import pathlib, time
from spendtide.schemas.step import step

@step(reads={}, writes=[])
def slow(month):
    time.sleep(10 * pathlib.Path(__file__).with_name("_slow").exists())
    return {}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("restarted")


@pytest.fixture(scope="module")
def months(folder):
    truth = simulate(folder, orders=1_500, months=4)
    (folder / "steps").mkdir()
    (folder / "steps" / "slow.py").write_text(SLOW_STEP)
    return truth.first_month.through(truth.last_month)


@contextmanager
def slowed(folder):
    (flag := folder / "steps" / "_slow").touch()
    yield
    flag.unlink()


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


def recover_again(served):
    with SyncPrefectClient(
        f"{served.url}/api", auth_string=served.password, httpx_settings={"trust_env": False}
    ) as client:
        return Recovery(
            Project.open(served.folder), client, {"monthly": UUID(served.deployment("monthly")["id"])}
        ).recover()


def reschedule(folder, cron):
    settings = folder / "spendtide.toml"
    lines = [line for line in settings.read_text().splitlines() if not line.startswith("schedule =")]
    settings.write_text("\n".join([f'schedule = "{cron}"', *lines]))


def assert_all_end(served, processes):
    assert len(processes) >= 3, "serve, the server and a run"
    served.process.wait(90)
    eventually(lambda: not any(map(is_alive, processes)), seconds=20)


def test_a_month_cut_off_by_kill_9_is_done_after_a_restart_and_sigterm_stops_everything(folder, months):
    with slowed(folder), serving(folder) as served:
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

        with slowed(folder):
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
    reschedule(folder, "0 0 1 * *")
    due = Month.of(datetime.now(COPENHAGEN)) - 1

    # Two runs to a page, where Prefect has 200, so that recovery must read several.
    with serving(folder, environment(PREFECT_SERVER_API_DEFAULT_LIMIT="2")) as served:
        assert schedule(served) == ("0 0 1 * *", "Europe/Copenhagen", True)
        assert len(served.find("flow_runs", flow_runs={"state": {"name": {"any_": ["Merged"]}}})) == 2
        [catch_up] = named(served, f"monthly {due}")
        # While that runs, someone cancels the run for the latest time of the schedule to come.
        served.mid_run(catch_up["id"])
        served.cancel(
            served.trigger("monthly", at=datetime(due.year, due.number, 2, tzinfo=COPENHAGEN).isoformat())
        )
        assert served.outcome(catch_up["id"])["state"]["message"].startswith(f"{due} has no orders.")
        assert analysed(folder) == months
        assert len(served.find("flow_runs", flow_runs={"state": {"type": {"any_": ["FAILED"]}}})) == 1
        assert recover_again(served) == [], "a restart would not repeat the failure"
    assert "Traceback" not in (folder / "serve.log").read_text()

    reschedule(folder, f"0 0 2 {due.number} *")
    with serving(folder) as served:
        assert "was missed" not in (folder / "serve.log").read_text(), "a restart does not undo the cancel"
        deployment = served.deployment("monthly")
        path = f"/deployments/{deployment['id']}/schedules/{deployment['schedules'][0]['id']}"
        served.api.patch(path, json={"active": False}).raise_for_status()
        run = served.trigger("backfill", from_month=str(months[0]), to_month=str(months[3]), force=True)
        processes = served.mid_run(run)
        served.api.post(
            f"/deployments/{served.deployment('backfill')['id']}/pause_deployment"
        ).raise_for_status()
        served.press_ctrl_c()
        assert_all_end(served, processes)
    with closing(sqlite3.connect(folder / ".spendtide/prefect/prefect.db")) as prefect:
        [(state, message)] = prefect.execute(
            "SELECT type, message FROM flow_run JOIN flow_run_state s ON s.id = state_id WHERE flow_run.id = ?",
            [run],
        )
    assert state == "CRASHED" or (state, message) == ("CANCELLED", SHUTDOWN_MESSAGE)
    assert analysed(folder) == months


def test_a_pause_survives_a_restart_old_runs_go_and_the_server_stops_cleanly_on_windows(folder, tmp_path):
    database = folder / ".spendtide/prefect/prefect.db"
    with closing(sqlite3.connect(database)) as prefect, prefect:
        aged = "UPDATE flow_run SET end_time = '2020-01-01 00:00:00.000000' WHERE state_type = 'FAILED' RETURNING id"
        [(old,)] = prefect.execute(aged)
    reschedule(folder, "0 0 3 * *")
    (tmp_path / "sitecustomize.py").write_text(LIKE_WINDOWS)

    with serving(folder, environment(PYTHONPATH=str(tmp_path))) as served:
        assert schedule(served) == ("0 0 3 * *", "Europe/Copenhagen", False)
        assert [served.deployment(flow)["paused"] for flow in ("monthly", "backfill")] == [False, True]
        assert "was missed" not in (folder / "serve.log").read_text()
        assert eventually(lambda: served.api.get(f"/flow_runs/{old}").status_code == 404)
        assert served.find("flow_runs", flow_runs={"state": {"type": {"any_": ["COMPLETED"]}}})
        [server] = [
            pid
            for pid in descendants(served.process.pid)
            if b"server_process" in Path(f"/proc/{pid}/cmdline").read_bytes()
        ]
    assert not is_alive(server)
    assert not (tmp_path / "killed").exists()
