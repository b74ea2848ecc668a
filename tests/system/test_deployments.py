"""Both flows, against a real Prefect server."""

import subprocess
from pathlib import Path

import duckdb
import pytest
from prefect.workers.process import ProcessWorker
from spendtide.simulator import simulate
from support.commands import BIN, spendtide
from support.projects import query
from support.serving import eventually, free_port, serving

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    truth = simulate(folder, orders=1_500, months=4)
    with serving(folder) as served:
        served.months = truth.first_month.through(truth.last_month)
        yield served


def newest(served):
    return str(query(served.folder, "SELECT max(month) FROM results.segments").item())[:7]


def attempts(served, run_id, state):
    tasks = served.of_run("task_runs", run_id)
    return sum(t["run_count"] for t in tasks if (t["name"], t["state_type"]) == ("update warehouse", state))


def test_serve_runs_a_backfill_with_a_task_for_each_step_and_month(served):
    first, second = map(str, served.months[:2])
    run = served.outcome(served.trigger("backfill", from_month=first, to_month=second))
    assert (run["state_type"], run["name"]) == ("COMPLETED", f"backfill {first} to {second}")
    assert newest(served) == second

    def tasks():
        return {task["name"] for task in served.find("task_runs", flow_runs={"id": {"any_": [run["id"]]}})}

    assert eventually(lambda: {"ingest", f"analyse {first}", f"analyse {second}", "publish"} <= tasks())


def test_serve_runs_the_month_before_the_scheduled_time(served):
    month = served.months[2]
    run = served.outcome(served.trigger("monthly", at=f"{month + 1}-05T06:00:00Z"))
    assert (run["state_type"], run["name"]) == ("COMPLETED", f"monthly {month}")
    assert newest(served) == str(month)
    assert served.deployment("monthly")["schedules"][0]["schedule"]["cron"] == "0 6 5 * *"


def test_a_run_from_the_command_line_is_recorded_on_the_running_server(served):
    assert spendtide("run", "--month", served.months[0], "--project", served.folder).returncode == 0
    assert served.find("flow_runs", flow_runs={"name": {"any_": [f"monthly {served.months[0]}"]}})


def test_a_month_whose_files_never_came_fails_with_the_plain_message_and_no_retry(served):
    month = served.months[-1] + 2
    told = spendtide("run", "--month", month, "--project", served.folder)
    run = served.outcome(served.trigger("monthly", at=f"{month + 1}-05T06:00:00Z"))
    assert run["state_type"] == "FAILED"
    assert run["state"]["message"].startswith(f"{month} is not complete: ")
    assert (told.returncode, told.stderr) == (1, f"Error: {run['state']['message']}\n")
    assert eventually(lambda: attempts(served, run["id"], "FAILED")) == 1


def test_a_storage_fault_that_passes_is_retried(served):
    build = served.folder / ".spendtide" / "build.duckdb"
    with duckdb.connect(build):
        run = served.trigger("monthly")
        eventually(
            lambda: served.find("logs", logs={"flow_run_id": {"any_": [run]}, "text": {"query": "again"}})
        )
    assert served.outcome(run)["state_type"] == "COMPLETED"
    assert eventually(lambda: attempts(served, run, "COMPLETED")) > 1


def test_a_wrong_address_password_or_schedule_gets_one_message(served, tmp_path):
    settings = (served.folder / "spendtide.toml").read_text()
    for cron, changed, message in (
        ("0 6 5 * *", {"PREFECT_API_URL": served.url}, "Check PREFECT_API_URL"),
        ("0 6 5 * *", {"PREFECT_API_URL": f"http://127.0.0.1:{free_port()}/api"}, "Check PREFECT_API_URL"),
        ("0 6 5 * *", {"PREFECT_API_AUTH_STRING": "not:it"}, "401"),
        ("0 25 5 * *", {}, "'0 25 5 * *' is not a cron expression"),
    ):
        (tmp_path / "spendtide.toml").write_text(f'schedule = "{cron}"\n{settings}')
        env = served.client_environment(PREFECT_HOME=str(tmp_path)) | changed
        told = spendtide("serve", "--project", tmp_path, env=env, timeout=120)
        assert (told.returncode, told.stdout, told.stderr.count("\n")) == (1, "", 1), told.stderr
        assert message in told.stderr


def test_rules_are_mined_from_the_form(served):
    rows = [f"{number % 7},<b>{number % 7}</b>,{number % 5},{number % 35}" for number in range(700)]
    (served.folder / "survey.csv").write_text("\n".join(["a,b,c,d", *rows]))
    run = served.outcome(
        served.trigger("mine", input="survey.csv", options={"min_support": 0.01, "threshold": 50})
    )
    assert run["state_type"] == "COMPLETED"
    [artifact] = served.find("artifacts", flow_runs={"id": {"any_": [run["id"]]}})
    assert artifact["data"].count("\n| ") == 2 + 100 and "<b>" not in artifact["data"]
    [file] = (served.folder / "reports").glob("rules-*.csv")
    assert len(file.read_text().splitlines()) > 1 + 100


def test_prefect_yaml_deploys_both_flows_to_a_worker(served, tmp_path):
    template = ProcessWorker.get_default_base_job_template()
    pool = {"name": "spendtide", "type": "process", "base_job_template": template}
    served.api.post("/work_pools/", json=pool).raise_for_status()
    env = served.client_environment(
        SPENDTIDE_PROJECT=str(served.folder), PREFECT_HOME=str(tmp_path), DO_NOT_TRACK="1"
    )
    prefect = [BIN / "prefect", "--no-prompt"]
    subprocess.run([*prefect, "deploy", "--all"], cwd=Path(__file__).parents[2], env=env, check=True)
    month = str(served.months[0])
    runs = [
        served.trigger("backfill", "spendtide", from_month=month, to_month=month, force=True),
        served.trigger("monthly", "spendtide"),
    ]
    with subprocess.Popen(
        [*prefect, "worker", "start", "--pool", "spendtide"], cwd=tmp_path, env=env
    ) as worker:
        try:
            assert [served.outcome(run)["state_type"] for run in runs] == ["COMPLETED", "COMPLETED"]
        finally:
            worker.terminate()
    assert newest(served) == str(served.months[-1])
