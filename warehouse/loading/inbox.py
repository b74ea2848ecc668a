"""Which of the files in the project folder are new, and in what order they arrived."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from wcmatch import glob

from ...schemas.errors import ExportError, JournalError
from ...schemas.project import Project
from ...schemas.wording import listed
from ..journal.archive import Archive, sha256
from ..journal.entries import Booking, Delivery
from ..journal.journal import Journal
from ..reading.limits import check_size
from .name_order import places_by_name

# Files saved this close together were dropped at once, and only their names tell their order.
SAME_DROP_SECONDS = 2.0
_FILES_AT_ONCE = 4
_UNFINISHED = re.compile(r"^(~\$|\.)|\.(tmp|part|crdownload)$|^(Thumbs\.db|desktop\.ini)$")
_MATCHING = glob.IGNORECASE | glob.GLOBSTAR | glob.FOLLOW


@dataclass(frozen=True)
class Arrival:
    source: str
    role: str
    file: Path
    path: str
    """Relative to the project, and printable whatever the name's encoding."""
    sha256: str
    saved_at: float
    placed_at: datetime
    """When it was put there, which moving a file does not hide."""


@dataclass(frozen=True)
class Inbox:
    arrivals: list[Arrival]
    """Every file that a pattern matches, oldest first."""
    unmatched: list[str]
    unreadable: list[str]
    """A sentence on each file that cannot be opened or is too large."""


def printable_path(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def scan_inbox(project: Project) -> Inbox:
    found = [
        (source, role, path)
        for source, role, pattern in _patterns(project)
        for path in _files(project, pattern)
    ]
    with ThreadPoolExecutor(_FILES_AT_ONCE) as hashers:
        results = list(hashers.map(lambda match: _arrival(project, *match), found))
    arrivals = [result for result in results if isinstance(result, Arrival)]
    unreadable = [result for result in results if isinstance(result, str)]
    matched = {path for *_, path in found}
    own = {os.path.normpath(name) for name in project.settings.user_files.values()}
    unmatched = sorted(set(_files(project, "inbox/**")) - matched - own)
    return Inbox(_in_order(arrivals), [*map(printable_path, unmatched)], unreadable)


def admit(inbox: Inbox, journal: Journal) -> list[Delivery]:
    """Adds to the journal each file that is new, or that has come back after it was corrected."""
    same_bytes = {(d.source, d.role, d.sha256): d for d in journal.deliveries.values()}
    same_path = {(d.source, d.role, d.path): d for d in journal.deliveries.values()}
    admitted = []
    for arrival in inbox.arrivals:
        home = (arrival.source, arrival.role)
        earlier, at_path = same_bytes.get((*home, arrival.sha256)), same_path.get((*home, arrival.path))
        overwrites = bool(
            earlier and at_path and earlier.path == arrival.path and at_path.load_id > earlier.load_id
        )
        if earlier and (
            earlier.load_id in journal.unloaded or not _is_back(arrival, earlier, inbox, journal, overwrites)
        ):
            continue
        delivery = Delivery(
            load_id=journal.next_load_id,
            source=arrival.source,
            role=arrival.role,
            path=arrival.path,
            sha256=arrival.sha256,
            delivered_at=datetime.now(UTC),
            repeats=earlier and earlier.load_id,
            overwrites=overwrites,
        )
        journal.add(delivery)
        same_bytes[*home, arrival.sha256] = same_path[*home, arrival.path] = delivery
        admitted.append(delivery)
    return admitted


def homes_of(project: Project, paths: Iterable[str]) -> dict[str, set[tuple[str, str]]]:
    """For each path, the sources and roles whose patterns match it."""
    patterns = [(source, role, os.path.normpath(pattern)) for source, role, pattern in _patterns(project)]
    return {
        path: {
            (source, role)
            for source, role, pattern in patterns
            if glob.globmatch(path, pattern, flags=_MATCHING)
        }
        for path in paths
    }


def repair_archive(archive: Archive, deliveries: Sequence[Delivery], inbox: Inbox) -> None:
    """Archives what is new, and puts back from the inbox what is damaged."""
    at_hand = {arrival.sha256: arrival.file for arrival in inbox.arrivals}

    def secure(digest: str) -> bool:
        if archive.holds(digest):
            return True
        if digest in at_hand:
            archive.copy_in(at_hand[digest], digest)
        return digest in at_hand

    digests = list(dict.fromkeys(delivery.sha256 for delivery in deliveries))
    # Each copy mostly waits for the disk.
    with ThreadPoolExecutor(_FILES_AT_ONCE) as copiers:
        is_held = dict(zip(digests, copiers.map(secure, digests), strict=True))
    if lost := [delivery for delivery in deliveries if not is_held[delivery.sha256]]:
        raise JournalError(
            f"The archive's copy of {listed([delivery.file for delivery in lost])} is missing or damaged, so the "
            "warehouse is left as it is. Put the original back in the inbox, or restore .spendtide/archive from a "
            f"backup. To go on without those orders: `spendtide unload {load_ids(lost)}`."
        )


def nothing_found_error(project: Project) -> ExportError:
    if not (patterns := ", ".join(pattern for *_, pattern in _patterns(project))):
        return ExportError("Nothing has been read from the database yet. Run `spendtide ingest`.")
    return ExportError(f"No file in {project.root} matches {patterns}. Put your exports there.")


def _arrival(project: Project, source: str, role: str, path: str) -> Arrival | str:
    """Or a sentence on why the file cannot be read."""
    file = project.root / path
    try:
        stat = file.stat()
        check_size(stat.st_size)  # Before it is hashed and archived, which would take long.
        placed_at = datetime.fromtimestamp(stat.st_ctime, UTC)
        return Arrival(source, role, file, printable_path(path), sha256(file), stat.st_mtime, placed_at)
    except (ExportError, OSError) as error:
        cause = f"{error.strerror}." if isinstance(error, OSError) else error
        return f"Cannot read {printable_path(file.name)}: {cause}"


def load_ids(deliveries: Sequence[Delivery]) -> str:
    return " ".join(str(delivery.load_id) for delivery in deliveries)


def _is_back(arrival: Arrival, earlier: Delivery, inbox: Inbox, journal: Journal, overwrites: bool) -> bool:
    """Whether known bytes were put there again on purpose, rather than left lying or copied with the folder."""
    booking = journal.last(Booking)
    if overwrites or not booking or earlier.load_id not in booking.corrected:
        return overwrites
    home = (earlier.source, earlier.role)
    later = [d for d in journal.active if (d.source, d.role) == home and d.load_id > earlier.load_id]
    placed = {other.sha256: other.placed_at for other in inbox.arrivals}
    untouched = all(placed.get(d.sha256, d.delivered_at) <= d.delivered_at for d in later)
    return bool(later) and untouched and arrival.placed_at > later[-1].delivered_at


def _patterns(project: Project) -> Iterator[tuple[str, str, str]]:
    for name, source in project.settings.sources.items():
        for role, export in source.exports.items():
            for pattern in export.files:
                yield name, role, pattern


def _files(project: Project, pattern: str) -> Iterator[str]:
    for path in glob.glob(pattern, root_dir=project.root, flags=_MATCHING | glob.NODIR):
        if not _UNFINISHED.search(Path(path).name):
            yield os.path.normpath(path)


def _in_order(arrivals: list[Arrival]) -> list[Arrival]:
    drops: list[list[Arrival]] = []
    for arrival in sorted(arrivals, key=lambda arrival: arrival.saved_at):
        if not drops or arrival.saved_at - drops[-1][-1].saved_at > SAME_DROP_SECONDS:
            drops.append([])
        drops[-1].append(arrival)
    return [drop[place] for drop in drops for place in places_by_name([arrival.path for arrival in drop])]
