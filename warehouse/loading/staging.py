"""Each delivery, read under the present settings and kept as Parquet, so that it is parsed only once."""

import glob
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polars as pl

from ...schemas.project import Project
from ...schemas.settings.sources import ExportSettings, SourceSettings
from ...schemas.tables.inputs import INPUTS
from ...schemas.tables.meta import REJECTED_ROWS
from ..database import Connection
from ..durable import parquet_bytes, swap_in
from ..ledger import fingerprint
from ..reading import export as reader
from .archive import Archive, Delivery
from .shapes import Shaped, shape

VERSION = 1
_FRAMES = ("versions", "headers", "lines", "masters")
_ONLY_APPLIED_LATER = {"channel", "cancelled_statuses", "last_month"}


@dataclass(frozen=True)
class Stage:
    delivery: Delivery
    folder: Path
    """Named by a fingerprint of all that went into it."""

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.parquet"

    @property
    def is_ready(self) -> bool:
        return self.file("load").exists()


def stage_of(project: Project, delivery: Delivery) -> Stage:
    source = project.settings.sources[delivery.source]
    options = source.model_dump(exclude={*INPUTS, *_ONLY_APPLIED_LATER})
    mapping = source.exports[delivery.role].model_dump(exclude={"files"})
    # Row fingerprints are polars' hashes, which may change with its version.
    versions = (VERSION, reader.VERSION, pl.__version__)
    shape_of_source = [export and sorted(export.columns) for export in (source.orders, source.lines)]
    key = fingerprint(
        delivery.model_dump_json(), options, mapping, shape_of_source, project.settings.currency, versions
    )
    return Stage(delivery, project.private / "staged" / key)


def prepare(project: Project, archive: Archive, stage: Stage) -> None:
    delivery = stage.delivery
    source = project.settings.sources[delivery.source]
    currency = source.currency or project.settings.currency
    export = reader.read_export(archive.bytes_of(delivery), delivery.file, delivery.role, source, currency)
    shaped = shape(export.rows, delivery.role, source)
    rejected = pl.concat([export.rejected, shaped.conflicts], how="diagonal_relaxed")
    load = delivery.model_dump() | {
        "file": delivery.file,
        "delivered_at": delivery.delivered_at.replace(tzinfo=None),
        "stage": stage.folder.name,
        "rows_read": export.rows_read,
        "rows_rejected": rejected.height,
        "rows_skipped": export.rows_skipped,
    }
    frames = _labelled(shaped, delivery.source, delivery.role, delivery.load_id)
    origin = {name: pl.lit(load[name]) for name in ("load_id", "source", "file")}
    frames["rejected"] = REJECTED_ROWS.conform(rejected.with_columns(**origin))
    # Written last, `load` marks the stage as ready.
    frames["load"] = pl.DataFrame([load])
    stage.folder.mkdir(parents=True, exist_ok=True)
    for name, frame in frames.items():
        draft = stage.folder / "draft"
        draft.write_bytes(parquet_bytes(frame, compression="lz4", statistics=False))
        swap_in(draft, stage.file(name))


def expose(connection: Connection, stages: list[Stage], *names: str) -> None:
    """Makes each named frame, over all `stages`, a temporary view of the same name."""
    for name in names:
        files = [glob.escape(str(stage.file(name))) for stage in stages if stage.file(name).exists()]
        connection.register(name, connection.read_parquet(files) if files else _empty_frames()[name])


def discard_others(project: Project, stages: list[Stage]) -> None:
    for folder in set((project.private / "staged").glob("*")) - {stage.folder for stage in stages}:
        (folder / "load.parquet").unlink(missing_ok=True)
        shutil.rmtree(folder)


def _labelled(shaped: Shaped, source: str, role: str, load_id: int) -> dict[str, pl.DataFrame]:
    origin = {"source": pl.lit(source), "role": pl.lit(role), "load_id": pl.lit(load_id, pl.Int64)}
    frames = {name: getattr(shaped, name) for name in _FRAMES}
    return {name: frame.with_columns(**origin) for name, frame in frames.items() if frame is not None}


@cache
def _empty_frames() -> dict[str, pl.DataFrame]:
    def export(*fields: str) -> ExportSettings:
        return ExportSettings(files=("*",), columns={field: (field,) for field in fields})

    source = SourceSettings(lines=export("order_id", "order_date", "amount"), items=export("item_number"))
    frames = {}
    for role in source.exports:
        frames |= _labelled(shape(INPUTS[role].empty(), role, source), "", role, 0)
    return frames
