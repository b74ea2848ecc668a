"""What the next run would do, found without changing the project."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from filelock import FileLock

from ..mining.catalogue import STEPS
from ..schemas.month import Month
from ..schemas.project import Project
from ..warehouse.ledger import Ledger
from ..warehouse.loading.archive import Archive
from ..warehouse.loading.decisions import read_decisions
from ..warehouse.loading.inbox import follow_settings, new_arrivals
from ..warehouse.loading.ingest import core_fingerprint
from ..warehouse.loading.staging import stage_of
from ..warehouse.published import open_published
from .own_steps import with_own_steps
from .plan import month_states


@dataclass(frozen=True)
class Outlook:
    new_files: list[str]
    rereads: bool
    """Whether sources, aliases or rates changed since `core` was derived."""
    months: pl.DataFrame
    """meta.months, with staleness judged by the present settings."""


def outlook(project: Project) -> Outlook:
    archive = Archive(project)
    follow_settings(project, archive)
    new_files = [arrival.path for arrival in new_arrivals(project, archive)]
    if not project.warehouse.exists():
        return Outlook(new_files, rereads=False, months=pl.DataFrame())
    with open_published(project) as warehouse:
        ledger = Ledger(warehouse.sql("FROM meta.ledger"))
        months = warehouse.sql("FROM meta.months ORDER BY month")
    open_months = [
        Month.of(day) for day in months.filter(pl.col("state").is_in(["analysed", "stale"]))["month"]
    ]
    states = month_states(ledger, with_own_steps(STEPS, project), open_months, project.settings)
    rows = [(day, *states.get(Month.of(day), row[:2]), *row[2:]) for day, *row in months.iter_rows()]
    stages = [stage_of(project, delivery) for delivery in archive.active]
    rereads = ledger.get("inputs", "core") != core_fingerprint(project, stages, read_decisions(project))
    return Outlook(new_files, rereads, pl.DataFrame(rows, schema=months.schema, orient="row"))


@contextmanager
def rehearsal(project: Project) -> Iterator[Project]:
    """The project with a throwaway copy of its state, for a dry run."""
    with TemporaryDirectory(prefix="dry-run-", dir=project.private) as folder:
        copy = replace(project, home=Path(folder))
        with FileLock(project.writer_lock):
            # Files in these folders are only ever replaced, so links to them are safe.
            for name in ("archive", "staged"):
                if (project.private / name).exists():
                    shutil.copytree(project.private / name, copy.private / name, copy_function=os.link)
            for file in (*project.private.glob("build.*"), *project.private.glob("*.json")):
                shutil.copyfile(file, copy.private / file.name)
        yield copy
