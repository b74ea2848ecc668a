"""The files of the project's Prefect server: what a run leaves there, and what it does if they are damaged."""

import os
import shutil

import httpx
import pytest
from support.commands import spendtide
from support.serving import serving
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("used"), STATEMENTS)
    shop.drop("a.csv", STATEMENT_HEADER, "2024-01-02,1,A", "2024-01-30,2,A")
    assert_runs(shop.folder)
    return shop.folder


@pytest.fixture
def folder(used, tmp_path):
    return shutil.copytree(used, tmp_path / "project")


def assert_runs(folder):
    result = spendtide("run", "--project", folder)
    assert result.returncode == 0 and "Traceback" not in result.stderr, result.stderr


def refusal(folder):
    result = spendtide("run", "--project", folder)
    assert result.returncode == 1
    [message] = result.stderr.splitlines()
    return message


def test_a_run_with_a_server_of_its_own_shows_in_a_later_one(folder):
    with serving(folder) as served:
        [run] = served.find("flow_runs", flow_runs={"state": {"type": {"any_": ["COMPLETED"]}}})
        tasks = {task["name"]: task["state_type"] for task in served.of_run("task_runs", run["id"])}
        names = ("ingest", "check months", "analyse 2024-01", "publish", "report 2024-01")
        assert tasks == dict.fromkeys(names, "COMPLETED")
        logs = [log["message"] for log in served.find("logs", logs={"flow_run_id": {"any_": [run["id"]]}})]
        assert any(message.startswith("Read 3 rows") for message in logs)
        assert logs[-1] == "Finished in state Completed()"
        assert {"reconciliation", "findings"} <= {a["key"] for a in served.of_run("artifacts", run["id"])}
        assert served.api.get("/block_types/slug/custom-webhook").is_success


def test_the_finished_work_of_a_failed_run_shows_as_completed(folder):
    assert spendtide("run", "--month", "2024-02", "--project", folder).returncode == 1
    with serving(folder) as served:
        [run] = served.find("flow_runs", flow_runs={"state": {"type": {"any_": ["FAILED"]}}})
        tasks = {task["name"]: task["state_name"] for task in served.of_run("task_runs", run["id"])}
    assert (tasks["ingest"], tasks["publish"]) == ("Completed", "Completed")


def test_a_run_works_with_all_of_the_servers_files_emptied(folder):
    private = folder / ".spendtide"
    for file in (private / "password", *filter(os.path.isfile, private.glob("prefect/**/*"))):
        file.write_bytes(b"")
    assert_runs(folder)


def test_a_database_cut_short_is_one_message_whose_way_out_works(folder):
    home = folder / ".spendtide" / "prefect"
    for size in ((home / "prefect.db").stat().st_size // 2, 50):
        os.truncate(home / "prefect.db", size)
        assert f"Restore {home} from a backup, or delete that folder" in refusal(folder)
    shutil.rmtree(home)
    assert_runs(folder)


def test_files_cut_short_neither_open_the_server_nor_mislead_a_run(folder):
    private = folder / ".spendtide"
    for file in private.glob("prefect/*.toml"):
        os.truncate(file, file.stat().st_size // 2)
    os.truncate(private / "password", len("spendtide:"))
    with serving(folder) as served:
        for auth in (None, ("spendtide", "")):
            answer = httpx.post(f"{served.url}/api/flow_runs/filter", auth=auth, trust_env=False)
            assert answer.status_code == 401
        assert_runs(folder)

        os.truncate(private / "password", 15)
        assert "Restart `serve`" in refusal(folder)
        (private / "password").write_text(served.password)

        # Only the line's end goes, so that a run that trusted the rest would reach no stranger's port.
        os.truncate(private / "serve.port", (private / "serve.port").stat().st_size - 1)
        assert_runs(folder)
        (private / "serve.port").write_bytes(b"")
        assert_runs(folder)
