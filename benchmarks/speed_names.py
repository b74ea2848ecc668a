"""Times `spendtide ingest` on many distinct supplier names, and on later months. Writes to docs/performance.md."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from harness import DATA, hardware, table, write_section

KNOWN, MONTHLY, FEW = (10_000, 100_000), 1_000, 100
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
    process = subprocess.Popen([sys.executable, __file__, folder], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return (
        float((folder / "seconds").read_text()),
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss * 1024 / 1e9,
    )


def ingest_with_stopwatch(folder):
    """`spendtide ingest`, which leaves the time that it took to resolve names and propose pairs in a file."""
    from spendtide.cli.main import main as spendtide
    from spendtide.warehouse.loading import derive, ingest

    seconds = []

    def timed(function):
        def call(*arguments):
            start, result = time.process_time(), function(*arguments)
            seconds.append(time.process_time() - start)
            Path(folder, "seconds").write_text(str(sum(seconds)))
            return result

        return call

    derive.resolve, ingest.proposals = timed(derive.resolve), timed(ingest.proposals)
    sys.argv[1:] = ["ingest", "--project", folder]
    spendtide()


def timed_months(months):
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "inbox").mkdir()
        (folder / "spendtide.toml").write_text(SETTINGS)
        return [timed_month(folder, month, names) for month, names in enumerate(months, 1)]


def main():
    names, rows = made_up_names(max(KNOWN) + MONTHLY), []
    for count in KNOWN:
        months = {
            f"{count:,} names": names[:count],
            f"Then {MONTHLY:,} new": names[-MONTHLY:],
            f"Then {MONTHLY:,} known": names[:MONTHLY],
        }
        controls = timed_months(names[:FEW] * (len(own) // FEW) for own in months.values())
        rows += [
            (label, f"{resolving:.1f} s", f"{whole:.1f} s", f"{control[1]:.1f} s", f"{memory:.1f} GB")
            for label, (resolving, whole, memory), control in zip(
                months, timed_months(months.values()), controls, strict=True
            )
        ]
    method = (
        f"`python benchmarks/speed_names.py` on {hardware()}. CPU time of one `spendtide ingest` each, with an\n"
        f"order for each name, made of real names' words. The control has as many orders and {FEW} names."
    )
    header = ("Month", "Resolving names", "Whole process", "Control", "Memory")
    write_section("performance.md", "Supplier names", f"{method}\n\n{table(header, rows)}")


if __name__ == "__main__":
    ingest_with_stopwatch(sys.argv[1]) if sys.argv[1:] else main()
