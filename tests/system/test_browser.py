"""Prefect's UI in real Chromium, and who else can reach or hear from the server."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect
from spendtide.simulator import simulate
from support.browsing import chromium_page
from support.commands import environment
from support.projects import query
from support.serving import descendants, eventually, serving

pytestmark = pytest.mark.system

# Every Python process of `serve` notes each host that it turns to, and is stopped short of any but this one.
WATCH = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.bind") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0].decode() if isinstance(arguments[0], bytes) else arguments[0]
    else:
        return
    with open(os.environ["HOSTS_SEEN"], "a") as seen:
        print(os.getpid(), event, host, file=seen)
    if host not in ("127.0.0.1", "::1"):
        raise OSError("not this machine")

sys.addaudithook(watch)
"""
LISTENING, LOOPBACK = "0A", "0100007F"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder, watch = tmp_path_factory.mktemp("shop"), tmp_path_factory.mktemp("watch")
    truth = simulate(folder, orders=1_500, months=4)
    (watch / "sitecustomize.py").write_text(WATCH)
    env = environment(PYTHONPATH=str(watch), HOSTS_SEEN=str(watch / "seen"))
    with serving(folder, {name: env[name] for name in env if not name.lower().endswith("_proxy")}) as served:
        served.months, served.seen = truth.first_month.through(truth.last_month), watch / "seen"
        yield served


@pytest.fixture(scope="module")
def page(served):
    with chromium_page(1400) as page:
        expect.set_options(timeout=60_000)
        yield page


def test_a_backfill_goes_from_the_form_to_artifacts_and_sql(served, page):
    first, last = map(str, served.months[:2])
    page.goto(f"{served.url}/v2/")
    page.locator("input[type=password]").fill(served.password)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Deployments").first.click()
    page.locator(f"a[href$='{served.deployment('backfill')['id']}']").first.click()
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Custom run").click()
    expect(page.get_by_text("The first month of the range, as YYYY-MM.")).to_be_visible()

    page.get_by_role("textbox", name="from_month").fill("2024-13")
    page.get_by_role("textbox", name="to_month").fill(last)
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("Give a month as YYYY-MM").first).to_be_visible()
    backfills = partial(served.find, "flow_runs", flows={"name": {"any_": ["backfill"]}})
    assert backfills() == []

    # After a fault, whether a click submits or only checks again depends on timing.
    page.reload()
    page.get_by_role("textbox", name="from_month").fill(first)
    page.get_by_role("textbox", name="to_month").fill(last)
    page.get_by_role("button", name="Submit").click()
    [run] = eventually(lambda: page.wait_for_timeout(100) or backfills())
    page.goto(f"{served.url}/v2/runs/flow-run/{run['id']}")
    expect(page.get_by_text(f"backfill {first} to {last}").first).to_be_visible(timeout=240_000)
    assert served.outcome(run["id"])["state_type"] == "COMPLETED"
    expect(page.get_by_text("Completed", exact=True).first).to_be_visible()

    page.get_by_role("tab", name="Artifacts").click()
    for title in ("Analysing months: 2 of 2", "month-gate", f"Segments in {last}", f"Top findings in {last}"):
        expect(page.get_by_text(title).first).to_be_visible()
    rows = query(served.folder, "SELECT sum(rows_read)::BIGINT FROM meta.loads").item()
    artifacts = {artifact["key"]: artifact["id"] for artifact in served.of_run("artifacts", run["id"])}
    for key, text in (
        ("reconciliation", f"{rows:,} rows read"),
        ("backfill", "Spend is in"),
        ("month-gate", "Months, newest first"),
        ("segments", "Buyer segments"),
        ("findings", str(served.folder / "reports")),
    ):
        page.goto(f"{served.url}/v2/artifacts/artifact/{artifacts[key]}")
        expect(page.get_by_text(text).first).to_be_visible()

    months = query(served.folder, "SELECT DISTINCT strftime(month, '%Y-%m') FROM results.segments ORDER BY 1")
    assert months.to_series().to_list() == [first, last]


def test_without_the_password_the_api_answers_401(served):
    for auth in (None, ("spendtide", "wrong")):
        answer = httpx.post(f"{served.url}/api/deployments/filter", auth=auth, trust_env=False)
        assert answer.status_code == 401


def test_a_page_from_another_origin_is_refused_even_with_the_password(served, page, tmp_path):
    ask = """([url, password]) => fetch(url + '/api/deployments/filter', {
        method: 'POST', headers: {Authorization: 'Basic ' + btoa(password)}
    }).then(answer => answer.status, () => 'refused')"""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        answers = []
        for origin in (f"{served.url}/v2/", f"http://127.0.0.1:{other.server_port}"):
            page.goto(origin)
            answers.append(page.evaluate(ask, [served.url, served.password]))
        other.shutdown()
    assert answers == [200, "refused"]


def test_nothing_listens_beyond_127_0_0_1(served):
    files = [file for pid in descendants(served.process.pid) for file in Path(f"/proc/{pid}/fd").iterdir()]
    held = {Path(os.path.realpath(file)).name for file in files}
    rows = [row.split() for table in Path("/proc/net").glob("tcp*") for row in table.read_text().splitlines()]
    addresses = {row[1] for row in rows if row[3] == LISTENING and f"socket:[{row[9]}]" in held}
    assert {address.partition(":")[0] for address in addresses} == {LOOPBACK}


def test_neither_a_run_nor_the_server_nor_the_ui_turns_to_another_host(served, page):
    month = str(served.months[0])
    assert served.outcome(served.trigger("monthly", month=month))["state_type"] == "COMPLETED"
    assert served.api.get("/collections/views/aggregate-worker-metadata").is_success
    seen = [line.split() for line in served.seen.read_text().splitlines()]
    assert len({pid for pid, _, _ in seen}) >= 3, "serve, the server and a run were all watched"
    assert {host for _, _, host in seen} <= {"127.0.0.1", "::1"}
    assert page.hosts <= {"127.0.0.1", None}
