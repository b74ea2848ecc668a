"""Reports and exports follow the warehouse."""

import os
import re
import shutil
import stat

import fastexcel
import pytest
from spendtide.cli import reporting
from spendtide.flows import runner
from spendtide.flows.tracker import Tracker
from spendtide.report.export import STALE_FILE, STALE_SHEET
from spendtide.report.page import write_report
from spendtide.schemas.month import Month
from spendtide.schemas.project import Project
from support.projects import discard_build, ingest, run, unload
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

pytestmark = pytest.mark.system


def payments(month, orders=112):
    return [f"2024-{month:02}-{n % 28 + 1:02},{month * 1000 + n},Shop {n % 7}" for n in range(orders)]


def reports(folder):
    return {file.name: file.read_text(encoding="utf-8") for file in (folder / "reports").iterdir()}


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    """Three months, with reports of the last two."""
    shop = Shop(tmp_path_factory.mktemp("reported") / "shop", STATEMENTS)
    for month in (1, 2, 3):
        shop.drop(f"{month}.csv", STATEMENT_HEADER, *payments(month))
    run(shop.folder, report=True)
    write_report(Project.open(shop.folder), Month(2024, 2))
    return shop.folder


@pytest.fixture
def shop(reported, tmp_path):
    return Shop(shutil.copytree(reported, tmp_path / "shop"), STATEMENTS)


def add_late_order(shop, month=2):
    shop.drop("late.csv", STATEMENT_HEADER, f"2024-{month:02}-15,500000,Latecomer")


class Killer(Tracker):
    def __init__(self, task):
        self.fatal = task

    def task(self, name, work):
        result = work()
        if name == self.fatal:
            raise KeyboardInterrupt
        return result


@pytest.fixture(scope="module")
def rebuilt_reports(reported, tmp_path_factory):
    """With the late order, from nothing but the journal and the files."""
    shop = Shop(shutil.copytree(reported, tmp_path_factory.mktemp("rebuilt") / "shop"), STATEMENTS)
    add_late_order(shop)
    ingest(shop.folder)
    discard_build(shop.folder)
    shutil.rmtree(shop.folder / "reports")
    run(shop.folder, report=True)
    write_report(Project.open(shop.folder), Month(2024, 2))
    return reports(shop.folder)


@pytest.mark.parametrize("stage", ["ingest", "check months", "analyse 2024-03", "publish", "report 2024-02"])
def test_after_a_kill_the_next_run_leaves_every_report_equal_to_a_rebuilds(shop, rebuilt_reports, stage):
    add_late_order(shop)
    with pytest.raises(KeyboardInterrupt):
        runner.run(Project.open(shop.folder), runner.Request(), Killer(stage))
    shop.write("reports/.2024-03.html.4242", "half a draft")
    run(shop.folder, report=True)
    resumed = reports(shop.folder)
    assert all("Latecomer" in page for page in resumed.values())
    assert resumed == rebuilt_reports


def test_only_outdated_reports_are_drawn_again(shop):
    assert run(shop.folder, report=True).report is None
    february = (shop.folder / "reports" / "2024-02.html").stat().st_ino
    add_late_order(shop, month=3)
    assert "the report of 2024-03." in " ".join(ingest(shop.folder).notices)
    assert run(shop.folder, report=True).report.name == "2024-03.html"
    assert (shop.folder / "reports" / "2024-02.html").stat().st_ino == february


def test_earlier_reports_are_not_worked_out_again_for_a_new_month_or_for_nothing(shop, monkeypatch):
    run(shop.folder, report=True)
    monkeypatch.delattr("spendtide.flows.reports.content_of")
    assert run(shop.folder, report=True).report is None
    shop.drop("4.csv", STATEMENT_HEADER, *payments(4), "2024-04-15,5,Newcomer")
    assert run(shop.folder, report=True).report.name == "2024-04.html"


def test_a_report_follows_code_that_changes_within_a_version(shop, monkeypatch):
    monkeypatch.setattr("spendtide.report.basis._PACKAGE", shop.folder)
    run(shop.folder, report=True)
    (shop.folder / "report").mkdir()
    shop.write("report/content.py", "MOST_OF_A_KIND = 5")
    monkeypatch.setattr("spendtide.report.content.fingerprint", lambda *content: "reworded")
    assert run(shop.folder, report=True).report.name == "2024-03.html"


def test_an_old_report_that_is_written_during_a_run_is_drawn_again_by_the_next(shop):
    old = re.sub(r"drawn from \w+", "drawn from earlier", reports(shop.folder)["2024-02.html"])

    class Latecomer(Tracker):
        def task(self, name, work):
            if name == "report 2024-03":
                (shop.folder / "reports" / "2024-02.html").write_text(old, encoding="utf-8")
            return work()

    add_late_order(shop, month=3)
    runner.run(Project.open(shop.folder), runner.Request(), Latecomer())
    assert run(shop.folder, report=True).report.name == "2024-02.html"


def test_a_new_name_reaches_the_reports_of_earlier_months(shop):
    run(shop.folder, report=True)
    shop.drop("4.csv", STATEMENT_HEADER, *(f"{row} Ltd" for row in payments(4, orders=400)))
    run(shop.folder, report=True)
    drawn = reports(shop.folder)["2024-02.html"]
    assert drawn == write_report(Project.open(shop.folder), Month(2024, 2)).read_text(encoding="utf-8")
    assert "Shop 1 Ltd" in drawn


def test_a_report_without_a_fingerprint_is_drawn_again(shop):
    before = reports(shop.folder)
    shop.write("reports/2024-02.html", re.sub("<!-- drawn from .*", "", before["2024-02.html"]))
    run(shop.folder, report=True)
    assert reports(shop.folder) == before


def test_unloaded_and_blocked_months_lose_their_reports_and_the_users_files_stay(shop):
    own = {"2023-12.html": "mine\n", "notes.html": "mine\n", "2024-02 sent.html": "· Spendtide</title>\n"}
    for name, text in own.items():
        shop.write(f"reports/{name}", text.strip())
    unload(shop.folder, "2.csv")
    assert reports(shop.folder).keys() == {*own, "2024-03.html"}
    assert run(shop.folder, report=True).problem.startswith("2024-02 is blocked")
    assert reports(shop.folder).keys() == {*own, "2024-01.html"}
    assert reports(shop.folder).items() >= own.items()


def test_a_users_file_under_a_reports_name_is_not_replaced(shop):
    shop.write("reports/2024-03.html", "mine")
    assert "left alone" in " ".join(run(shop.folder, report=True).notices)
    assert reports(shop.folder)["2024-03.html"] == "mine\n"


def test_stale_results_are_exported_with_a_warning_until_the_next_run(shop, tmp_path, capsys):
    add_late_order(shop)
    reporting.export(to=tmp_path / "out", project=shop.folder)
    assert "leave out 1 new file" in capsys.readouterr().err
    ingest(shop.folder)
    for name in ("out", "out.xlsx"):
        reporting.export(to=tmp_path / name, project=shop.folder)
        assert "2024-03 are out of date" in capsys.readouterr().err
    assert "out of date" in (tmp_path / "out" / STALE_FILE).read_text()
    assert fastexcel.read_excel(tmp_path / "out.xlsx").sheet_names[0] == STALE_SHEET
    run(shop.folder)
    reporting.export(to=tmp_path / "out", project=shop.folder)
    assert capsys.readouterr().err == "" and not (tmp_path / "out" / STALE_FILE).exists()


def test_a_changed_setting_marks_a_report_until_the_next_run(shop, capsys):
    shop.configure(STATEMENTS, "[rules]\nmin_confidence = 0.61")
    reporting.report(project=shop.folder)
    assert "out of date" in capsys.readouterr().err and "now stale" in reports(shop.folder)["2024-03.html"]
    run(shop.folder, report=True)
    assert "now stale" not in reports(shop.folder)["2024-03.html"]


def test_results_from_before_a_killed_run_are_exported_with_a_warning(shop, tmp_path, capsys):
    add_late_order(shop)
    with pytest.raises(KeyboardInterrupt):
        runner.run(Project.open(shop.folder), runner.Request(), Killer("check months"))
    reporting.export(to=tmp_path / "out", project=shop.folder)
    assert "out of date" in capsys.readouterr().err


@pytest.mark.parametrize(("umask", "warehouse", "others"), [(0o077, 0o400, 0o600), (0o027, 0o440, 0o640)])
def test_new_files_respect_the_umask(shop, tmp_path, umask, warehouse, others):
    shutil.rmtree(shop.folder / "reports")
    before = os.umask(umask)
    try:
        report = run(shop.folder, report=True).report
        reporting.export(to=tmp_path / "out", project=shop.folder)
    finally:
        os.umask(before)
    files = (shop.folder / "warehouse.duckdb", report, tmp_path / "out" / "findings.csv")
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [warehouse, others, others]
