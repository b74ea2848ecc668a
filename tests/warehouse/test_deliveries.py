import os
import shutil

import pytest
from spendtide.flows.pending import dry_run_copy, pending_work
from spendtide.schemas.errors import ExportError, JournalError, SettingsError
from spendtide.schemas.project import Project
from support.projects import answer, ingest, run, unload
from support.shop import (
    LINE_HEADER,
    ORDER_HEADER,
    ORDERS_AND_LINES,
    STATEMENT_HEADER,
    STATEMENTS,
    Shop,
    payments,
)

TOTALS = "SELECT order_id, total FROM core.orders ORDER BY 1"
COUNT_AND_SUM = "SELECT count(*), sum(total) FROM core.orders"


def order(number, total, day="2024-01-05"):
    return f"{number},{day},{total},ann,Co,Acme"


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


@pytest.fixture
def cards(tmp_path):
    return Shop(tmp_path, STATEMENTS)


def test_the_same_file_under_another_name_does_not_undo_an_amendment(shop):
    shop.deliver("orders.csv", ORDER_HEADER, order(1, 10))
    shop.deliver("orders fix.csv", ORDER_HEADER, order(1, 12))
    assert shop.deliver("orders copy.csv", ORDER_HEADER, order(1, 10)).loads.is_empty()
    assert shop.rows(TOTALS) == [("1", 12)]
    assert shop.rows("SELECT review_id, is_blocking, totals::INT[] FROM meta.reviews") == [
        ("3-returned", False, [12, 10])
    ]
    answer(shop.folder, "3-returned", "restore")
    assert shop.rows(TOTALS) == [("1", 10)]


def test_a_copied_project_takes_none_of_its_files_for_one_that_came_back(shop, tmp_path_factory):
    shop.deliver("orders.csv", ORDER_HEADER, order(1, 10))
    shop.deliver("orders fix.csv", ORDER_HEADER, order(1, 12))
    copy = shutil.copytree(shop.folder, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True)
    assert ingest(copy).sentences() == ["No new files."]


def test_lines_wait_for_their_header_and_an_amendment_replaces_them_all(shop):
    shop.deliver("lines.csv", LINE_HEADER, "1,pen,4", "1,ink,6", "2,pad,3")
    assert shop.rows("SELECT order_id, amount FROM meta.waiting_orders") == [("1", 10), ("2", 3)]
    shop.deliver("orders.csv", ORDER_HEADER, order(1, 10), order(2, 3))
    shop.drop("lines.csv", LINE_HEADER, "1,pen,8", "2,pad,3")
    loads = shop.deliver("orders.csv", ORDER_HEADER, order(1, 8, "2024-02-01"), order(2, 3)).loads
    assert loads.select("rows_loaded", "rows_known").rows() == [(1, 1), (1, 1)]
    assert shop.rows("SELECT month::TEXT, item_number, amount FROM core.order_lines ORDER BY 1") == [
        ("2024-01-01", "pad", 3),
        ("2024-02-01", "pen", 8),
    ]
    assert shop.rows("FROM meta.waiting_orders") == []


def test_overwriting_or_clearing_the_inbox_loses_nothing_even_when_the_mapping_changes(shop):
    shop.deliver("orders.csv", f"{ORDER_HEADER},net", order(1, 10) + ",8")
    shop.deliver("orders.csv", f"{ORDER_HEADER},net", order(2, 20, "2024-02-05") + ",16")
    (shop.folder / "inbox" / "orders.csv").unlink()
    shop.configure(ORDERS_AND_LINES.replace('total = "total"', 'total = "net"').replace(".shop.", ".store."))
    ingest(shop.folder)
    assert shop.rows("SELECT source, total FROM core.orders ORDER BY 2") == [("store", 8), ("store", 16)]


def test_deliveries_of_a_source_that_left_the_settings_do_not_vanish_silently(shop):
    shop.deliver("orders.csv", ORDER_HEADER, order(1, 10))
    shop.configure(STATEMENTS.replace("inbox/*", "cards/*"))
    with pytest.raises(SettingsError, match=r"orders\.csv was loaded under"):
        ingest(shop.folder)


def test_files_dropped_together_load_by_name_and_others_by_time(shop):
    shop.drop("orders 10.csv", ORDER_HEADER, order(1, 10), order(2, 10))
    shop.drop("orders 9.csv", ORDER_HEADER, order(1, 9), order(2, 9), order(3, 9))
    shop.drop("orders 10-corrected.csv", ORDER_HEADER, order(2, 11))
    shop.drop("orders old.csv", ORDER_HEADER, order(3, 1))
    shop.drop("~$orders.csv", "a lock file")
    os.utime(shop.folder / "inbox" / "orders old.csv", (0, 0))
    ingest(shop.folder)
    assert shop.rows(TOTALS) == [("1", 10), ("2", 11), ("3", 9)]


def test_an_unloaded_file_stays_out_until_it_is_put_back(shop):
    shop.deliver("orders.csv", ORDER_HEADER, order(1, 10))
    shop.deliver("orders wrong.csv", ORDER_HEADER, order(1, 99), order(2, 99))
    unload(shop.folder, "inbox/orders wrong.csv")
    ingest(shop.folder)
    assert shop.rows(TOTALS) == [("1", 10)]
    unload(shop.folder, "orders.csv")
    assert shop.rows(TOTALS) == shop.rows("FROM core.suppliers") == []
    unload(shop.folder, "2", undo=True)
    assert shop.rows(TOTALS) == [("1", 99), ("2", 99)]
    with pytest.raises(SettingsError, match=r"Did you mean orders wrong\.csv"):
        unload(shop.folder, "orders rong.csv")


BOUNDARY = [f"2024-01-31,10,{name}" for name in "ABC"]
WITHOUT_IDS = {
    "a year-to-date export": (payments(1), payments(1) + payments(2), (40, 400)),
    "a rolling window": (
        payments(1) + payments(2) + payments(3),
        payments(2) + payments(3) + payments(4),
        (80, 800),
    ),
    "a rolling window with a stray": (
        payments(1) + payments(2) + payments(3),
        ["2023-11-11,5,Late", *payments(2), *payments(3), *payments(4)],
        (81, 805),
    ),
    "a window that moves by a day": (payments(1), payments(1, range(2, 22)), (21, 210)),
    "one month of an earlier export": (payments(1) + payments(2) + payments(3), payments(2), (60, 600)),
    "most months of an earlier export": (
        payments(1) + payments(2) + payments(3),
        payments(1) + payments(2),
        (60, 600),
    ),
    "a corrected amount": (payments(1), [*payments(1)[:-1], "2024-01-20,25,Shop 20"], (20, 215)),
    "a corrected month of a longer export": (
        payments(1) + payments(2) + payments(3),
        [*payments(2)[:-1], "2024-02-20,25,Shop 20"],
        (60, 615),
    ),
    "a row taken out": (payments(1), payments(1)[:5] + payments(1)[6:], (19, 190)),
    "a shared boundary day": (
        [*payments(1), *BOUNDARY],
        [*BOUNDARY, "2024-01-31,7,Later that day", *payments(2)],
        (44, 437),
    ),
    "a corrected year": ([*payments(1), "2014-01-21,7,X"], [*payments(1), "2024-01-21,7,X"], (21, 207)),
    "repeats within a file": (payments(1) * 2, payments(1) * 2 + payments(2), (60, 600)),
}


@pytest.mark.parametrize("case", WITHOUT_IDS)
def test_without_ids_a_reissue_neither_doubles_nor_loses(cards, case):
    earlier, later, expected = WITHOUT_IDS[case]
    cards.drop("a.csv", STATEMENT_HEADER, *earlier)
    cards.deliver("b.csv", STATEMENT_HEADER, *later)
    assert cards.rows(COUNT_AND_SUM) == [expected]
    assert cards.value("SELECT count(*) FROM core.orders WHERE is_overlap") == 0


def test_a_small_overlap_stays_and_is_flagged(cards):
    cards.deliver("large.csv", STATEMENT_HEADER, "2024-01-01,5000,Landlord")
    cards.deliver("a.csv", STATEMENT_HEADER, *payments(1))
    summary = cards.deliver("b.csv", STATEMENT_HEADER, *payments(1)[-2:], *payments(2))
    assert cards.rows(COUNT_AND_SUM) == [(43, 5420)]
    assert cards.rows("SELECT source_supplier FROM core.orders WHERE is_overlap ORDER BY 1") == [
        ("Shop 19",),
        ("Shop 20",),
    ]
    assert "2 rows" in next(sentence for sentence in summary.sentences() if "is_overlap" in sentence)


def test_a_late_order_is_a_restatement_and_a_year_to_date_export_is_not(cards):
    january, february = payments(1, range(1, 32)), payments(2, range(1, 30))
    cards.drop("a.csv", STATEMENT_HEADER, *january)
    run(cards.folder)
    cards.drop("b.csv", STATEMENT_HEADER, *january, *february)
    assert [str(month) for month in run(cards.folder).computed] == ["2024-02"]
    cards.deliver("late.csv", STATEMENT_HEADER, "2024-01-09,5,Latecomer")
    assert cards.rows("SELECT month::TEXT, cause, COLUMNS('before|after') FROM meta.restatements") == [
        ("2024-01-01", "loaded late.csv", 31, 32, 310, 315)
    ]


@pytest.mark.system
def test_an_archive_without_its_journal_stops_the_run_but_a_failed_first_run_does_not(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    with pytest.raises(ExportError):
        shop.deliver("a.csv", "day,sum", "2024-01-05,1")
    shop.deliver("a.csv", STATEMENT_HEADER, "2024-01-05,1,Acme")
    for lost in ("inbox/a.csv", "warehouse.duckdb", ".spendtide/build.duckdb", ".spendtide/journal.jsonl"):
        (tmp_path / lost).unlink()
    with pytest.raises(JournalError, match="in its archive should count"):
        shop.deliver("b.csv", STATEMENT_HEADER, "2024-02-05,2,Acme")


@pytest.mark.system
def test_status_and_a_dry_run_go_on_while_the_build_has_the_journal(tmp_path):
    Shop(tmp_path, STATEMENTS).deliver("a.csv", STATEMENT_HEADER, "2024-01-05,1,Acme")
    project = Project.open(tmp_path)
    journal = project.journal.read_text()
    project.journal.unlink()
    project.warehouse.unlink()
    assert not pending_work(project).faults
    with dry_run_copy(project) as copy:
        assert copy.journal.read_text() == journal
