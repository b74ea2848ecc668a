"""Both flows, against a real Prefect server."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from zoneinfo import ZoneInfo

import duckdb
import pytest
from prefect.workers.process import ProcessWorker
from spendtide.schemas.month import Month
from spendtide.simulator import simulate
from support.commands import BIN, command, environment, spendtide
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


def test_serve_runs_a_backfill_with_a_task_for_each_month_and_queues_20_more_meanwhile(served):
    first, second = map(str, served.months[:2])
    running = served.trigger("backfill", from_month=first, to_month=second)
    served.mid_run(running)

    def submit(_):
        """For much later, so that they only queue. Like the UI, this does not try again after a 503."""
        return served.trigger("backfill", at="2100-01-01T00:00:00Z", from_month=first, to_month=first)

    with ThreadPoolExecutor(4) as senders:
        queued = set(senders.map(submit, range(20)))
    assert [served.flow_run(run)["state_type"] for run in queued] == ["SCHEDULED"] * 20
    run = served.outcome(running)
    assert (run["state_type"], run["name"]) == ("COMPLETED", f"backfill {first} to {second}")
    assert newest(served) == second

    def tasks():
        return {task["name"] for task in served.of_run("task_runs", run["id"])}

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


def test_a_run_from_the_command_line_can_be_cancelled_in_the_ui(served):
    first, last = served.months[0], served.months[-1]
    backfill = command("backfill", "--from", first, "--to", last, "--force", "--project", served.folder)
    with subprocess.Popen(backfill, env=environment(), stderr=subprocess.PIPE, text=True) as process:
        name = {"name": {"any_": [f"backfill {first} to {last}"]}}
        [run] = eventually(lambda: served.find("flow_runs", flow_runs=name))
        served.mid_run(run["id"])
        served.cancel(run["id"])
        _, told = process.communicate(timeout=240)
    assert (process.returncode, served.flow_run(run["id"])["state_type"]) == (1, "CANCELLED")
    assert told.startswith("Error: The run was cancelled in Prefect.") and told.count("\n") == 1
    assert newest(served) == str(served.months[2])


@pytest.fixture
def notifications(served):
    """The messages of failed runs, as a webhook on loopback gets them when set up as the docs say."""
    messages = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Webhook) as webhook:
        Thread(target=webhook.serve_forever, daemon=True).start()
        kind = served.api.get("/block_types/slug/custom-webhook").json()["id"]
        [schema] = served.find("block_schemas", block_schemas={"block_type_id": {"any_": [kind]}})
        data = {
            "name": "test",
            "url": f"http://127.0.0.1:{webhook.server_port}",
            "json_data": {"text": "{{body}}"},
        }
        block = {"name": "test", "block_type_id": kind, "block_schema_id": schema["id"], "data": data}
        action = {
            "type": "send-notification",
            "block_document_id": served.post("/block_documents/", block)["id"],
            "body": "{{ flow_run.state.message }}",
        }
        trigger = {"type": "event", "posture": "Reactive", "expect": ["prefect.flow-run.Failed"]}
        automation = served.post("/automations/", {"name": "failed", "trigger": trigger, "actions": [action]})
        yield messages
        served.api.delete(f"/automations/{automation['id']}").raise_for_status()
        webhook.shutdown()


def test_the_schedule_fires_at_its_time_for_the_month_before(served):
    zone = ZoneInfo("Europe/Copenhagen")
    deployment = served.deployment("monthly")
    [usual] = deployment["schedules"]

    def scheduled():
        runs = served.find("flow_runs", deployments={"id": {"any_": [deployment["id"]]}})
        return {
            datetime.fromisoformat(run["expected_start_time"]): run for run in runs if run["auto_scheduled"]
        }

    def are_named(runs):
        return runs and all(
            run["name"] == f"monthly {Month.of(at.astimezone(zone)) - 1}" for at, run in runs.items()
        )

    assert eventually(lambda: are_named(scheduled()))

    # A sixth field gives the second, which saves waiting for a whole minute.
    at = (datetime.now(UTC) + timedelta(seconds=10)).replace(microsecond=0).astimezone(zone)
    soon = {"cron": f"{at.minute} {at.hour} {at.day} {at.month} * {at.second}", "timezone": zone.key}
    path = f"/deployments/{deployment['id']}"
    served.api.patch(f"{path}/schedules/{usual['id']}", json={"schedule": soon}).raise_for_status()
    served.api.post(
        f"{path}/schedule", json={"start_time": (at - timedelta(seconds=1)).isoformat()}
    ).raise_for_status()
    run = served.outcome(scheduled()[at]["id"])
    due = Month.of(at) - 1
    assert (run["state_type"], run["name"]) == ("FAILED", f"monthly {due}")
    # The runner may be a fraction of a second early.
    assert at - timedelta(seconds=1) <= datetime.fromisoformat(run["start_time"]) < at + timedelta(minutes=2)
    assert run["state"]["message"].startswith(f"{due} has no orders.")


def test_a_month_whose_files_never_came_fails_without_a_retry_and_tells_a_webhook_why(served, notifications):
    month = served.months[-1] + 2
    told = spendtide("run", "--month", month, "--project", served.folder)
    run = served.outcome(served.trigger("monthly", at=f"{month + 1}-05T06:00:00Z"))
    assert run["state_type"] == "FAILED"
    assert run["state"]["message"].startswith(f"{month} has no orders.")
    assert (told.returncode, told.stderr) == (1, f"Error: {run['state']['message']}\n")
    assert eventually(lambda: attempts(served, run["id"], "FAILED")) == 1
    assert eventually(lambda: notifications.count(run["state"]["message"]) == 2), (
        "one for each of the two runs"
    )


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
    rows = [
        f"{number % 7},<b>{number % 7}</b>,{number % 5},{number % 35},{number % 5}" for number in range(700)
    ]
    (served.folder / "survey.csv").write_text("\n".join(["a,b,c,d,e", *rows]))
    run = served.outcome(
        served.trigger(
            "mine", input="survey.csv", columns="a, b, c, d", options={"min_support": 0.01, "threshold": 50}
        )
    )
    assert run["state_type"] == "COMPLETED"
    [artifact] = served.of_run("artifacts", run["id"])
    assert artifact["data"].count("\n| ") == 2 + 100 and "<b>" not in artifact["data"]
    [file] = (served.folder / "reports").glob("rules-*.csv")
    assert len(file.read_text().splitlines()) > 1 + 100
    assert "e=" not in file.read_text().replace(" ", "")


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
