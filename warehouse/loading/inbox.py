"""Which of the files in the project folder are new, and in what order they arrived."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from ...schemas.errors import ExportError, SettingsError
from ...schemas.project import Project
from ..reading.limits import check_size
from .archive import Archive, Delivery, sha256

# Files saved this close together were dropped at once, and only their names tell their order.
SAME_DROP_SECONDS = 2.0
_UNFINISHED = re.compile(r"^(~\$|\.)|\.(tmp|part|crdownload)$")


@dataclass(frozen=True)
class Arrival:
    source: str
    role: str
    path: str
    sha256: str
    saved_at: float


def new_arrivals(project: Project, archive: Archive) -> list[Arrival]:
    """Files whose bytes have not been delivered before under any name, oldest first."""
    known = {(delivery.source, delivery.role, delivery.sha256) for delivery in archive.deliveries}
    arrivals = []
    for arrival in _in_order(list(_matching_files(project))):
        if (identity := (arrival.source, arrival.role, arrival.sha256)) not in known:
            known.add(identity)
            arrivals.append(arrival)
    return arrivals


def follow_settings(project: Project, archive: Archive) -> None:
    """Gives each delivery whose source or role has left the settings to the pattern that now matches it."""
    exports = list(_exports(project))
    for delivery in archive.deliveries:
        if any((source, role) == (delivery.source, delivery.role) for source, role, _ in exports):
            continue
        homes = {
            (source, role) for source, role, pattern in exports if PurePath(delivery.path).match(pattern)
        }
        if len(homes) == 1:
            delivery.source, delivery.role = homes.pop()
        elif not delivery.unloaded:
            raise SettingsError(_homeless(delivery))


def _homeless(delivery: Delivery) -> str:
    return (
        f"{delivery.file} was loaded under [sources.{delivery.source}.{delivery.role}], which spendtide.toml "
        f"no longer has. Put that back, or take the file out with `spendtide unload`."
    )


def _exports(project: Project) -> Iterator[tuple[str, str, str]]:
    for name, source in project.settings.sources.items():
        for role, export in source.exports.items():
            for pattern in export.files:
                yield name, role, pattern


def _matching_files(project: Project) -> Iterator[Arrival]:
    for source, role, pattern in _exports(project):
        # Path.glob takes no absolute pattern.
        for path in glob.glob(pattern, root_dir=project.root, recursive=True):  # noqa: PTH207
            file = project.root / path
            if file.is_file() and not _UNFINISHED.search(file.name):
                _refuse_oversized(file)
                yield Arrival(source, role, os.path.normpath(path), sha256(file), file.stat().st_mtime)


def _refuse_oversized(file: Path) -> None:
    """Before it is hashed and archived, which would take long."""
    try:
        check_size(file.stat().st_size)
    except ExportError as error:
        raise ExportError(f"Cannot read {file.name}: {error}") from error


def _in_order(arrivals: list[Arrival]) -> list[Arrival]:
    drops: list[list[Arrival]] = []
    for arrival in sorted(arrivals, key=lambda arrival: arrival.saved_at):
        if not drops or arrival.saved_at - drops[-1][-1].saved_at > SAME_DROP_SECONDS:
            drops.append([])
        drops[-1].append(arrival)
    return [arrival for drop in drops for arrival in sorted(drop, key=_natural_name)]


def _natural_name(arrival: Arrival) -> tuple[str, str]:
    """`orders 9` before `orders 10`, and `march.csv` before `march-corrected.csv`."""
    stem = str(Path(arrival.path).with_suffix("")).casefold()
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), stem), arrival.path
