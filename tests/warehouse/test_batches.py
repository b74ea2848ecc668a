import pytest
from spendtide.schemas.errors import ExportError
from spendtide.warehouse.loading import writing
from support.projects import assert_same_tables, ingest, query, tables
from support.shop import LINE_HEADER, ORDER_HEADER, Shop

ROW_HASHES = "FROM meta.ledger WHERE kind = 'rows' ORDER BY ALL"


def five_orders(folder):
    shop = Shop(folder)
    shop.drop("lines 1.csv", LINE_HEADER, "1,pen,30", "1,ink,", "4,pen,5")
    shop.drop("lines 2.csv", LINE_HEADER, "2,pad,7", "5,ink,", "5,pad,")
    shop.deliver("orders.csv", ORDER_HEADER, *(f"{n},2024-01-0{n},100,b,Co,Acme" for n in range(1, 6)))
    return folder


def test_a_month_written_in_batches_equals_one_written_whole(tmp_path, monkeypatch):
    whole = five_orders(tmp_path / "whole")
    monkeypatch.setattr(writing, "BATCH_ORDERS", 2)
    batched = five_orders(tmp_path / "batched")
    assert query(batched, "SELECT count(*), sum(amount) FROM core.order_lines").row(0) == (6, 212)
    assert_same_tables(tables(batched), tables(whole))
    assert query(batched, ROW_HASHES).equals(query(whole, ROW_HASHES))


def test_the_first_bad_file_is_reported_even_if_a_later_one_fails_sooner(tmp_path):
    shop = Shop(tmp_path)
    shop.drop("orders 1.csv", ORDER_HEADER, *(f"{n},01/02/2024,100,b,Co,Acme" for n in range(20_000)))
    shop.drop("orders 2.csv")
    with pytest.raises(ExportError, match=r"orders 1\.csv.*ambiguous"):
        ingest(tmp_path)
