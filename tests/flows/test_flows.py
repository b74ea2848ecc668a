"""The parts of the flows that need no server."""

from dataclasses import replace
from datetime import UTC, datetime
from html import unescape

import duckdb
import pytest
from prefect import Task
from prefect.logging import disable_run_logger
from prefect.settings import PREFECT_TASKS_DEFAULT_RETRIES, temporary_settings
from spendtide.flows.artifacts import artifacts_of
from spendtide.flows.failures import is_retryable
from spendtide.flows.prefect_tracker import PrefectTracker
from spendtide.flows.request import Request
from spendtide.flows.runner import run
from spendtide.flows.timetable import last_time, month_due
from spendtide.flows.tracker import Summary, Tracker
from spendtide.schemas.errors import ExportError, MonthError, SettingsError, StorageError
from spendtide.schemas.month import Month
from spendtide.schemas.project import Project
from spendtide.warehouse.journal.archive import Archive
from support.projects import query
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop


@pytest.fixture
def project(market):
    return Project.open(market)


def artifacts(project, newest, problem=None):
    summary = Summary(newest=newest, problem=problem)
    return {artifact.key: artifact.markdown for artifact in artifacts_of(project, summary, Request())}


def test_the_artifacts_agree_with_the_warehouse(project, small_market):
    shown = {key: unescape(text) for key, text in artifacts(project, small_market.months[-1]).items()}
    loads = query(project.root, "FROM meta.loads")
    read, *parts = (
        loads[f"rows_{kind}"].sum() for kind in ("read", "loaded", "known", "rejected", "skipped")
    )
    assert read == sum(parts)
    assert f"**{read:,} rows read** = {parts[0]:,} loaded + {parts[1]:,} known" in shown["reconciliation"]
    for (source,), orders in query(project.root, "FROM core.orders").group_by("source"):
        total, rest = orders["total"].sum(), orders["remainder"].sum()
        figures = f"{orders.height:,} | {total:,.2f} | {total - rest:,.2f} | {rest:,.2f}"
        assert f"| {source} | {figures} |" in shown["reconciliation"]
    segments = query(project.root, "FROM latest.segments WHERE basis = 'monthly'")
    assert segments.height
    for members, orders in segments.select("members", "orders").iter_rows():
        assert f"| {members:,} | {orders:,} |" in shown["segments"]


def test_users_text_stays_text_in_artifacts(project, small_market):
    text = "<script>[a](b) | x"
    project.warehouse.chmod(0o644)
    with duckdb.connect(project.warehouse) as warehouse:
        for change in (
            "meta.loads SET file",
            "results.findings SET templates = '', finding",
            "results.segments SET name",
        ):
            warehouse.execute(f"UPDATE {change} = ?", [text])
    shown = artifacts(project, small_market.months[-1], problem=text)
    assert (shown.pop("reviews"), shown.pop("rejected-rows")) == ("No review is open.", "No row is rejected.")
    for markdown in shown.values():
        assert "script" in markdown
        assert not any(markup in markdown for markup in ("<", "](", ") | x"))


def test_a_backfill_shows_and_counts_its_own_months(project, small_market):
    first, last = small_market.months[0] - 2, small_market.months[0]
    request, bars = Request(last, first, force=True, report=False), {}

    class Watcher(Tracker):
        def progress(self, activity, done, total):
            bars[activity] = (done, total)

    summary = run(project, request, Watcher())
    assert bars["Analysing months"] == (1, 1)
    assert f"There are no orders in {first} to {first + 1}." in summary.sentences()
    shown = {artifact.key: artifact for artifact in artifacts_of(project, summary, request)}
    assert shown["findings"].title == f"Top findings in {last}"
    assert str(last + 1) not in unescape(shown["month-gate"].markdown + shown["backfill"].markdown)
    *empty, computed = unescape(shown["backfill"].markdown).splitlines()[-3:]
    assert all("nothing | No orders" in row for row in empty)
    assert f"| {len(summary.computed[last])} steps |" in computed
    [long] = (a for a in artifacts_of(project, summary, Request(last, last - 240)) if a.key == "backfill")
    assert "240 months without orders" in long.markdown and computed in unescape(long.markdown)


def test_rejected_rows_and_a_file_cut_short_are_named(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    rows = [f"2024-01-{day:02},{number},A" for day in range(1, 20) for number in range(1, 6)]
    shop.drop("jan.csv", STATEMENT_HEADER, *rows, "2024-01-03,tbc,A", "2024-01-04,ask Bo,A", "someday,5,A")
    project, request = Project.open(tmp_path), Request(Month(2024, 1))
    summary = run(project, request, Tracker())
    assert "Its last order in jan.csv is dated 2024-01-19." in summary.problem
    [table] = [
        unescape(a.markdown) for a in artifacts_of(project, summary, request) if a.key == "rejected-rows"
    ]
    assert "| jan.csv | 2 | 97 | 'total' holds 'tbc', " in table
    assert "| jan.csv | 1 | 99 | 'date' holds 'someday', " in table


def test_work_inside_a_transaction_is_not_retried_whatever_the_users_default(tmp_path, monkeypatch):
    def attempts(task):
        """Running a task would take a server."""
        for _ in range(1 + task.retries):
            task.fn()

    monkeypatch.setattr(Task, "__call__", attempts)
    project, calls = Project.open(Shop(tmp_path).folder), []
    with temporary_settings({PREFECT_TASKS_DEFAULT_RETRIES: 2}), disable_run_logger():
        PrefectTracker(project, Request(), None).task("analyse 2024-01", lambda: calls.append("work"))
    assert calls == ["work"]


def test_only_storage_faults_and_files_still_arriving_are_retryable(project):
    with pytest.raises(ExportError) as changed:
        Archive(project).copy_in(project.root / "spendtide.toml", "the hash that it had a moment ago")
    assert is_retryable(changed.value) and is_retryable(StorageError("The disk is full."))
    assert not any(is_retryable(kind("No.")) for kind in (ExportError, MonthError, SettingsError, ValueError))


@pytest.mark.parametrize(
    ("cron", "now", "expected", "month"),
    [
        ("30 0 1 * *", (2024, 7, 20), (2024, 6, 30, 22, 30), Month(2024, 6)),
        ("30 0 1 * *", (2025, 1, 1), (2024, 12, 31, 23, 30), Month(2024, 12)),
        ("0 6 5 * *", (2024, 7, 4), (2024, 6, 5, 4), Month(2024, 5)),
        ("0 6 5 * *", (2024, 7, 5, 4), (2024, 7, 5, 4), Month(2024, 6)),
        ("0 6 5 * *", (2024, 4, 4), (2024, 3, 5, 5), Month(2024, 2)),
        ("0 6 5 * *", (2024, 11, 4), (2024, 10, 5, 4), Month(2024, 9)),
        ("* * * * *", (2024, 7, 4, 9, 15, 30), (2024, 7, 4, 9, 15), Month(2024, 6)),
    ],
)
def test_the_last_scheduled_time_and_its_month_follow_the_zone(project, cron, now, expected, month):
    project = replace(project, settings=project.settings.model_copy(update={"schedule": cron}))
    moment = last_time(project, datetime(2020, 1, 1, tzinfo=UTC), datetime(*now, tzinfo=UTC))
    assert (moment, month_due(project, moment)) == (datetime(*expected, tzinfo=UTC), month)


def test_nothing_is_missed_from_before_the_project_was_served(project):
    assert last_time(project, datetime(2024, 7, 6, tzinfo=UTC), datetime(2024, 8, 4, tzinfo=UTC)) is None
