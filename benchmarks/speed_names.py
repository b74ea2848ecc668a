"""Times `spendtide ingest` on 100,000 distinct supplier names, and on later months. Writes to docs/performance.md."""

import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from harness import DATA, hardware, table, write_section

NAMES, MONTHLY = 100_000, 1_000
SETTINGS = """currency = "AUD"
[sources.cards.orders]
files = "inbox/*"
columns = { order_date = "date", total = "total", supplier_name = "supplier" }
"""
STYLES = ("{}", "{} Pty Ltd", "{} #{}", "{} STORE {}", "SQ *{}", "www.{}.com", "{:.18}")


def made_up_names(count):
    """Real names' words, recombined, and each written in up to four ways."""
    chance, names = random.Random(0), {}
    real = [name.split() for name in pl.read_csv(DATA / "names" / "austender.csv.gz")["name"]]
    first, later = [words[0] for words in real], [word for words in real for word in words[1:2]]
    while len(names) < count:
        firm = " ".join([chance.choice(first), *chance.sample(later, chance.randint(1, 2))])
        for style in chance.sample(STYLES, chance.randint(1, 4)):
            names[style.format(firm, chance.randint(100, 9999))] = None
    return chance.sample(list(names), count)


def timed_month(folder, month, names):
    rows = pl.DataFrame({"supplier": names}).with_row_index("total", offset=1)
    rows.with_columns(date=pl.date(2024, month, pl.col("total") % 28 + 1)).write_csv(
        folder / f"inbox/{month}.csv"
    )
    command = [Path(sys.executable).with_name("spendtide"), "ingest", "--project", folder]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.1f} s", f"{usage.ru_maxrss / 2**20:.1f} GB"


def main():
    names = made_up_names(NAMES + MONTHLY)
    months = {
        f"{NAMES:,} names": names[:NAMES],
        f"Then a month of {MONTHLY:,} new names": names[NAMES:],
        f"Then a month of {MONTHLY:,} known names": names[:MONTHLY],
    }
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "inbox").mkdir()
        (folder / "spendtide.toml").write_text(SETTINGS)
        rows = [
            (label, *timed_month(folder, month, own)) for month, (label, own) in enumerate(months.items(), 1)
        ]
    method = (
        f"`python benchmarks/speed_names.py` on {hardware()}. Each is a whole `spendtide ingest`, run once.\n"
        "The names are made of real names' words, in the styles of card statements."
    )
    write_section(
        "performance.md", "Supplier names", f"{method}\n\n{table(('Load', 'CPU time', 'Memory'), rows)}"
    )


if __name__ == "__main__":
    main()
