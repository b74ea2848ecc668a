"""`spendtide serve` as a child process, and its API."""

import signal
import socket
import subprocess
import time
from contextlib import contextmanager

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


class Served:
    def __init__(self, folder, port, process):
        self.folder, self.process, self.url = folder, process, f"http://127.0.0.1:{port}"
        self.password = (folder / ".spendtide" / "password").read_text()
        self.api = httpx.Client(base_url=f"{self.url}/api", auth=tuple(self.password.split(":")), timeout=60)

    def deployment(self, flow, name=None):
        found = self.api.get(f"/deployments/name/{flow}/{name or self.folder.name}")
        return found.is_success and found.json()

    def trigger(self, flow, name=None, at=None, **parameters):
        deployment = eventually(lambda: self.deployment(flow, name))
        when = {"state": {"type": "SCHEDULED", "state_details": {"scheduled_time": at}}} if at else {}
        created = self.api.post(
            f"/deployments/{deployment['id']}/create_flow_run", json={"parameters": parameters} | when
        )
        return created.raise_for_status().json()["id"]

    def flow_run(self, run_id):
        return self.api.get(f"/flow_runs/{run_id}").json()

    def outcome(self, run_id):
        eventually(lambda: self.flow_run(run_id)["state_type"] in FINAL)
        return self.flow_run(run_id)

    def find(self, kind, **filters):
        return self.api.post(f"/{kind}/filter", json=filters).raise_for_status().json()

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
        )
    try:
        eventually(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield Served(folder, port, process)
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(60)
