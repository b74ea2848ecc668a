"""What it costs to record a run in Prefect, with a server started for that run alone."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import hardware, table, write_section
from processes import SPENDTIDE, compile_source, measured, run, typical, without_files_of
from spendtide.simulator import simulate

ORDERS, MONTHS = 4_000, 4


def through_prefect(folder):
    return measured(SPENDTIDE, "run", "--project", folder)


def compared(name, folder):
    without, through = (typical(work, folder).seconds for work in (run, through_prefect))
    return [name, *(f"{seconds:.1f} s" for seconds in (without, through, through - without))]


def main():
    compile_source()
    with TemporaryDirectory() as scratch:
        # Named as its copies are, or each would draw its report again under the new name.
        folder = Path(scratch) / "project"
        truth = simulate(folder, orders=ORDERS, months=MONTHS)
        rows = [compared("A project's first run", folder)]
        with without_files_of(truth.last_month, folder):
            through_prefect(folder)
        rows.append(compared("One new month", folder))
        through_prefect(folder)
        rows.append(compared("Nothing to do", folder))
        shutil.rmtree(folder / ".spendtide" / "prefect")
        rows.append(compared("Nothing to do, and Prefect's first start", folder))
    body = f"""
`python benchmarks/speed_prefect.py` on {hardware()}. Whole processes on {ORDERS:,} simulated
orders over {MONTHS} months, without `serve`: wall time, the median of three.

{table(["Work", "`run --no-prefect`", "`run`", "Difference"], rows)}"""
    write_section("performance.md", "Prefect", body)


if __name__ == "__main__":
    main()
