import hashlib
import os
from decimal import Decimal

import pytest
from spendtide.schemas.errors import ExportError
from support.projects import ingest, query
from support.shop import LINE_HEADER, ORDER_HEADER, STATEMENT_HEADER, STATEMENTS, Shop

LINES_ALONE = """
[sources.shop.lines]
files = "inbox/*"
[sources.shop.lines.columns]
order_id = "id"
order_date = "date"
supplier_name = "supplier"
quantity = "qty"
unit_price = "price"
total = ["total", ""]
"""


def test_lines_and_a_visible_remainder_equal_the_header(tmp_path):
    shop = Shop(tmp_path)
    shop.drop("lines.csv", LINE_HEADER, "1,pen,30", "1,ink,50")
    shop.deliver("orders.csv", ORDER_HEADER, "1,2024-01-05,100,b,Co,Acme", "2,2024-01-06,7,b,Co,Acme")
    assert shop.rows("SELECT order_id, total, lines, remainder FROM core.orders ORDER BY 1") == [
        ("1", 100, 2, 20),
        ("2", 7, 0, 7),
    ]


def test_unpriced_lines_share_the_rest_of_the_total_exactly(tmp_path):
    shop = Shop(tmp_path)
    shop.drop("lines.csv", LINE_HEADER, "1,a,", "1,b,90", "1,c,", "1,d,", "2,a,12", "2,b,")
    shop.deliver("orders.csv", ORDER_HEADER, "1,2024-01-05,100,b,Co,Acme", "2,2024-01-05,10,b,Co,Acme")
    lines = query(
        tmp_path, "SELECT amount, is_allocated FROM core.order_lines ORDER BY order_id, line_number"
    )
    third = Decimal("3.333333")
    assert lines.rows() == [
        (third, True),
        (90, False),
        (third, True),
        (10 - 2 * third, True),
        (12, False),
        (0, True),
    ]
    assert shop.rows("SELECT remainder FROM core.orders ORDER BY order_id") == [(0,), (-2,)]


def test_a_header_total_repeated_on_every_line_counts_once(tmp_path):
    shop = Shop(tmp_path, LINES_ALONE)
    shop.deliver(
        "a.csv", "id,date,supplier,qty,price,total", "1,2024-01-05,A,2,10,55", "1,2024-01-05,,3,10,55"
    )
    assert shop.rows("SELECT total, remainder, supplier_id FROM core.orders") == [(55, 5, "shop:a")]


def test_lines_of_one_id_with_two_suppliers_are_two_orders(tmp_path):
    shop = Shop(tmp_path, LINES_ALONE)
    shop.deliver("a.csv", "id,date,supplier,qty,price", "1,2024-01-05,B,2,10", "1,2024-01-05,A,3,10")
    assert shop.rows("SELECT order_id, source_supplier, total FROM core.orders ORDER BY 1") == [
        ("1", "A", 30),
        ("1#2", "B", 20),
    ]


def test_lines_that_disagree_on_their_total_are_rejected(tmp_path):
    shop = Shop(tmp_path, LINES_ALONE)
    shop.deliver(
        "a.csv", "id,date,supplier,qty,price,total", "1,2024-01-05,A,2,10,20", "1,2024-01-05,A,3,10,30"
    )
    assert shop.rows("SELECT row_number, amount FROM meta.rejected_rows ORDER BY 1") == [(2, 20), (3, 30)]
    assert shop.value("SELECT count(*) FROM core.orders") == 0


def test_a_repeated_header_row_counts_once_and_a_contradicted_one_is_rejected(tmp_path):
    shop = Shop(tmp_path)
    twice, first, second = "1,2024-01-05,10,b,Co,A", "2,2024-01-05,20,b,Co,A", "2,2024-01-05,21,b,Co,A"
    shop.deliver("orders.csv", ORDER_HEADER, twice, twice, first, second)
    assert shop.rows("SELECT order_id, total FROM core.orders") == [("1", 10)]
    counts = "rows_read, rows_loaded, rows_known, rows_rejected, rows_skipped"
    assert shop.rows(f"SELECT {counts} FROM meta.loads") == [(5, 1, 1, 2, 1)]


def test_a_bad_row_is_rejected_with_its_place_and_the_summary_gives_its_money(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    summary = shop.deliver("jan.csv", STATEMENT_HEADER, "2024-01-05,10,A", "2024-02-31,1250.50,A")
    [(file, row, reason)] = shop.rows("SELECT file, row_number, reason FROM meta.rejected_rows")
    assert (file, row) == ("jan.csv", 3) and "2024-02-31" in reason
    assert "jan.csv: 1 row rejected, worth 1,250.50" in " ".join(summary.sentences())


def test_a_bad_file_changes_nothing_not_even_for_the_good_file_beside_it(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("jan.csv", STATEMENT_HEADER, "2024-01-05,10,A")
    published = (tmp_path / "warehouse.duckdb").read_bytes()
    shop.drop("feb.csv", STATEMENT_HEADER, "2024-02-05,20,A")
    with pytest.raises(ExportError, match=r"mar\.csv"):
        shop.deliver("mar.csv", "date,sum,supplier", "2024-03-05,30,A")
    assert (tmp_path / "warehouse.duckdb").read_bytes() == published
    shop.deliver("mar.csv", STATEMENT_HEADER, "2024-03-05,30,A")
    assert shop.rows("SELECT load_id, file FROM meta.loads") == [
        (1, "jan.csv"),
        (2, "feb.csv"),
        (3, "mar.csv"),
    ]


def test_a_missing_entity_is_unknown_and_still_spend(tmp_path):
    shop = Shop(tmp_path)
    shop.deliver("orders.csv", ORDER_HEADER, "1,2024-01-05,10,,,Acme")
    assert shop.rows("SELECT buyer_id, company_id, is_spend FROM core.orders") == [
        ("(unknown)", "(unknown)", True)
    ]


def test_a_project_folder_may_have_any_name(tmp_path):
    shop = Shop(tmp_path / "O'Neil [2024] *year=1?", STATEMENTS)
    shop.deliver("jan.csv", STATEMENT_HEADER, "2024-01-05,10,A")
    assert shop.value("SELECT sum(total) FROM core.orders") == 10


def test_an_oversized_file_is_refused_before_it_is_archived(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    with (tmp_path / "inbox" / "huge.csv").open("wb") as file:
        file.truncate(50 * 10**9)
    with pytest.raises(ExportError, match=r"huge\.csv: it is too large"):
        shop.deliver("jan.csv", STATEMENT_HEADER, "2024-01-05,10,A")
    assert list((tmp_path / ".spendtide" / "archive").iterdir()) == []


def test_a_real_id_is_not_given_away_to_a_split_order(tmp_path):
    shop = Shop(tmp_path, LINES_ALONE)
    rows = ("17,2024-01-05,A,1,10", "17,2024-01-06,A,1,20", "17#2,2024-01-07,B,1,40")
    shop.deliver("a.csv", "id,date,supplier,qty,price", *rows)
    assert shop.rows("SELECT order_id, total FROM core.orders ORDER BY 1") == [
        ("17", 10),
        ("17#2", 40),
        ("17#3", 20),
    ]


def test_a_credit_note_in_its_orders_file_is_an_order_of_its_own(tmp_path):
    shop = Shop(tmp_path)
    shop.deliver("orders.csv", ORDER_HEADER, "1,2024-02-05,-4,b,Co,A", "1,2024-01-05,10,b,Co,A")
    assert shop.rows("SELECT order_id, total FROM core.orders ORDER BY 1") == [("1", 10), ("1#2", -4)]


def test_an_id_made_from_a_row_is_the_one_that_format_1_made(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("jan.csv", STATEMENT_HEADER, "2024-01-05,10,Acme")
    content = "\x1f".join(["", "2024-01-05", "10.000000", *[""] * 7, "acme", *[""] * 9])
    assert (
        shop.value("SELECT order_id FROM core.orders")
        == f"{hashlib.md5(content.encode()).hexdigest()[:16]}-1"
    )


def test_file_names_in_capitals_or_in_latin_1_load_and_strangers_are_named(tmp_path):
    shop = Shop(tmp_path, STATEMENTS.replace("inbox/*", "inbox/*.csv"))
    shop.drop("M4.CSV", STATEMENT_HEADER, "2024-04-05,1,A")
    shop.drop(os.fsdecode("märz.csv".encode("latin-1")), STATEMENT_HEADER, "2024-03-05,10,A")
    summary = shop.deliver("may.txt", STATEMENT_HEADER, "2024-05-05,100,A")
    assert shop.value("SELECT sum(total) FROM core.orders") == 11
    assert "Not loaded, since no source's `files` matches: inbox/may.txt." in summary.sentences()
    assert ingest(tmp_path).loads.is_empty()
