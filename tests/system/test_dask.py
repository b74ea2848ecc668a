import os
import signal

import pytest
from distributed import Client, LocalCluster
from spendtide.flows import runner
from spendtide.flows.tracker import Tracker
from spendtide.schemas.project import Project
from support.projects import assert_same_tables, query, run, tables
from support.simulated import bare_copy, deliver_through

pytestmark = pytest.mark.system


def on_dask(folder, cluster):
    settings = folder / "spendtide.toml"
    settings.write_text(f"dask = {cluster}\n{settings.read_text()}")
    return folder


def test_a_cluster_gives_the_local_results_even_when_a_worker_is_killed_midway(small_market, tmp_path):
    killed = []

    class Killer(Tracker):
        def step(self, name, work):
            if name == f"supplier_features {small_market.months[1]}":
                killed.append(min(client.run(os.getpid).values()))
                os.kill(killed[0], signal.SIGKILL)
            return work()

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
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
