"""Opens the journal from the longest of its three copies: its own file, the build and the published warehouse."""

import duckdb

from ...schemas.errors import JournalError
from ...schemas.project import Project
from ...schemas.tables.meta import JOURNAL
from ..database import FORMAT_VERSION, Connection, format_of, refuse_newer_format, surviving
from ..migrations import first_entries
from ..migrations.format_2 import OLD_LOG, refuse_later_log
from .archive import archived
from .chain import intact
from .journal import Journal


def open_journal(project: Project, build: Connection | None = None) -> Journal:
    """Changes nothing on disk. Only the holder of the writer lock can pass the `build`."""
    text = project.journal.read_text("utf-8", errors="replace") if project.journal.exists() else ""
    with surviving(project.warehouse) as published:
        databases = [database for database in (build, published) if database]
        for database in databases:
            refuse_newer_format(database)
        written = text.split("\n")
        copies = [intact(written), *(intact(_stored_lines(database)) for database in databases)]
        longest = max(copies, key=len)
        if any(copy != longest[: len(copy)] for copy in copies):
            raise JournalError(
                f"{project.journal} and {project.warehouse} tell different histories, so one of them is from "
                "another copy of the project. Restore both from the same backup, or move warehouse.duckdb "
                "and .spendtide/build.duckdb away to go on from the journal."
            )
        # A line that is cut short, or damaged, stands for entries that only another copy can give back.
        if (lost := sum(map(bool, written)) - len(longest)) > 0:
            raise JournalError(
                f"{project.journal} is damaged from line {len(longest) + 1}, and no warehouse has the {lost} "
                "lines from there on. Restore it from a backup, or delete those lines to go on without them."
            )
        journal = Journal(project.journal, longest)
        if longest:
            refuse_later_log(project, journal)
        else:
            journal.add(*first_entries(project, databases))
            # A reader cannot look into the build, which may have the journal.
            if build or not project.build.exists():
                _refuse_lost_record(project, journal)
    return journal


def _refuse_lost_record(project: Project, journal: Journal) -> None:
    """Without it, unloaded files would load again, and those that have left the inbox would drop out."""
    if project.journal.exists() or (project.private / OLD_LOG).exists():
        return
    if archived(project) - {delivery.sha256 for delivery in journal.deliveries.values()}:
        raise JournalError(
            f"{project.private} has neither {project.journal.name} nor, from Spendtide 0.1.0, {OLD_LOG}, so nothing "
            "says which files in its archive should count. Restore the one that you had "
            "from a backup. Or see that the inbox has every export that the warehouse lacks and none that you "
            f"unloaded, and create an empty file {project.journal}."
        )


def _stored_lines(database: Connection) -> list[str]:
    if format_of(database) < FORMAT_VERSION:
        return []
    try:
        return [
            line for (line,) in database.sql(f"SELECT line FROM {JOURNAL.name} ORDER BY position").fetchall()
        ]
    except duckdb.Error:
        return []
