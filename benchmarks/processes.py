"""Whole processes to time, ours and the last release's, and simulated projects to time them on."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from harness import ROOT, UV
from spendtide.simulator import simulate

SPENDTIDE = Path(sys.executable).with_name("spendtide")
RELEASE, RELEASE_COMMIT = "0.1.0", "c746efc93e75c4b1cf0599e5454c01d09e34f504"
THESIS_ORDERS, THESIS_MONTHS = 215_000, 15
SEED = 2


class Process(NamedTuple):
    seconds: float
    gigabytes: float
    said: str = ""

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.1f} GB"


def measured(*command):
    os.sync()
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        said = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return Process(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9, said)


def ingest(folder, program=SPENDTIDE):
    return measured(program, "ingest", "--project", folder)


def run(folder, program=SPENDTIDE):
    return measured(program, "run", "--no-prefect", "--project", folder)


@cache
def released():
    """The last release's command, installed with its own locked libraries."""
    folder = ROOT / ".tools" / RELEASE
    folder.mkdir(parents=True, exist_ok=True)
    files = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE_COMMIT])
    subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
    subprocess.run([UV, "sync", "--quiet", "--locked", "--no-dev", "--project", folder], check=True)
    compile_source(folder / ".venv" / "bin" / "python", folder)
    return folder / ".venv" / "bin" / "spendtide"


def compile_source(python=sys.executable, folder=ROOT):
    """As installing a wheel does. Where Python may not write bytecode, each start would compile it again."""
    subprocess.run([python, "-m", "compileall", "-q", "-x", r"^\./\.", "."], cwd=folder, check=True)


@contextmanager
def project(scale, months=THESIS_MONTHS):
    """The folder and its last month. `scale` multiplies the thesis's orders a month."""
    with TemporaryDirectory() as folder:
        orders = scale * THESIS_ORDERS * months // THESIS_MONTHS
        yield Path(folder), simulate(Path(folder), orders=orders, months=months, seed=SEED).last_month


@contextmanager
def copy_of(folder):
    with TemporaryDirectory() as scratch:
        yield shutil.copytree(folder, Path(scratch) / "project")


def typical(work, folder, times=3):
    """The median of several runs, each on a new copy of `folder`."""
    runs = []
    for _ in range(times):
        with copy_of(folder) as copy:
            runs.append(work(copy))
    return sorted(runs)[times // 2]


@contextmanager
def without_files_of(month, folder):
    files = {file: file.rename(folder / file.name) for file in list(folder.glob(f"inbox/*{month}*"))}
    yield
    for file, hidden in files.items():
        hidden.rename(file)
