"""`spendtide serve` as a child process, and its API."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import httpx
from support.commands import command, environment

FINAL = {"COMPLETED", "FAILED", "CRASHED", "CANCELLED"}


def eventually(probe, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"{probe} never held"
        time.sleep(0.3)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def descendants(pid):
    """That process and all below it, in whatever session."""
    listing = subprocess.run(["ps", "-eo", "pid=,ppid="], capture_output=True, text=True, check=True).stdout
    parents = dict(map(int, line.split()) for line in listing.splitlines())
    family = [pid]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    return family


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Served:
    def __init__(self, folder, port, process):
        self.folder, self.process, self.url = folder, process, f"http://127.0.0.1:{port}"
        self.password = (folder / ".spendtide" / "password").read_text()
        self.api = httpx.Client(
            base_url=f"{self.url}/api", auth=tuple(self.password.split(":")), timeout=60, trust_env=False
        )

    def deployment(self, flow, name=None):
        found = self.api.get(f"/deployments/name/{flow}/{name or self.folder.name}")
        return found.is_success and found.json()

    def trigger(self, flow, name=None, at=None, **parameters):
        deployment = eventually(lambda: self.deployment(flow, name))
        when = {"state": {"type": "SCHEDULED", "state_details": {"scheduled_time": at}}} if at else {}
        body = {"parameters": parameters, "idempotency_key": str(uuid4())} | when
        return self.post(f"/deployments/{deployment['id']}/create_flow_run", body)["id"]

    def post(self, path, body):
        return self.api.post(path, json=body).raise_for_status().json()

    def cancel(self, run_id):
        """As the UI's button does."""
        self.post(f"/flow_runs/{run_id}/set_state", {"state": {"type": "CANCELLING"}})

    def flow_run(self, run_id):
        return self.api.get(f"/flow_runs/{run_id}").json()

    def outcome(self, run_id):
        eventually(lambda: self.flow_run(run_id)["state_type"] in FINAL)
        return self.flow_run(run_id)

    def find(self, kind, **filters):
        return self.post(f"/{kind}/filter", filters)

    def of_run(self, kind, run_id):
        return self.find(kind, flow_runs={"id": {"any_": [run_id]}})

    def mid_run(self, run_id):
        """Waits until the run is analysing months, and returns every process that is then at work."""
        eventually(lambda: any("Analysing" in bar["description"] for bar in self.of_run("artifacts", run_id)))
        return descendants(self.process.pid)

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def client_environment(self, **extra):
        return environment(PREFECT_API_URL=f"{self.url}/api", PREFECT_API_AUTH_STRING=self.password, **extra)


@contextmanager
def serving(folder, env=None):
    port, log = free_port(), folder / "serve.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command("serve", "--project", folder, "--port", port),
            env=env or environment(),
            stdout=output,
            stderr=output,
            start_new_session=True,
            # A test run in the background would pass on that Ctrl-C is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        eventually(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield Served(folder, port, process)
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(60)
