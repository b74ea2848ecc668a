"""Sources that are queries, on a real PostgreSQL."""

import os
import traceback
from datetime import date
from decimal import Decimal
from urllib.parse import quote

import pytest
from spendtide.flows.failures import is_retryable
from spendtide.schemas.errors import ExportError, UnreachableDatabaseError
from spendtide.warehouse.reading import query as streaming
from support.commands import spendtide
from support.postgres import PASSWORD, PROGRAMS, postgres
from support.projects import ingest, query
from support.shop import Shop

pytestmark = pytest.mark.system

SOURCES = """
[sources.erp.orders]
database = "URL"
query = "SELECT id, at, supplier::text, total FROM orders WHERE supplier NOT LIKE 'x%'"
columns = { order_id = "id", order_date = "at", supplier_name = "supplier", total = "total" }
"""
ORDERS = "SELECT order_id, order_date, total FROM core.orders ORDER BY order_date"
BIG = 9007199254740993  # No float holds it.


@pytest.fixture(scope="module")
def server():
    if not PROGRAMS.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with postgres() as running:
        yield running


@pytest.fixture
def erp(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ERP_PASSWORD", PASSWORD)
    server.execute(f"""
        DROP TABLE IF EXISTS orders;
        CREATE TABLE orders (id bigint, at timestamptz, supplier text, total numeric);
        INSERT INTO orders VALUES (1, '2024-01-05 12:00Z', 'A', 1.250), (2, '2024-01-31 23:30Z', 'B', 20),
            ({BIG}, '2024-03-01 12:00Z', 'C', 123456789012.345678)""")
    shop = Shop(tmp_path)
    shop.use = lambda text: shop.configure(text.replace("URL", server.url), 'timezone = "Europe/Copenhagen"')
    shop.use(SOURCES)
    ingest(tmp_path)
    return shop


def test_inserts_updates_and_deletions_arrive_exactly(server, erp):
    last = (str(BIG), date(2024, 3, 1), Decimal("123456789012.345678"))
    first = [("1", date(2024, 1, 5), Decimal("1.25")), ("2", date(2024, 2, 1), 20), last]
    assert query(erp.folder, ORDERS).rows() == first
    server.execute("""
        DELETE FROM orders WHERE id = 1; UPDATE orders SET total = 21 WHERE id = 2;
        INSERT INTO orders VALUES (3, '2024-02-02 12:00Z', 'A', 3)""")
    assert ingest(erp.folder).problem is None
    assert query(erp.folder, ORDERS).rows() == [("2", date(2024, 2, 1), 21), ("3", date(2024, 2, 2), 3), last]


@pytest.mark.parametrize("key", ["id", "md5(id::text)::uuid AS id", "id::char(20) AS id"])
def test_a_window_follows_an_order_across_its_edge(server, erp, key):
    erp.use(SOURCES.replace("SELECT id", f"SELECT {key}") + 'window = { column = "at", months = 2 }')
    ingest(erp.folder)
    server.execute("UPDATE orders SET at = now() WHERE id = 2; UPDATE orders SET total = 9 WHERE id = 1")
    assert ingest(erp.folder).problem is None
    assert query(erp.folder, ORDERS)["total"].to_list() == [
        Decimal("1.25"),
        Decimal("123456789012.345678"),
        20,
    ]


def test_booleans_json_and_the_end_of_time_arrive_as_the_server_writes_them(server, erp):
    more = "id = 2 AS deleted, jsonb_build_object('cc', supplier) AS coding, '9999-12-31 23:59Z'::timestamptz AS ends"
    erp.use(f"""{SOURCES.replace("total FROM", f"total, {more} FROM")}
        not_spend = {{ deleted = "deleted = 'true'" }}
        dimensions = {{ cost_centre = {{ sql = "coding->>'cc'" }} }}""")
    ingest(erp.folder)
    assert erp.rows("SELECT cost_centre FROM core.spend ORDER BY 1") == [("A",), ("C",)]


def test_a_connection_lost_midway_changes_nothing(server, erp, monkeypatch):
    def state():
        files = [erp.folder / "warehouse.duckdb", erp.folder / ".spendtide/journal.jsonl"]
        return {file: file.read_bytes() for file in [*files, *erp.folder.glob(".spendtide/archive/*")]}

    def cut_off(value, zone, text=streaming._text):
        server.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE query LIKE 'FETCH%'"
        )
        return text(value, zone)

    server.execute("UPDATE orders SET total = total + 1")
    before = state()
    with monkeypatch.context() as patch, pytest.raises(UnreachableDatabaseError) as raised:
        patch.setattr(streaming, "BATCH_ROWS", 1)
        patch.setattr(streaming, "_text", cut_off)
        ingest(erp.folder)
    assert is_retryable(raised.value) and state() == before
    ingest(erp.folder)
    assert erp.value("SELECT total FROM core.orders WHERE order_id = '2'") == 21


def test_a_query_cannot_write(server, erp):
    server.execute("CREATE SEQUENCE counter")
    erp.use(SOURCES.replace("SELECT id", "SELECT nextval('counter'), id"))
    with pytest.raises(ExportError, match="read-only transaction"):
        ingest(erp.folder)


def test_the_password_is_in_no_file_and_no_message(server, erp):
    result = spendtide("run", "--no-prefect", cwd=erp.folder)
    assert result.returncode == 0, result.stderr
    # The server repeats the name of a database that it lacks.
    erp.use(SOURCES.replace("URL", server.url.replace("/postgres", "/${ERP_PASSWORD}")))
    with pytest.raises(UnreachableDatabaseError, match=r'"\*\*\*" does not exist') as raised:
        ingest(erp.folder)
    assert spendtide("run", "--offline", cwd=erp.folder).returncode == 0
    said = "".join([result.stdout, result.stderr, *traceback.format_exception(raised.value)]).encode()
    for content in (said, *(file.read_bytes() for file in erp.folder.rglob("*") if file.is_file())):
        assert PASSWORD.encode() not in content and quote(PASSWORD, safe="").encode() not in content
