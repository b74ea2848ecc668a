"""Takes an extract from each database, and delivers those that have changed."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from ...schemas.errors import ExportError
from ...schemas.project import Project
from ...schemas.settings.sources import ExportSettings
from ..journal.archive import Archive, sha256
from ..journal.entries import Delivery, Extract
from ..journal.journal import Journal
from ..ledger import fingerprint
from .progress import Progress


def query_fingerprint(export: ExportSettings) -> str:
    return fingerprint(export.database, export.query, export.window and export.window.column)


def databases(project: Project) -> dict[tuple[str, str], dict[str, ExportSettings]]:
    """The exports that share a transaction, by source and URL."""
    found: dict[tuple[str, str], dict[str, ExportSettings]] = defaultdict(dict)
    for name, source in project.settings.sources.items():
        for role, export in source.exports.items():
            if export.database:
                found[name, export.database][role] = export
    return found


def admit_extracts(project: Project, journal: Journal, archive: Archive, progress: Progress) -> None:
    if not (groups := databases(project)):
        return
    # SQLAlchemy is slow to import, and most projects have only files.
    from ..reading.connection import read_only
    from ..reading.extract import extract
    from ..reading.window import Earlier

    zone = ZoneInfo(project.settings.timezone)
    for done, ((source, url), exports) in enumerate(groups.items()):
        progress("Reading databases", done, len(groups))
        standing = {role: journal.standing_extract(source, role) for role in exports}
        # Counted from the last extract, so that a pause in the runs leaves no month unread.
        carried = _carried(exports, standing, archive, zone.key)
        last = max((project.month_at(d.delivered_at) for d in carried.values()), default=None)
        crossed = ()
        with read_only(url, project.root, source) as database:
            for role, export in exports.items():
                earlier = None
                if last and export.window:
                    since = last - (export.window.months - 1)
                    earlier = Earlier(archive.path(carried[role].sha256), since.first_day, crossed)
                with _scratch(project, f"{source}.{role}") as folder:
                    taken = extract(database, export, earlier, folder, zone)
                    crossed = taken.crossed
                    details = Extract(
                        query=query_fingerprint(export),
                        content=taken.content,
                        columns=taken.columns,
                        rows=taken.rows,
                        since=taken.since,
                        zone=zone.key if taken.has_times else None,
                        replaces=(before := standing[role]) and before.load_id,
                    )
                    _deliver(journal, archive, source, role, taken.file, details)
    progress("Reading databases", len(groups), len(groups))


def _carried(
    exports: dict[str, ExportSettings], standing: dict[str, Delivery | None], archive: Archive, zone: str
) -> dict[str, Delivery]:
    """The extracts that give the months before the window: for orders and lines both, or for neither."""
    windowed = {role: standing[role] for role, export in exports.items() if export.window}
    usable = {
        role: d
        for role, d in windowed.items()
        if d
        and d.extract
        and d.extract.rows
        and d.extract.query == query_fingerprint(exports[role])
        and d.extract.zone in (None, zone)
        and archive.holds(d.sha256)
    }
    return usable if len(usable) == len(windowed) else {}


def _deliver(
    journal: Journal, archive: Archive, source: str, role: str, file: Path, details: Extract
) -> None:
    """Only the last extract counts as known: a table may change, and change back."""
    last = next(iter(journal.extracts(source, role)), None)
    is_known = (
        last
        and last.extract
        and (last.extract.query, last.extract.content, last.extract.zone)
        == (details.query, details.content, details.zone)
    )
    if last and is_known and (archive.holds(last.sha256) or last.sha256 == sha256(file)):
        if not archive.holds(last.sha256):
            archive.copy_in(file, last.sha256)
        return
    journal.add(
        Delivery(
            load_id=journal.next_load_id,
            source=source,
            role=role,
            path=f"{source}.{role}",
            sha256=archive.keep(file),
            delivered_at=datetime.now(UTC),
            extract=details,
        )
    )


@contextmanager
def _scratch(project: Project, name: str) -> Iterator[Path]:
    """Always the same folder, so that a run clears what a killed one has left."""
    folder = project.private / "extracting"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    except ExportError as error:
        raise ExportError(f"Cannot read {name}: {error}") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)
