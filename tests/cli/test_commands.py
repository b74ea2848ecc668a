import json
import subprocess
import sys

import pytest
from spendtide.cli.main import app
from spendtide.schemas.errors import SpendtideError
from support.commands import spendtide
from support.projects import query, run
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

pytestmark = pytest.mark.system


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    shop.drop("jan.csv", STATEMENT_HEADER, "2024-01-02,10.50,[bold]=Acme", "2024-01-30,20,=1+1")
    return shop


@pytest.fixture
def call(shop, capsys):
    def call(*arguments):
        app([*arguments, "--project", str(shop.folder)], result_action="return_value")
        return capsys.readouterr().out

    return call


def test_sql_gives_tables_json_and_csv_that_no_spreadsheet_runs(call):
    call("ingest")
    orders = "SELECT source_supplier AS name, total FROM core.orders ORDER BY total"
    assert "[bold]=Acme" in call("sql", orders)
    assert json.loads(call("sql", orders, "--format", "json"))[1] == {"name": "=1+1", "total": 20}
    assert call("sql", orders, "--format", "csv") == "name,total\n[bold]=Acme,10.500000\n'=1+1,20.000000\n"


def test_json_is_valid_and_loses_no_column(call):
    call("ingest")
    assert (
        call("sql", "SELECT 1 / 0 AS a, [0 / 0] AS b", "--format", "json") == '[{"a": null, "b": [null]}]\n'
    )
    with pytest.raises(SpendtideError, match="Two columns are named a"):
        call("sql", "SELECT 1 AS a, 2 AS a", "--format", "json")


def test_status_follows_a_project_through_its_life(call, shop):
    assert "1 new file: inbox/jan.csv" in call("status")
    call("ingest")
    assert "Not analysed yet" in call("status")
    call("run", "--no-prefect")
    assert "stale" not in call("status")
    shop.configure(STATEMENTS + "[rules]\nmin_confidence = 0.9")
    assert "association_rules" in call("status")


def test_a_dry_run_says_what_would_happen_and_does_none_of_it(call, shop):
    call("run", "--no-prefect")
    shop.drop("feb.csv", STATEMENT_HEADER, "2024-02-28,5,Acme")
    said = call("run", "--dry-run")
    assert "1 loaded" in said and "2024-02" in said
    assert query(shop.folder, "FROM core.orders").height == 2
    assert "1 loaded" in call("ingest")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sql", "FROM core.nothing"], "nothing"),
        (["run", "--month", "March"], "YYYY-MM"),
        (["run", "--month", "2024-05", "--no-prefect"], "2024-05 has no orders"),
        (["backfill", "--from", "2024-03", "--to", "2024-01"], "backwards"),
        (["status", "--project", "elsewhere"], "no spendtide.toml"),
        (["demo", "."], "in use"),
    ],
)
def test_what_the_user_can_mend_is_one_message_and_status_1(call, shop, arguments, message):
    call("ingest")
    result = spendtide(*arguments, cwd=shop.folder)
    assert result.returncode == 1 and message in result.stderr and "Traceback" not in result.stderr


def test_review_lists_the_question_with_its_totals_and_takes_the_answer(shop, call):
    call("ingest")
    shop.drop("other.csv", STATEMENT_HEADER, "2024-01-02,10.50,[bold]=Acme", "2024-01-31,3,B")
    refused = spendtide("ingest", "--project", shop.folder)
    assert refused.returncode == 1 and "spendtide review 2-repeated-1 CHOICE" in refused.stderr
    listed = call("review")
    assert "add: They are separate: count both. Total spend would be DKK 44.00." in listed
    assert "other.csv row 2: 2024-01-02, [bold]=Acme, 10.50" in listed
    assert "spend of DKK 30.50 is now 44.00" in call("review", "2-repeated-1", "add")
    assert call("review") == "No open reviews.\n"


@pytest.mark.parametrize("fault", ["source", "inbox", "step"])
def test_status_and_unload_work_while_something_else_is_broken(shop, call, fault):
    (shop.folder / "steps").mkdir()
    shop.write("steps/count.sql", "SELECT count(*) AS orders FROM core.orders")
    shop.drop("feb.csv", STATEMENT_HEADER, "2024-02-28,5,B")
    run(shop.folder)
    if fault == "source":
        shop.configure(STATEMENTS.replace("cards", "new").replace("inbox/*", "new/*"))
    elif fault == "inbox":
        (shop.folder / "inbox" / "bad.csv").write_bytes(b"\0\1\2")
    else:
        shop.write("steps/count.sql", "SELEKT")
    status = call("status")
    assert "cards" in status and ("bad.csv" if fault == "inbox" else "would stop") in status
    assert "feb.csv is out." in call("unload", "feb.csv")
    if fault == "source":
        call("unload", "jan.csv")
    assert shop.value("SELECT count(*) FROM core.orders") == (0 if fault == "source" else 2)
    assert fault == "source" or shop.rows("FROM results.count WHERE orders = 2")


def test_a_run_starts_prefects_server_before_its_slow_imports(shop):
    code = """
import sys
from spendtide.cli.main import main
from spendtide.flows import launch
launch.any_server = lambda project: sys.exit(str({"duckdb", "prefect", "scipy"} & set(sys.modules)))
main()"""
    told = subprocess.run(
        [sys.executable, "-c", code, "run"], cwd=shop.folder, capture_output=True, text=True
    )
    assert told.stderr == "set()\n"
