"""Files that cannot be read, given to the installed command."""

import gzip
import io
import os
import random
import subprocess
import sys
import zipfile

import polars as pl
import pytest
from support.commands import command, environment, spendtide
from support.sheets import parquet, xlsx
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

pytestmark = pytest.mark.system

MEMORY_CAP = 2 * 10**9
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
HEADER = f"{STATEMENT_HEADER}\n".encode()
ROW = b"2024-01-15,10.50,Acme\n"
CSV = HEADER + ROW * 50
TEN_MB = ROW * (10**7 // len(ROW) + 1)
WORKBOOK = xlsx([STATEMENT_HEADER.split(",")])


def oversized_workbook():
    content = io.BytesIO(WORKBOOK)
    with (
        zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet2.xml", "w") as part,
    ):
        for _ in range(101):
            part.write(bytes(10**7))
    return content.getvalue()


BAD_FILES = {
    "cut.csv": (lambda: CSV[:-9], "cut off"),
    "cut.csv.gz": (lambda: gzip.compress(CSV)[:-12], "cut off"),
    "cut.xlsx": (lambda: WORKBOOK[:-500], "cut off"),
    "cut.parquet": (lambda: parquet(pl.read_csv(CSV))[:-50], "cut off"),
    "empty.csv": (bytes, "empty"),
    "binary.csv": (lambda: random.Random(0).randbytes(10**6), "binary"),
    "huge.csv.gz": (lambda: gzip.compress(HEADER) + gzip.compress(TEN_MB) * 101, "limit is 1 GB"),
    "huge.xlsx": (oversized_workbook, "limit is 1 GB"),
    "wide.csv": (lambda: b"a," * 100_000 + b"\n", "limit is 2,000"),
    "cell.csv": (lambda: CSV + b"2024-01-15,1," + b"x" * 50_000_000 + b"\n", "100,000 characters"),
}


def ingest_measured(folder):
    """The command's status, all that it printed, and its peak resident memory in bytes."""
    with subprocess.Popen(
        command("ingest"), cwd=folder, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as child:
        output = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    return os.waitstatus_to_exitcode(status), output, usage.ru_maxrss * RSS_UNIT


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_message_within_the_memory_cap(tmp_path, name):
    content, cause = BAD_FILES[name]
    Shop(tmp_path, STATEMENTS)
    (tmp_path / "inbox" / name).write_bytes(content())
    status, output, peak = ingest_measured(tmp_path)
    [message] = [line for line in output.splitlines() if line.startswith("Error:")]
    assert name in message
    assert cause in message
    assert "Traceback" not in output
    assert status == 1
    assert peak < MEMORY_CAP


def test_names_holding_quotes_or_sql_stay_text(tmp_path):
    names = ["O'Neill", 'The "Best" Ltd', "x'); DROP TABLE core.orders; --", "{name} $1 ? %s"]
    shop = Shop(tmp_path, STATEMENTS)
    quoted = (name.replace('"', '""') for name in names)
    shop.drop("it's; --.csv", STATEMENT_HEADER, *(f'2024-01-15,1,"{name}"' for name in quoted))
    assert spendtide("ingest", cwd=tmp_path).returncode == 0
    assert sorted(name for (name,) in shop.rows("SELECT name FROM core.suppliers")) == sorted(names)
    assert shop.value("SELECT sum(total) FROM core.orders") == len(names)
