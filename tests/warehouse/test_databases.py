"""Sources that are queries, on SQLite, with hand-worked answers."""

import shutil
import sqlite3
import sys
import traceback
from contextlib import closing
from datetime import date, timedelta

import pytest
from spendtide.flows.pending import pending_work
from spendtide.schemas.errors import ExportError, SettingsError
from spendtide.schemas.month import Month
from spendtide.schemas.project import Project
from spendtide.warehouse.reading.connection import database_url
from support.projects import answer, assert_same_tables, ingest, run, tables, unload
from support.shop import Shop

pytestmark = pytest.mark.system

ORDERS = """
[sources.erp.orders]
database = "sqlite:///erp.db"
query = "SELECT * FROM orders WHERE supplier NOT LIKE ':x%' -- All of them."
columns = { order_id = "id", order_date = "day", supplier_name = "supplier", total = "total" }
"""
WITH_LINES = (
    ORDERS.replace(', total = "total"', "")
    + """
[sources.erp.lines]
database = "sqlite:///erp.db"
query = "SELECT lines.*, day FROM lines JOIN orders USING (id);"
columns = { order_id = "id", item_number = "item", amount = "amount" }
"""
)
WINDOWED = WITH_LINES.replace("columns =", 'window = { column = "day", months = 2 }\ncolumns =')
MONTHS = "SELECT strftime(month, '%Y-%m'), sum(total) FROM core.orders GROUP BY 1"
AT_FIRST = {"2024-01": 30, "2024-02": 40, "2024-03": 130}
TODAY, NOW = date.today(), str(Month.of(date.today()))


class Erp(Shop):
    def change(self, script):
        with closing(sqlite3.connect(self.folder / "erp.db")) as connection:
            connection.executescript(script)
        return ingest(self.folder)

    @property
    def months(self):
        return dict(self.rows(MONTHS))


def erp_with(folder, sources):
    erp = Erp(folder, sources)
    erp.change("""
        CREATE TABLE orders (id, day, supplier, total);
        INSERT INTO orders VALUES (1, '2024-01-01', 'A', 10), (2, '2024-01-20', 'B', 20), (3, '2024-02-10', 'A', 40),
            (4, '2024-03-05', 'C', 60), (5, '2024-03-31', 'B', 70);
        CREATE TABLE lines AS SELECT id, 'pen' AS item, total AS amount FROM orders;""")
    assert erp.months == AT_FIRST
    return erp


@pytest.fixture
def erp(tmp_path):
    return erp_with(tmp_path, ORDERS)


def test_inserts_updates_and_deletions_restate_without_a_review(erp):
    summary = erp.change("""
        INSERT INTO orders VALUES (6, '2024-03-06', 'D', 1.125);
        UPDATE orders SET day = '2023-01-02', supplier = 'Z', total = -25 WHERE id = 2;
        DELETE FROM orders WHERE id IN (1, 5);""")
    assert erp.months == {"2023-01": -25, "2024-02": 40, "2024-03": 61.125}
    assert [str(change.month) for change in summary.ingested.changes] == ["2024-01-01", "2024-03-01"]
    assert erp.rows("FROM meta.reviews") == []


def test_the_same_rows_in_another_order_are_no_delivery(erp):
    shuffle = "UPDATE orders SET rowid = 100 - rowid"
    assert erp.change(shuffle).loads.is_empty()


def test_a_table_that_changes_back_and_forth_keeps_two_extracts_staged(erp):
    for total in (41, 40, 41, 40):
        erp.change(f"UPDATE orders SET total = {total} WHERE id = 3")
        assert erp.months == AT_FIRST | {"2024-02": total}
    assert len(list((erp.folder / ".spendtide/staged").iterdir())) == 2
    unload(erp.folder, "erp.orders")
    ingest(erp.folder)
    assert erp.rows("SELECT load_id FROM meta.loads") == [(4,)]
    assert erp.months["2024-02"] == 41


@pytest.mark.parametrize(
    ("sources", "script", "left"),
    [
        (ORDERS, "DELETE FROM orders", 0),
        (ORDERS, "DELETE FROM orders WHERE id > 3", 70),
        (WITH_LINES, "DELETE FROM orders WHERE id > 1", 10),
        (WITH_LINES, "DELETE FROM lines", 0),
    ],
    ids=["empty", "most", "orders and lines", "lines"],
)
def test_losing_most_of_the_money_is_a_review(tmp_path, sources, script, left):
    erp = erp_with(tmp_path, sources)
    assert "shrunk" in erp.change(script).problem
    assert ingest(erp.folder).problem and erp.months == AT_FIRST
    [(review, stake, totals)] = erp.rows("SELECT review_id, amount, totals::DOUBLE[] FROM meta.reviews")
    assert (stake, totals) == (200 - left, [200, left])
    (erp.folder / "erp.db").unlink()
    assert answer(erp.folder, review, "keep").problem is None and erp.months == AT_FIRST
    assert answer(erp.folder, review, "remove").problem is None and sum(erp.months.values()) == left


def test_a_table_that_recovers_needs_no_answer(erp):
    assert erp.change("CREATE TABLE saved AS SELECT * FROM orders; DELETE FROM orders").problem
    assert erp.change("INSERT INTO orders SELECT * FROM saved WHERE id = 1").problem
    assert erp.change("INSERT INTO orders SELECT * FROM saved WHERE id > 2").problem is None
    assert erp.months == AT_FIRST | {"2024-01": 10}


def test_replay_and_status_need_no_database(erp):
    erp.change("DELETE FROM orders WHERE id = 3")
    expected = tables(erp.folder)
    for name in ("erp.db", "warehouse.duckdb", ".spendtide/build.duckdb"):
        (erp.folder / name).unlink()
    shutil.rmtree(erp.folder / ".spendtide/staged")
    run(erp.folder, admit=False, analyse=False)
    assert_same_tables(tables(erp.folder), expected)
    pending = pending_work(Project.open(erp.folder))
    assert (pending.faults, pending.rederives) == ([], False)


def test_a_lost_archive_is_restored_from_the_database(erp):
    shutil.rmtree(erp.folder / ".spendtide/archive")
    assert ingest(erp.folder).loads.is_empty()


def test_a_window_leaves_older_months_as_they_were(tmp_path):
    erp = erp_with(tmp_path, WINDOWED)
    erp.change(f"""
        DELETE FROM orders WHERE id = 1; UPDATE lines SET amount = 999 WHERE id = 3;
        INSERT INTO orders VALUES (6, '{TODAY}', 'D', NULL), (7, '{TODAY}', 'D', NULL);
        INSERT INTO lines VALUES (6, 'ink', 5.5), (6, 'pen', 2), (7, 'pen', 100);""")
    assert erp.months == AT_FIRST | {NOW: 107.5}
    assert ingest(erp.folder).loads.is_empty()
    erp.change(
        f"UPDATE orders SET day = '{TODAY}' WHERE id = 2; UPDATE orders SET day = '2024-03-09' WHERE id = 6"
    )
    assert erp.months == {"2024-01": 10, "2024-02": 40, "2024-03": 137.5, NOW: 120}
    assert "has no rows from" in erp.change(f"DELETE FROM orders WHERE day = '{TODAY}'").problem
    erp.configure(WITH_LINES)
    ingest(erp.folder)
    assert erp.months == {"2024-02": 999, "2024-03": 137.5}


def test_a_purge_takes_nothing_from_an_order_with_recent_rows(tmp_path):
    erp = erp_with(
        tmp_path, ORDERS.replace("columns =", 'window = { column = "day", months = 2 }\ncolumns =')
    )
    erp.change(f"DELETE FROM orders WHERE day < '2024-03'; INSERT INTO orders VALUES (1, '{TODAY}', 'A', -4)")
    assert erp.months == AT_FIRST | {NOW: -4}


BLANKET = "('7', '2024-01-05', 100), ('7', '2024-02-20', 1000), ('x', '2024-02-03', 10)"
CROSSINGS = {
    "purged, and called off again": (
        f"{BLANKET}, ('7', '{TODAY}', 1000)",
        f"DELETE FROM lines WHERE at < '2025-01-01'; INSERT INTO lines VALUES ('7', '{TODAY}', 1000)",
        3110,
    ),
    "purged but for an open order, and credited": (
        f"{BLANKET}, ('open', '2023-01-01', 1)",
        f"DELETE FROM lines WHERE id IN ('7', 'x'); INSERT INTO lines VALUES ('7', '{TODAY}', -40)",
        1071,
    ),
    "purged up to a day within the month": (
        f"{BLANKET}, ('y', '2024-02-22', 1)",
        f"DELETE FROM lines WHERE at < '2024-02-21'; INSERT INTO lines VALUES ('7', '{TODAY}', 1000)",
        2111,
    ),
    "purged, with no other order to tell by": (
        "('7', '2024-01-05', 100), ('7', '2024-02-05', 100)",
        f"DELETE FROM lines WHERE id = '7'; INSERT INTO lines VALUES ('7', '{TODAY}', 100)",
        300,
    ),
    "moved while a neighbour is deleted": (
        "('7', '2024-02-20', 1000), ('x', '2024-02-20', 10), ('y', '2024-02-20', 1)",
        f"DELETE FROM lines WHERE id = 'x'; UPDATE lines SET at = '{TODAY}' WHERE id = '7'",
        1011,
    ),
    "a line moves in": (
        "('7', '2024-01-05', 110), ('7', '2024-02-20', 1000)",
        f"UPDATE lines SET at = '{TODAY}' WHERE amount = 1000",
        1110,
    ),
    "a line moves out": (
        f"('7', '{TODAY}', 100), ('7', '{TODAY}', 1000)",
        "UPDATE lines SET at = '2024-02-20' WHERE amount = 1000",
        1100,
    ),
    "all moves in, and loses a line": (
        f"{BLANKET}, ('old', '2023-01-01', 1)",
        f"DELETE FROM lines WHERE amount = 100; UPDATE lines SET at = '{TODAY}' WHERE id = '7'",
        1011,
    ),
    "amended while older orders are purged": (
        f"{BLANKET}, ('old', '2023-01-01', 1)",
        f"DELETE FROM lines WHERE id = 'old'; UPDATE lines SET at = '{TODAY}', amount = 2 WHERE amount = 1000",
        113,
    ),
}
DATED_LINES = """
[sources.erp.lines]
database = "sqlite:///erp.db"
query = "SELECT * FROM lines"
window = { column = "at", months = 1 }
columns = { order_id = "id", order_date = "at", amount = "amount" }
"""


@pytest.mark.parametrize(("rows", "change", "total"), CROSSINGS.values(), ids=CROSSINGS)
def test_a_window_tells_rows_that_were_purged_from_those_that_crossed_its_edge(tmp_path, rows, change, total):
    erp = Erp(tmp_path, DATED_LINES)
    erp.change(
        f"CREATE TABLE lines (id, at, amount); INSERT INTO lines VALUES ('z', '{TODAY}', 5000), {rows}"
    )
    assert not erp.change(change).problem
    assert sum(erp.months.values()) == 5000 + total


@pytest.mark.parametrize("ids", [("7.0", "8.0"), ("7.0", "8.125"), ("7.0", "'x'"), ("x'07ff'", "x'08ff'")])
def test_a_window_follows_ids_of_every_type(tmp_path, ids):
    erp, (one, other) = Erp(tmp_path, DATED_LINES), ids
    erp.change(f"""
        CREATE TABLE lines (id, at, amount);
        INSERT INTO lines VALUES (1, '2024-01-02', 1), (2, '2024-01-09', 1), (3, '{TODAY}', 5000),
            ({one}, '2024-01-05', 10), ({one}, '{TODAY}', 20), ({other}, '2024-01-06', 100);""")
    assert ingest(erp.folder).loads.is_empty()
    erp.change(f"UPDATE lines SET at = '{TODAY}' WHERE amount = 100")
    assert erp.months == {"2024-01": 12, NOW: 5120}
    erp.change("UPDATE lines SET at = '2024-01-05' WHERE amount = 20")
    assert erp.months == {"2024-01": 32, NOW: 5100}


@pytest.mark.parametrize(("supplier", "amount", "january"), [("B", 7, 11), ("A", 7, 1), ("A Ltd", 10, 1)])
def test_the_oldest_order_was_purged_if_its_number_has_another_supplier_and_amount(
    tmp_path, supplier, amount, january
):
    erp = Erp(tmp_path, DATED_LINES.replace("{ order_id", '{ supplier_name = "who", order_id'))
    erp.change("CREATE TABLE lines (id, at, who, amount)")
    erp.change("INSERT INTO lines VALUES (1, '2024-01-02', 'A', 10), (2, '2024-01-09', 'A', 1)")
    erp.change(
        f"DELETE FROM lines WHERE id = 1; INSERT INTO lines VALUES (1, '{TODAY}', '{supplier}', {amount})"
    )
    assert erp.months == {"2024-01": january, NOW: amount}


def test_a_row_stays_whose_window_column_holds_a_zero_date(tmp_path):
    erp = Erp(tmp_path, DATED_LINES.replace('column = "at"', 'column = "posted"'))
    erp.change(f"""
        CREATE TABLE lines (id, at, posted, amount);
        INSERT INTO lines VALUES (1, '2024-01-09', '0000-00-00', 700), (2, '{TODAY}', '{TODAY}', 5000)""")
    erp.change(f"INSERT INTO lines VALUES (3, '{TODAY}', '{TODAY}', 7)")
    assert erp.months == {"2024-01": 700, NOW: 5007}


def test_an_order_that_moves_into_the_window_leaves_its_deleted_lines_behind(tmp_path):
    erp = erp_with(tmp_path, WINDOWED)
    erp.change(f"UPDATE orders SET day = '{TODAY}' WHERE id = 3; DELETE FROM lines WHERE id = 3")
    assert erp.months == {"2024-01": 30, "2024-03": 130}


def test_a_window_sees_new_rows_without_a_proper_date(tmp_path):
    erp = Erp(tmp_path, DATED_LINES)
    erp.change(f"CREATE TABLE lines (id, at, amount); INSERT INTO lines VALUES (1, '{TODAY}', 5000)")
    erp.change("INSERT INTO lines VALUES (2, '', 7)")
    assert erp.rows("SELECT order_id FROM meta.rejected_rows") == [("2",)]
    with pytest.raises(ExportError, match="holds '12/15/2023'"):
        erp.change("INSERT INTO lines VALUES (3, '12/15/2023', 8)")


@pytest.mark.parametrize("day", ["2024-01-05", TODAY], ids=["before the window", "in it"])
def test_a_text_among_numbers_makes_no_thousand_of_three_decimals(tmp_path, day):
    erp = Erp(tmp_path, f'[sources.erp]\ndecimal = ","\n{DATED_LINES}')
    rows = ", ".join(f"({n}, '{day}', {n})" for n in (1.125, *range(2, 12)))
    erp.change(f"CREATE TABLE lines (id, at, amount); INSERT INTO lines VALUES {rows}")
    erp.change(f"INSERT INTO lines VALUES (20, '{TODAY}', 'n/a')")
    assert sum(erp.months.values()) == 66.125


def test_a_new_time_zone_moves_old_orders_whose_window_goes_by_another_column(tmp_path):
    source = DATED_LINES.replace('column = "at"', 'column = "day"')
    erp = Erp(tmp_path, source)
    erp.change(
        "CREATE TABLE lines AS SELECT 1 AS id, '2024-01-31' AS day, '2024-01-31T23:30:00Z' AS at, 5 AS amount"
    )
    erp.configure(source, 'timezone = "Europe/Copenhagen"')
    ingest(erp.folder)
    assert erp.months == {"2024-02": 5}


def test_a_blanket_order_keeps_its_purged_rows_and_a_new_time_zone_doubles_none(tmp_path):
    erp, eve = Erp(tmp_path, DATED_LINES), TODAY.replace(day=1) - timedelta(days=1)
    erp.change(f"""
        CREATE TABLE lines (id, at, amount);
        INSERT INTO lines VALUES ('rent', '2024-01-05', 5), ('rent', '2024-02-05', 5), ('a', '2024-01-02', 1),
            ('c', '2024-02-09', 0), ('b', '{eve} 23:30:00 +00', 100);""")
    erp.change(f"DELETE FROM lines WHERE id <> 'b'; INSERT INTO lines VALUES ('rent', '{TODAY}', 5)")
    assert erp.months == {"2024-01": 6, "2024-02": 5, str(Month.of(eve)): 100, NOW: 5}
    erp.change(
        "INSERT INTO lines VALUES ('rent', '2024-01-05', 5), ('rent', '2024-02-05', 5), ('a', '2024-01-02', 1)"
    )
    erp.configure(DATED_LINES, 'timezone = "Europe/Copenhagen"')
    ingest(erp.folder)
    assert erp.months == {"2024-01": 6, "2024-02": 5, NOW: 105}
    erp.change(f"UPDATE lines SET at = '{TODAY}' WHERE id = 'rent'")
    assert erp.months == {"2024-01": 1, NOW: 115}


def test_a_blank_makes_no_text_of_numbers_and_a_time_in_text_has_its_zone(tmp_path):
    columns = '{ order_date = "at", quantity = "units", unit_price = "price", amount = "amount" }'
    source = f'[sources.erp.lines]\ndatabase = "sqlite:///erp.db"\nquery = "SELECT * FROM lines"\ncolumns = {columns}'
    erp = Erp(tmp_path, source, 'timezone = "Europe/Copenhagen"')
    erp.change("""
        CREATE TABLE lines (at, units, price, amount);
        INSERT INTO lines VALUES ('2024-01-31T23:30:00Z', 1.125, 80, ''), ('2024-01-15T10:00:00Z', '', '', 40);""")
    assert erp.months == {"2024-01": 40, "2024-02": 90}


def test_a_query_may_gain_a_column_and_a_source_be_renamed(erp):
    sources = ORDERS.replace("*", "*, 'Ann' AS who").replace("{ ", '{ buyer_name = "who", ')
    for text in (sources, sources.replace("sources.erp", "sources.sap")):
        erp.configure(text)
        ingest(erp.folder)
        assert erp.months == AT_FIRST
    assert erp.rows("SELECT load_id, source FROM meta.loads") == [(2, "sap")]


def test_an_extract_takes_over_from_files(tmp_path):
    files = '[sources.erp.orders]\nfiles = "inbox/*"\n' + ORDERS.splitlines()[-1]
    erp = Erp(tmp_path, files)
    erp.deliver("old.csv", "id,day,supplier,total", "0,2023-12-05,A,7", "1,2024-01-01,A,9")
    erp.configure(ORDERS)
    erp.change("CREATE TABLE orders AS SELECT 1 id, '2024-01-01' day, 'A' supplier, 10 total")
    assert erp.months == {"2023-12": 7, "2024-01": 10}


def test_a_master_table_names_suppliers_and_outlasts_being_emptied(erp):
    master = """
        [sources.erp.suppliers]
        database = "sqlite:///erp.db"
        query = "SELECT * FROM vendors"
        columns = { supplier_id = "code", supplier_name = "name" }"""
    erp.configure(ORDERS.replace("supplier_name", "supplier_id") + master)
    for script in ("CREATE TABLE vendors AS SELECT 'A' code, 'Acme' name", "DELETE FROM vendors"):
        assert erp.change(script).problem is None
        assert erp.value("SELECT count(*) FROM core.suppliers WHERE name = 'Acme'") == 1
    assert erp.rows("SELECT kind FROM meta.reviews") == [("shrunk",)]


@pytest.mark.parametrize(
    ("old", "new", "error", "words"),
    [
        ("FROM orders", "FROM odrers", ExportError, "no such table: odrers"),
        ("SELECT *", "SELECT *, id", ExportError, "its own name"),
        ("SELECT * FROM", "DELETE FROM", SettingsError, "one SELECT"),
        ("SELECT * FROM", "WITH t AS (SELECT 1) DELETE FROM", ExportError, "readonly"),
        ("erp.db", "other.db", SettingsError, "does not exist"),
        ("erp.db", "${UNSET_NAME}", SettingsError, "variable UNSET_NAME"),
        ("sqlite:///erp.db", "postgresql:///erp", SettingsError, "--extra postgres"),
        ("sqlite:///erp.db", "nosuch:///erp", SettingsError, "driver for nosuch"),
        ("columns", 'window = { column = "id", months = 1 }\ncolumns', ExportError, "Make it a date"),
        ("columns", 'files = "*.csv"\ncolumns', SettingsError, "either `files`"),
    ],
)
def test_mistakes_are_named(erp, monkeypatch, old, new, error, words):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    erp.configure(ORDERS.replace(old, new))
    with pytest.raises(error, match=words):
        ingest(erp.folder)


@pytest.mark.parametrize(
    "url",
    ["x://u:hunter2@h/d", "x://u:${A}hunter2@h/d", "x://h/d?password=hunter2", "x://?odbc=PWD%3Dhunter2"],
)
def test_a_password_in_the_settings_is_refused_and_not_repeated(tmp_path, url):
    Shop(tmp_path, ORDERS.replace("sqlite:///erp.db", url))
    with pytest.raises(SettingsError, match="holds a password") as raised:
        Project.open(tmp_path)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


def test_values_from_the_environment_are_escaped(tmp_path, monkeypatch):
    for name, value in {"ODD": "a@b:/%41 ?&+", "HOST": "db:5433", "WHOLE": "x://u:p%40@h/d"}.items():
        monkeypatch.setenv(name, value)
    url = database_url("x://${ODD}:${ODD}@${HOST}/${ODD}?key=${ODD}", tmp_path, "erp")
    assert {url.username, url.password, url.database, url.query["key"]} == {"a@b:/%41 ?&+"}
    assert (url.host, url.port) == ("db", 5433)
    assert database_url("${WHOLE}", tmp_path, "erp").password == "p@"
