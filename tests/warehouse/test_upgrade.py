"""A project of format 1, made by tests/fixtures/make_format_1.py, upgrades whole with its inbox empty."""

import json
import random
import shutil
import tomllib
from decimal import Decimal

import duckdb
import pytest
from spendtide.schemas.errors import JournalError
from spendtide.schemas.project import Project
from spendtide.warehouse.journal.archive import sha256
from spendtide.warehouse.journal.recovery import open_journal
from support.commands import spendtide
from support.forking import ingest_until
from support.projects import add_setting, assert_spend_ties, format_1_project, ingest, query, run, unload

pytestmark = pytest.mark.system

UNLOADED, UNLOADED_ID, UNLOADED_SPEND = "cards-wrong.csv", 5, Decimal("4321.00")
KILLS = 12

# Columns are named, because a later format may add more.
KEPT = {
    "deliveries": "SELECT load_id, source, role, file, sha256, delivered_at, rows_read FROM meta.loads",
    "orders": "SELECT source, order_id, order_date, supplier_id, total, is_spend, load_id FROM core.orders",
    "lines": "SELECT source, order_id, line_number, item_number, amount FROM core.order_lines",
    "restatements": "SELECT month, restated_at, cause, spend_before, spend_after FROM meta.restatements",
    # The first release found no duplicates where no company was named, as on the cards.
    "findings": """
        SELECT month, replace(finding_id, strftime(month, '-%Y-%m'), '') FROM results.findings
        WHERE company_id IS NOT NULL""",
    "own SQL step": "FROM results.so_far",
    "own Python step": "FROM results.order_counts",
}
RUNS = "SELECT started_at, seconds, month, files_loaded, steps_computed, problem FROM meta.runs"


def rows(folder, sql):
    """As any client reads them, whatever the format."""
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as warehouse:
        return warehouse.sql(f"FROM ({sql}) ORDER BY ALL").fetchall()


def spend(folder):
    return rows(folder, "SELECT sum(total) FROM core.orders WHERE is_spend")[0][0]


def assert_kept(folder, old):
    for name, sql in KEPT.items():
        assert rows(folder, sql) == rows(old, sql), name
    earlier = rows(old, RUNS)
    assert rows(folder, RUNS)[: len(earlier)] == earlier


def assert_upgraded(folder, old):
    assert_kept(folder, old)
    assert rows(folder, "SELECT version FROM meta.format") == [(2,)]
    assert query(folder, "FROM meta.reviews").is_empty()
    assert_spend_ties(folder)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return format_1_project(tmp_path_factory.mktemp("old"))


def with_the_same_suppliers(old, folder):
    """A copy whose aliases keep `Birk Shop` from `Birk`, as format 1 did, so that no row should change."""
    shutil.copytree(old, folder)
    shops = rows(old, "SELECT name FROM core.suppliers WHERE name LIKE '% Shop'")
    (folder / "aliases.csv").write_text("alias,name\n" + "".join(f"{name},{name}\n" for (name,) in shops))
    add_setting(folder, 'aliases = "aliases.csv"')
    return folder


@pytest.fixture
def folder(old, tmp_path):
    return with_the_same_suppliers(old, tmp_path / "project")


def test_the_fixture_has_all_that_could_be_lost(old):
    assert rows(old, "SELECT version FROM meta.format") == [(1,)]
    assert list((old / "inbox").iterdir()) == []
    assert all(rows(old, sql) for sql in KEPT.values()) and len(rows(old, RUNS)) > 3
    assert ("17#2",) in rows(old, "SELECT order_id FROM core.orders")
    assert (UNLOADED_ID,) not in rows(old, "SELECT load_id FROM meta.loads")
    [dismissed] = tomllib.loads((old / "spendtide.toml").read_text())["dismissed"]
    assert (dismissed,) not in rows(old, "SELECT finding_id FROM results.findings")


def test_a_run_upgrades_it_whole_and_the_next_has_nothing_to_do(folder, old):
    summary = run(folder)
    assert summary.problem is None and summary.loads.is_empty()
    assert_upgraded(folder, old)
    assert run(folder).computed == {}
    assert_upgraded(folder, old)


def test_new_joins_are_a_restatement_and_wake_no_dismissed_finding(old, tmp_path):
    settings = (folder := shutil.copytree(old, tmp_path / "project")) / "spendtide.toml"
    [(finding,)] = rows(old, "SELECT finding_id FROM results.findings WHERE supplier_id = 'shop:birk'")
    as_released = settings.read_text()
    settings.write_text(as_released.replace("dismissed = [", f'dismissed = ["{finding}", '))
    assert run(folder).problem is None
    assert rows(folder, "SELECT supplier_id, former_ids FROM core.suppliers WHERE name = 'Birk'") == [
        ("cards:birkshop", ["shop:birk"])
    ]
    restated = (
        "SELECT month(month), spend_after - spend_before FROM meta.restatements WHERE cause LIKE '%upgraded%'"
    )
    assert rows(folder, restated) == [(1, 0), (2, 0), (3, 0)]
    duplicates = (
        "SELECT supplier_id FROM results.findings WHERE kind = 'duplicate' AND company_id IS NOT NULL"
    )
    assert rows(folder, duplicates) == []
    # It is the old id that hides it.
    settings.write_text(as_released)
    run(folder)
    assert rows(folder, duplicates) == [("cards:birkshop",)]


def test_an_unloaded_file_stays_out_until_it_is_put_back(folder, old):
    (folder / "inbox" / UNLOADED).write_text("date,total,supplier\n2024-02-10,4321.00,Private\n")
    assert ingest(folder).problem is None
    assert_upgraded(folder, old)
    (folder / "inbox" / UNLOADED).unlink()
    unload(folder, UNLOADED, undo=True)
    assert spend(folder) == spend(old) + UNLOADED_SPEND
    assert (UNLOADED_ID, UNLOADED) in rows(folder, "SELECT load_id, file FROM meta.loads")


def test_a_file_that_arrives_with_the_upgrade_takes_the_next_load_id(folder, old):
    (folder / "inbox" / "cards-4.csv").write_text("date,total,supplier\n2024-04-10,50.00,Kiosk\n")
    [(last,)] = rows(old, "SELECT max(load_id) FROM meta.loads")
    assert ingest(folder).loads["load_id"].to_list() == [last + 1]
    assert spend(folder) == spend(old) + 50
    assert set(rows(folder, KEPT["orders"])) > set(rows(old, KEPT["orders"]))
    assert rows(folder, KEPT["restatements"]) == rows(old, KEPT["restatements"])
    assert rows(folder, "SELECT version FROM meta.format") == [(2,)]


def test_status_works_before_the_upgrade(folder, old):
    result = spendtide("status", "--project", folder)
    assert result.returncode == 0, result.stderr
    assert "shop" in result.stdout and "cards" in result.stdout
    assert "`spendtide run` upgrades it" in spendtide("report", "--project", folder).stderr
    assert_kept(folder, old)


def test_a_log_that_is_damaged_or_has_gone_on_without_the_journal_stops_the_upgrade(folder, old):
    log = folder / ".spendtide" / "deliveries.json"
    entries = json.loads(log.read_text())
    log.write_text(json.dumps(entries)[:-5])
    with pytest.raises(JournalError, match="is damaged"):
        ingest(folder)
    log.write_text(json.dumps(entries))
    open_journal(Project.open(folder)).save()
    for later in ([entries[0] | {"unloaded": True}], [entries[0] | {"load_id": 99}]):
        log.write_text(json.dumps(entries + later))
        with pytest.raises(JournalError, match="upgrade anew"):
            ingest(folder)
    assert_kept(folder, old)


def test_a_lost_log_stops_the_upgrade_only_if_it_knew_more_than_the_warehouse(folder, old, tmp_path):
    (folder / ".spendtide" / "deliveries.json").unlink()
    never_unloaded = shutil.copytree(folder, tmp_path / "never unloaded")
    wrong = folder / "inbox" / UNLOADED
    wrong.write_text("date,total,supplier\n2024-02-10,4321.00,Private\n")
    (never_unloaded / ".spendtide" / "archive" / sha256(wrong)).unlink()
    for _ in range(2):
        with pytest.raises(JournalError, match="which files in its archive should count"):
            ingest(folder)
    wrong.unlink()
    (folder / ".spendtide" / "journal.jsonl").touch()
    for project in (folder, never_unloaded):
        assert ingest(project).problem is None
        assert_upgraded(project, old)


def test_an_upgrade_that_is_killed_midway_is_finished_by_the_next_run(folder, old, tmp_path):
    changes = ingest_until(folder, None)
    assert_upgraded(folder, old)
    chance = random.Random(0)
    # One moment from each stretch of the upgrade.
    moments = {1 + int((part + chance.random()) * changes / KILLS) for part in range(KILLS)}
    for moment in sorted(moments):
        killed = with_the_same_suppliers(old, tmp_path / f"killed at {moment}")
        assert ingest_until(killed, moment) == moment
        assert_kept(killed, old)
        if chance.random() < 0.5:
            ingest_until(killed, chance.randint(1, changes))
            assert_kept(killed, old)
        assert ingest(killed).problem is None
        assert_upgraded(killed, old)
        unload(killed, UNLOADED, undo=True)
        assert spend(killed) == spend(old) + UNLOADED_SPEND
