import os
import signal
import subprocess
import sys

import dask
import pytest
from distributed import Client, LocalCluster
from filelock import FileLock
from spendtide.flows import runner
from spendtide.flows.tracker import Tracker
from spendtide.schemas.errors import ClusterError
from spendtide.schemas.project import Project
from support.projects import add_setting, assert_same_tables, query, run, tables
from support.simulated import bare_copy, deliver_through

pytestmark = pytest.mark.system

SERVE_CLUSTER = """
import distributed, time
cluster = distributed.LocalCluster(
    n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
)
print(cluster.scheduler_address, flush=True)
time.sleep(600)
"""


def local_cluster(workers, **options):
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, **options
    )


def on_dask(folder, cluster):
    add_setting(folder, f"dask = {cluster}")
    return folder


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed_midway(small_market, tmp_path):
    killed = []

    class Killer(Tracker):
        def step(self, name, work):
            if name == f"panels {small_market.months[1]}":
                killed.append(min(client.run(os.getpid).values()))
                os.kill(killed[0], signal.SIGKILL)
            return work()

    with (
        local_cluster(2) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        folder = on_dask(bare_copy(small_market.folder, tmp_path), f'"{cluster.scheduler_address}"')
        deliver_through(small_market.folder, folder, small_market.months[-1])
        runner.run(Project.open(folder), runner.Request(report=False), Killer())
    assert len(killed) == 1
    assert_same_tables(tables(folder), tables(small_market.folder))


def test_local_workers_compute_only_what_is_stale_and_that_may_be_the_users_own(market, small_market):
    assert run(on_dask(market, 2)).computed == {}
    (market / "steps").mkdir()
    (market / "steps" / "so_far.sql").write_text("SELECT count(*) AS orders FROM core.orders")
    assert run(market).computed == {month: ["so_far"] for month in small_market.months}
    assert query(market, "SELECT orders FROM latest.so_far").item() == small_market.truth.orders


@pytest.fixture
def impatient():
    with dask.config.set({"distributed.comm.timeouts.connect": "3s"}):
        yield


def assert_fails_and_frees_the_lock(folder, message, on_first_result=lambda: None):
    class Saboteur(Tracker):
        def step(self, name, work):
            work()
            while pending:
                pending.pop()()

    pending, project = [on_first_result], Project.open(folder)
    with pytest.raises(ClusterError, match=message):
        runner.run(project, runner.Request(force=True, report=False), Saboteur())
    with FileLock(project.writer_lock, timeout=0):
        pass


def test_a_cluster_without_workers_is_one_message(market, impatient):
    with local_cluster(0) as cluster:
        assert_fails_and_frees_the_lock(
            on_dask(market, f'"{cluster.scheduler_address}"'), "no workers for 3 sec"
        )


def test_a_cluster_that_loses_all_its_workers_is_one_message(market, impatient):
    with local_cluster(1, processes=False, protocol="tcp") as cluster:
        folder = on_dask(market, f'"{cluster.scheduler_address}"')
        assert_fails_and_frees_the_lock(folder, "no workers", lambda: cluster.scale(0))


def test_a_scheduler_that_is_killed_is_one_message(market, impatient):
    with subprocess.Popen(
        [sys.executable, "-c", SERVE_CLUSTER], stdout=subprocess.PIPE, text=True
    ) as cluster:
        try:
            folder = on_dask(market, f'"{cluster.stdout.readline().strip()}"')
            assert_fails_and_frees_the_lock(folder, "stopped answering", cluster.kill)
        finally:
            cluster.kill()


def test_a_worker_with_another_version_is_refused(market, tmp_path):
    older = tmp_path / "site" / "spendtide-0.0.1.dist-info"
    older.mkdir(parents=True)
    (older / "METADATA").write_text("Name: spendtide\nVersion: 0.0.1\n")
    with local_cluster(1) as cluster, Client(cluster, set_as_default=False) as client:
        client.run(lambda: sys.path.insert(0, str(older.parent)))
        folder = on_dask(market, f'"{cluster.scheduler_address}"')
        assert_fails_and_frees_the_lock(folder, r"has spendtide 0\.0\.1\. Install spendtide==")
