"""What Windows and macOS do otherwise than Linux, each imitated."""

import io
import os
import stat
import sys
from pathlib import Path

import pytest
from spendtide.cli import shell
from spendtide.cli.main import main
from spendtide.cli.setup import init
from spendtide.flows.mine.flow import _within
from spendtide.flows.pending import dry_run_copy
from spendtide.schemas.errors import SettingsError, StorageError
from spendtide.schemas.project import Project
from spendtide.warehouse.durable import swap_in
from support.projects import ingest
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("jan.csv", STATEMENT_HEADER, "2024-01-02,10,Łódź Papier")
    return shop


def is_read_only(file):
    return os.path.isfile(file) and not os.stat(file).st_mode & stat.S_IWUSR  # noqa: PTH113, PTH116


@pytest.fixture
def held_open(monkeypatch):
    """As on Windows, no file that is read-only, or in this set, can be replaced or deleted."""
    files = set()

    def guard(name, target):
        real = getattr(os, name)

        def guarded(*paths, **options):
            if is_read_only(paths[target]) or paths[target] in files:
                raise PermissionError(13, "Access is denied")
            return real(*paths, **options)

        monkeypatch.setattr(os, name, guarded)

    guard("replace", target=1)
    guard("unlink", target=0)
    return files


def test_a_read_only_warehouse_is_replaced_unless_it_is_open(shop, held_open):
    warehouse, copy = shop.folder / "warehouse.duckdb", shop.folder / ".spendtide" / "publishing.duckdb"
    held_open.add(warehouse)
    with pytest.raises(StorageError, match="close the programs"):
        shop.deliver("feb.csv", STATEMENT_HEADER, "2024-02-02,20,A")
    assert is_read_only(warehouse) and not copy.exists()
    assert shop.value("SELECT sum(total) FROM core.orders") == 10

    held_open.clear()
    copy.touch(0o444)  # As a kill just before the swap leaves it.
    ingest(shop.folder)
    assert is_read_only(warehouse) and shop.value("SELECT sum(total) FROM core.orders") == 30


def test_a_swap_syncs_the_file_before_it_and_the_folder_after(tmp_path, monkeypatch):
    draft, target, synced = tmp_path / "draft", tmp_path / "target", []
    draft.touch()
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_ino, target.exists())))
    swap_in(draft, target)
    assert synced == [(target.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def refuse(*arguments, **options):
    raise PermissionError(13, "Access is denied")


def test_a_swap_works_where_a_folder_cannot_be_opened(tmp_path, monkeypatch):
    (tmp_path / "draft").write_text("new")
    with monkeypatch.context() as windows:
        windows.setattr(os, "open", refuse)
        swap_in(tmp_path / "draft", tmp_path / "target")
    assert (tmp_path / "target").read_text() == "new"


def test_a_dry_run_needs_no_hard_links_and_minds_no_leftover_spill_folder(shop, monkeypatch):
    monkeypatch.setattr(os, "link", refuse)
    project = Project.open(shop.folder)
    (project.private / "build.duckdb.tmp").mkdir()
    archived = min((project.private / "archive").iterdir())
    with dry_run_copy(project) as copy:
        assert (copy.private / "archive" / archived.name).read_bytes() == archived.read_bytes()


@pytest.mark.filterwarnings("ignore:Cyclopts application invoked without tokens")
def test_redirected_output_is_utf_8_whatever_the_code_page(shop, monkeypatch):
    file = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    query = "SELECT name FROM core.suppliers"
    monkeypatch.setattr(sys, "argv", ["spendtide", "sql", query, "--format=csv", f"--project={shop.folder}"])
    monkeypatch.setattr(sys, "stdout", file)
    with pytest.raises(SystemExit, match="0"):
        main()
    assert file.buffer.getvalue().decode().splitlines() == ["name", "Łódź Papier"]


def test_init_expands_wildcards_that_the_shell_left(tmp_path):
    exports = tmp_path / "exports [1]"
    exports.mkdir()
    for month in (1, 2):
        (exports / f"cards-{month}.csv").write_text(f"Date,Amount\n2024-0{month}-15,10\n")
    init(tmp_path / "ours", exports / "*.csv", currency="EUR")
    assert sorted(file.name for file in (tmp_path / "ours/inbox").iterdir()) == ["cards-1.csv", "cards-2.csv"]
    assert shell.expand_wildcards([exports / "*.xlsx"]) == [exports / "*.xlsx"]


@pytest.mark.parametrize(
    ("is_windows", "folder", "shown"),
    [
        (True, r"C:\spend", r"C:\spend"),
        (True, r"C:\Jo's spend", '"C:\\Jo\'s spend"'),
        (False, "a b", "'a b'"),
    ],
)
def test_a_printed_command_is_quoted_for_the_shell(monkeypatch, is_windows, folder, shown):
    monkeypatch.setattr(shell, "IS_WINDOWS", is_windows)
    monkeypatch.setattr(sys, "argv", ["tools/program"])
    assert shell.command_line("run", "--project", folder) == f"{Path('tools/program')} run --project {shown}"


def test_a_program_on_another_drive_is_printed_in_full(monkeypatch):
    def no_way_there(path):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(shell, "IS_WINDOWS", True)
    monkeypatch.setattr(sys, "argv", [r"D:\My tools\spendtide.exe"])
    monkeypatch.setattr(os.path, "relpath", no_way_there)
    assert shell.command_line("run") == r'& "D:\My tools\spendtide.exe" run'


def test_mine_stays_out_of_the_private_folder_in_any_case(tmp_path):
    with pytest.raises(SettingsError, match="not among the project's own files"):
        _within(tmp_path, ".SpendTide/archive/orders.csv")
