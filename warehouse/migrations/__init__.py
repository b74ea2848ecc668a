"""Brings a project that an earlier release wrote to the present format, one numbered module at a time."""

import shutil
from collections.abc import Sequence

from ...schemas.project import Project
from ..database import FORMAT_VERSION, Connection, format_of
from ..journal.entries import Entry, Format
from ..journal.journal import Journal
from . import format_2

_MIGRATIONS = {2: format_2.migrate}


def first_entries(project: Project, databases: Sequence[Connection]) -> list[Entry]:
    """For a project without a journal: one that is new, or of format 1."""
    old = [database for database in databases if format_of(database) == 1]
    return [*format_2.journal_entries(project, old), Format(version=FORMAT_VERSION)]


def upgrade(project: Project, build: Connection, journal: Journal) -> None:
    """The old state stays in `project.before_upgrade` until `finish_upgrade`."""
    if (version := format_of(build)) == FORMAT_VERSION:
        return
    project.before_upgrade.mkdir(exist_ok=True)
    for file in (project.journal, project.private / format_2.OLD_LOG, project.warehouse):
        if file.exists():
            shutil.copyfile(file, project.before_upgrade / file.name)
    # First, since it may have been read from tables that a migration changes.
    journal.save()
    build.begin()
    for number in range(version + 1, FORMAT_VERSION + 1):
        _MIGRATIONS[number](build)
    build.execute(f"UPDATE meta.format SET version = {FORMAT_VERSION}")
    build.commit()


def finish_upgrade(project: Project) -> None:
    """Once a run has published in the present format."""
    (project.private / format_2.OLD_LOG).unlink(missing_ok=True)
    shutil.rmtree(project.before_upgrade, ignore_errors=True)
