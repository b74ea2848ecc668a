"""Kills, a full disk, rival runs and stray logs: readers see a whole warehouse, and the next run mends all."""

import random
import shutil
import subprocess

import duckdb
import pytest
from support.commands import command, spendtide
from support.disasters import assert_whole, with_last_month_due
from support.forking import run_and_kill
from support.projects import assert_same_tables, run, tables

pytestmark = pytest.mark.system

KILLS = 50


@pytest.fixture(scope="module")
def due(small_market, tmp_path_factory):
    return with_last_month_due(small_market.folder, tmp_path_factory.mktemp("due"), small_market.months)


@pytest.fixture
def folder(due, tmp_path):
    return shutil.copytree(due, tmp_path / "project")


def test_kill_9_at_random_moments(due, small_market, tmp_path):
    before, after = tables(due), tables(small_market.folder)
    chance, kills = random.Random(0), 0
    while kills < KILLS:
        folder = shutil.copytree(due, tmp_path / f"after {kills}", dirs_exist_ok=True)
        # Some projects start from nothing but their log, so that first builds are killed too.
        if chance.random() < 0.3:
            (folder / ".spendtide" / "build.duckdb").unlink()
        patience = 0.0
        while kills < KILLS and run_and_kill(folder, chance.uniform(0, 1.5) + patience):
            kills, patience = kills + 1, patience + 0.4
            assert_whole(folder, before, after)
        run(folder)
        assert_same_tables(tables(folder), after)


@pytest.fixture
def resize(tmp_path):
    """Makes `tmp_path` a disk of its own, and leaves it that many spare bytes."""
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("Mounting a small disk needs root")

    def leave(spare):
        size = shutil.disk_usage(tmp_path).used + spare
        subprocess.run(["mount", "-o", f"remount,size={size}", tmp_path], check=True)

    yield leave
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def assert_one_message_on_space(result):
    assert result.returncode == 1 and "space" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("full_while", ["archiving", "staging", "building", "publishing"])
def test_a_full_disk_is_one_message_and_loses_nothing(resize, due, folder, small_market, full_while):
    new = sum(file.stat().st_size + 4096 for file in folder.glob(f"inbox/*{small_market.months[-1]}*"))
    whole = (due / "warehouse.duckdb").stat().st_size
    resize({"archiving": new // 2, "staging": new, "building": whole // 3, "publishing": whole}[full_while])
    assert_one_message_on_space(spendtide("run", "--no-prefect", "--project", folder))
    assert_same_tables(tables(folder), tables(due))
    resize(10 * whole)
    run(folder)
    assert_same_tables(tables(folder), tables(small_market.folder))


@pytest.mark.parametrize("target", [["out"], ["out", "--format", "parquet"], ["out.xlsx"]])
def test_an_export_to_a_full_disk_is_one_message(resize, due, tmp_path, target):
    resize(8192)
    name, *options = target
    assert_one_message_on_space(spendtide("export", "--project", due, "--to", tmp_path / name, *options))


def test_of_two_runs_at_once_the_second_waits_and_finds_nothing_to_do(folder, small_market):
    runs = [
        subprocess.Popen(command("run", "--project", folder), stdout=subprocess.PIPE, text=True)
        for _ in range(2)
    ]
    said = [process.communicate()[0] for process in runs]
    assert [process.returncode for process in runs] == [0, 0]
    assert sorted("Nothing was computed" in words for words in said) == [False, True]
    assert_same_tables(tables(folder), tables(small_market.folder))


def test_a_log_left_by_a_read_write_client_alters_nothing(folder, small_market):
    (folder / "warehouse.duckdb").chmod(0o644)
    with duckdb.connect(folder / "warehouse.duckdb") as client:
        client.execute("PRAGMA disable_checkpoint_on_shutdown; DELETE FROM core.orders")
    assert (folder / "warehouse.duckdb.wal").exists()
    run(folder)
    assert_same_tables(tables(folder), tables(small_market.folder))
