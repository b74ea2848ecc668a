import os
import subprocess

import pytest
from support.projects import query

pytestmark = pytest.mark.system

READ_EVERYTHING = """
import duckdb, sys
warehouse = duckdb.connect(sys.argv[1], read_only=True)
for (name,) in warehouse.sql("SELECT table_schema || '.' || table_name FROM information_schema.tables").fetchall():
    warehouse.sql(f"FROM {name}").fetchall()
print(duckdb.__version__, *warehouse.sql("SELECT count(*), sum(spend) FROM latest.buyer_monthly").fetchone())
print(warehouse.sql("SELECT comment FROM duckdb_tables() WHERE table_name = 'orders'").fetchone()[0])
"""


@pytest.mark.parametrize("version", ["1.1.3", "1.4.1"])
def test_a_duckdb_1_client_reads_every_table_and_view(small_market, tmp_path, version):
    python = [
        os.environ.get("UV", "uv"),
        "run",
        "--isolated",
        "--no-project",
        f"--with=duckdb=={version}",
        "python",
    ]
    warehouse = small_market.folder / "warehouse.duckdb"
    said = subprocess.check_output([*python, "-c", READ_EVERYTHING, warehouse], cwd=tmp_path, text=True)
    rows, spend = query(small_market.folder, "SELECT count(*), sum(spend) FROM latest.buyer_monthly").row(0)
    assert said.startswith(f"{version} {rows} {spend}\nOne order")
