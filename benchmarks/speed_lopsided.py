"""Ingest of inputs on which a join of every pair would blow up, each at two sizes."""

from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from harness import hardware, table, write_section
from processes import ingest

HEADER = "id,date,total,co,by"
COLUMNS = (
    '{ order_id = "id", order_date = "date", total = "total", company_name = "co", supplier_name = "by" }'
)
ORDERS = 4_000


def write(file, header, rows):
    file.write_text("\n".join([header, *rows, ""]))


def day(number):
    return date(2024, 1, 1) + timedelta(number)


def equal_charges(folder, count):
    """In one month. Each invoice could be that of nearly any order."""
    settings = ""
    for channel in ("marketplace", "outside"):
        write(
            folder / f"inbox/{channel}.csv",
            HEADER,
            (f"{channel}-{n},{day(n % 31)},100,Co,Acme" for n in range(count)),
        )
        settings += f"""
            [sources.{channel}]
            channel = "{channel}"
            orders = {{ files = "inbox/{channel}*", columns = {COLUMNS} }}"""
    return settings, count


def year_to_date(folder, files):
    """Headers and lines apart. One order in a hundred is credited under its own id."""
    for file in range(1, files + 1):
        numbers = range(ORDERS * file // files)
        orders = [(n, day(n * 200 // ORDERS), 10 + n) for n in numbers]
        credits = [(n - 50, when, -5) for n, when, _ in orders if n % 100 == 99]
        headers = (f"{n},{when},{total},Co,Supplier {n % 50}" for n, when, total in orders + credits)
        write(folder / f"inbox/orders {file}.csv", HEADER, headers)
        write(folder / f"inbox/lines {file}.csv", "id,item,amount", (f"{n},pen,{10 + n}" for n in numbers))
    settings = f"""
        [sources.shop]
        orders = {{ files = "inbox/orders*", columns = {COLUMNS} }}
        lines.files = "inbox/lines*"
        lines.columns = {{ order_id = "id", description = "item", amount = "amount" }}"""
    return settings, ORDERS + ORDERS // 100


def timed(case, size):
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "inbox").mkdir()
        settings, purchases = case(folder, size)
        (folder / "spendtide.toml").write_text(f'currency = "EUR"\n{settings}')
        run = ingest(folder)
        with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as warehouse:
            assert warehouse.sql("FROM core.orders WHERE is_spend").shape[0] == purchases
    return run


CASES = {
    "1,000 and 10,000 equal charges in both channels, with one company and supplier": (equal_charges, 1_000),
    f"20 and 200 year-to-date exports, with {ORDERS:,} orders in all": (year_to_date, 20),
}

if __name__ == "__main__":
    rows = []
    for label, (case, size) in CASES.items():
        small, large = timed(case, size), timed(case, 10 * size)
        rows.append([label, small, large, f"{large.seconds / small.seconds:.1f}×"])
    method = f"`python benchmarks/speed_lopsided.py` on {hardware()}. Each is a whole `spendtide ingest`, in wall time."
    body = table(("Input", "Small", "Ten times the rows", "Ratio"), rows)
    write_section("performance.md", "Lopsided inputs", f"{method}\n\n{body}")
