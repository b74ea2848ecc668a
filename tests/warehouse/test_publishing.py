import subprocess
import sys

import duckdb
import pytest
from spendtide.schemas.errors import SpendtideError
from support.projects import run
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

pytestmark = pytest.mark.system

HOLD = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
for _ in range(2):
    print(connection.sql("SELECT count(*) FROM core.orders").fetchall()[0][0], flush=True)
    sys.stdin.readline()
"""


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("jan.csv", STATEMENT_HEADER, "2024-01-02,10,A", "2024-01-30,10,A")
    return shop


def test_a_run_succeeds_while_a_reader_holds_the_warehouse_and_the_reader_keeps_its_snapshot(shop):
    command = [sys.executable, "-c", HOLD, shop.folder / "warehouse.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:
        assert reader.stdout.readline() == "2\n"
        shop.drop("feb.csv", STATEMENT_HEADER, "2024-02-28,20,A")
        assert run(shop.folder).problem is None
        assert shop.value("SELECT count(*) FROM core.orders") == 3
        assert reader.communicate("\n\n")[0] == "2\n"


def test_every_table_and_column_is_commented(shop):
    assert shop.rows("SELECT table_name FROM duckdb_tables() WHERE comment IS NULL") == []
    columns = "duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid)"
    assert shop.rows(f"SELECT column_name FROM {columns} WHERE comment IS NULL") == []


def test_latest_shows_the_newest_month_with_names(shop):
    shop.drop("feb.csv", STATEMENT_HEADER, "2024-02-28,20,A")
    run(shop.folder)
    newest = "SELECT month::TEXT, supplier_name, spend FROM latest.supplier_monthly WHERE source = 'all'"
    assert shop.rows(newest) == [("2024-02-01", "A", 20)]


def test_a_table_whose_declaration_changed_keeps_its_rows(shop):
    with duckdb.connect(shop.folder / ".spendtide" / "build.duckdb") as build:
        build.execute("ALTER TABLE meta.runs DROP COLUMN problem")
        build.execute("UPDATE meta.ledger SET fingerprint = 'older' WHERE name = 'meta.runs'")
    run(shop.folder)
    assert shop.value("SELECT count(*) FROM meta.runs WHERE problem IS NULL") == 2


def test_a_newer_format_is_refused(shop):
    with duckdb.connect(shop.folder / ".spendtide" / "build.duckdb") as build:
        build.execute("UPDATE meta.format SET version = version + 1")
    with pytest.raises(SpendtideError, match="Upgrade"):
        run(shop.folder)
