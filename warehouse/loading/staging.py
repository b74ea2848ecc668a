"""Each delivery, read under the present settings and kept as Parquet, so that it is parsed only once."""

import hashlib
import shutil
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import polars as pl

from ...schemas.project import Project
from ...schemas.settings.sources import ExportSettings, SourceSettings
from ...schemas.tables.inputs import INPUTS
from ...schemas.tables.meta import REJECTED_ROWS, SKIPPED_ROWS
from ..durable import parquet_bytes
from ..journal.archive import Archive, sha256
from ..journal.entries import Delivery
from ..journal.journal import Journal
from ..ledger import fingerprint
from ..reading import export as reader
from .new_statuses import verdicts_of
from .progress import Progress
from .shapes import Shaped, shape

VERSION = 9
ROWS_PER_LOAD = 2**32
"""A version's id is its load_id times this, plus its first row."""
# Reading a file takes many times its size in memory, so the larger the files, the fewer are read together.
BYTES_AT_ONCE = 100_000_000
FILES_AT_ONCE = 4
_ONLY_APPLIED_LATER = {"channel", "off_contract_values", "last_month", "quiet_months"}


@dataclass(frozen=True)
class Stage:
    delivery: Delivery
    folder: Path
    """Named by a fingerprint of all that went into it."""
    verdicts: tuple[tuple[str, str], ...] = ()

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    def is_whole(self) -> bool:
        checksum = self.folder / "checksum"
        return checksum.exists() and checksum.read_bytes() == self._checksum()

    def write(self, frames: dict[str, pl.DataFrame]) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        for name, frame in frames.items():
            self.file(name).write_bytes(parquet_bytes(frame, compression="lz4", statistics=False))
        (self.folder / "checksum").write_bytes(self._checksum())

    def _checksum(self) -> bytes:
        files = sorted(self.folder.glob("*.parquet"))
        return (
            hashlib.sha256(repr([(file.name, sha256(file)) for file in files]).encode()).hexdigest().encode()
        )


def stage_of(project: Project, delivery: Delivery, journal: Journal) -> Stage:
    source = project.settings.sources[delivery.source]
    options = source.model_dump(exclude={*INPUTS, *_ONLY_APPLIED_LATER})
    mapping = source.exports[delivery.role].model_dump(exclude={"files", "database", "query", "window"})
    # Staged rows carry polars' hashes, which may change with its version.
    versions = (VERSION, reader.VERSION, pl.__version__)
    shape_of_source = [export and sorted(export.columns) for export in (source.orders, source.lines)]
    verdicts = tuple(sorted(verdicts_of(journal, delivery.source).items()))
    key = fingerprint(
        delivery.model_dump_json(),
        options,
        verdicts,
        mapping,
        shape_of_source,
        project.settings.currency,
        versions,
    )
    return Stage(delivery, project.private / "staged" / key, verdicts)


def prepare(project: Project, archive: Archive, stages: Sequence[Stage], progress: Progress) -> None:
    """Reads what is not staged, or is damaged. Of several bad files, the first delivered is the one reported."""
    if not (unread := [stage for stage in stages if not stage.is_whole()]):
        return
    largest = max(archive.path(stage.delivery.sha256).stat().st_size for stage in unread)
    if any(stage.delivery.extract for stage in unread):
        largest = BYTES_AT_ONCE  # Extracts are compressed, so their size says little.
    progress("Reading files", 0, len(unread))
    readers = ThreadPoolExecutor(min(FILES_AT_ONCE, max(1, BYTES_AT_ONCE // (largest + 1))))
    try:
        for done, _ in enumerate(readers.map(partial(_read, project, archive, stages), unread), 1):
            progress("Reading files", done, len(unread))
    finally:
        readers.shutdown(cancel_futures=True)


def files_of(stages: Iterable[Stage], name: str) -> list[Path]:
    return [stage.file(name) for stage in stages if stage.file(name).exists()]


def scan(stages: Iterable[Stage], name: str) -> pl.LazyFrame:
    """The frame of that name, over all `stages`."""
    files = files_of(stages, name)
    return pl.scan_parquet(files, glob=False) if files else empty_frames()[name].lazy()


def discard_others(project: Project, stages: Sequence[Stage]) -> None:
    for folder in set((project.private / "staged").glob("*")) - {stage.folder for stage in stages}:
        shutil.rmtree(folder)


@cache
def empty_frames() -> dict[str, pl.DataFrame]:
    def export(*fields: str) -> ExportSettings:
        return ExportSettings(files=("*",), columns={field: (field,) for field in fields})

    source = SourceSettings(lines=export("order_id", "order_date", "amount"), items=export("item_number"))
    frames = {}
    for role in source.exports:
        rows = INPUTS[role].empty().with_columns(not_spend_reason=pl.lit(None, pl.String))
        frames |= _labelled(shape(rows, role, source, has_ids=True), "", role, 0)
    return frames


def _read(project: Project, archive: Archive, stages: Sequence[Stage], stage: Stage) -> None:
    delivery = stage.delivery
    source = project.settings.sources[delivery.source]
    currency = source.currency or project.settings.currency
    same_file = [s.delivery for s in stages if s.delivery.sha256 == delivery.sha256 and s is not stage]
    export = reader.read_export(
        archive.path(delivery.sha256),
        delivery.file,
        delivery.role,
        source,
        currency,
        dict(stage.verdicts),
        others=[project.settings.sources[other.source].exports[other.role] for other in same_file],
    )
    shaped = shape(export.rows, delivery.role, source, export.has_ids)
    rejected = pl.concat([export.rejected, shaped.conflicts], how="diagonal_relaxed")
    load = delivery.model_dump(include={"load_id", "source", "role", "sha256"}) | {
        "file": delivery.file,
        "delivered_at": delivery.delivered_at.replace(tzinfo=None),
        "rows_read": export.rows_read,
        "rows_rejected": rejected.height,
        "rows_skipped": export.rows_skipped,
    }
    frames = _labelled(shaped, delivery.source, delivery.role, delivery.load_id)
    origin = {name: pl.lit(load[name]) for name in ("load_id", "source", "file")}
    for name, table, rows in (
        ("rejected", REJECTED_ROWS, rejected),
        ("skipped", SKIPPED_ROWS, export.skipped),
    ):
        if rows.height:
            frames[name] = table.conform(rows.with_columns(**origin))
    stage.write(frames | {"load": pl.DataFrame([load])})


def _labelled(shaped: Shaped, source: str, role: str, load_id: int) -> dict[str, pl.DataFrame]:
    load = pl.lit(load_id, pl.Int64).alias("load_id")
    origin = (pl.lit(source).alias("source"), pl.lit(role).alias("role"), load)
    version = (pl.col("first_row") + load_id * ROWS_PER_LOAD).alias("version")
    columns = {
        "versions": (pl.all(), *origin, version),
        "lines": (pl.exclude("first_row"), load, version),
        "masters": (pl.all(), *origin),
    }
    return {
        name: frame.select(wanted)
        for name, wanted in columns.items()
        if (frame := getattr(shaped, name)) is not None
    }
