"""What the next run would do, found without changing the project."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from filelock import FileLock

from ..mining.catalogue import steps_of
from ..schemas.errors import SpendtideError
from ..schemas.month import Month
from ..schemas.project import Project
from ..schemas.tables import core, meta
from ..warehouse.database import surviving
from ..warehouse.journal.archive import sha256
from ..warehouse.journal.entries import Configuration
from ..warehouse.journal.journal import Journal
from ..warehouse.journal.recovery import open_journal
from ..warehouse.ledger import Ledger
from ..warehouse.loading import inbox
from ..warehouse.loading.ingest import core_fingerprint
from ..warehouse.loading.moves import follow_settings
from ..warehouse.loading.staging import stage_of
from ..warehouse.loading.user_tables import read_user_tables
from ..warehouse.months import month_rules
from ..warehouse.published import open_published
from .own_steps import analyses_of
from .plan import month_states


@dataclass
class PendingWork:
    new_files: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """What would stop the next run."""
    rederives: bool = False
    """Whether anything that `core` depends on has changed, new files aside."""
    has_other_aliases: bool = False
    """Whether that file has changed, which shows even if it is broken or a review holds `core` back."""
    rejudges: bool = False
    """Whether the settings for complete months or the gate have changed."""
    months: pl.DataFrame = field(default_factory=meta.MONTHS.empty)
    """meta.months, with staleness judged by the present settings."""
    reviews: pl.DataFrame = field(default_factory=meta.REVIEWS.empty)

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        try:
            yield
        except SpendtideError as error:
            self.faults.append(str(error))


def pending_work(project: Project) -> PendingWork:
    found, ledger = inbox.scan_inbox(project), None
    pending = PendingWork(unmatched=found.unmatched, faults=found.unreadable)
    if project.warehouse.exists():
        with open_published(project) as warehouse:
            ledger, pending.reviews = Ledger(warehouse.table(meta.LEDGER)), warehouse.table(meta.REVIEWS)
            pending.months = warehouse.table(meta.MONTHS).sort("month")
        pending.rejudges = ledger.get("inputs", core.COVERAGE.name) not in (
            None,
            month_rules(project.settings),
        )
        with pending.noting_faults():
            pending.months = _judged_again(pending.months, ledger, project)
    with pending.noting_faults():
        journal = open_journal(project)
        if (was := journal.last(Configuration)) and ledger:
            file = project.settings.aliases and project.root / project.settings.aliases
            pending.has_other_aliases = was.files.get("aliases") != (
                sha256(file) if file and file.is_file() else None
            )
        found, _ = follow_settings(project, found, journal)
        stages = [stage_of(project, delivery, journal) for delivery in journal.needed]
        inputs = core_fingerprint(project.settings, stages, read_user_tables(project), journal)
        pending.rederives = bool(ledger) and ledger.get("inputs", "core") != inputs
        pending.new_files = [delivery.path for delivery in inbox.admit(found, journal)]
    return pending


def _judged_again(months: pl.DataFrame, ledger: Ledger, project: Project) -> pl.DataFrame:
    open_months = [
        Month.of(day) for day in months.filter(pl.col("state").is_in(["analysed", "stale"]))["month"]
    ]
    states = month_states(ledger, steps_of(analyses_of(project)), open_months, project.settings)
    rows = [(day, *states.get(Month.of(day), row[:2]), *row[2:]) for day, *row in months.iter_rows()]
    return pl.DataFrame(rows, schema=months.schema, orient="row")


@contextmanager
def dry_run_copy(project: Project) -> Iterator[Project]:
    """The project with a throwaway copy of its state."""
    with TemporaryDirectory(prefix="dry-run-", dir=project.private) as folder:
        copy = replace(project, home=Path(folder))
        with FileLock(project.writer_lock):
            # Files in these folders are only ever replaced, so links to them are safe.
            for name in ("archive", "staged"):
                if (project.private / name).exists():
                    shutil.copytree(project.private / name, copy.private / name, copy_function=_link_or_copy)
            for file in filter(Path.is_file, project.private.glob("build.*")):
                shutil.copyfile(file, copy.private / file.name)
            with surviving(copy.build) as build:
                Journal(copy.journal, open_journal(project, build).lines).save()
        yield copy


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # FAT, and many network and synced drives, have no hard links.
        shutil.copyfile(source, target)
