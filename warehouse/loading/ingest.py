"""Brings `core` in line with the inbox, the archive and the settings: all of it, or nothing."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial

import polars as pl

from ...schemas.errors import ExportError
from ...schemas.month import Month
from ...schemas.project import Project
from ...schemas.tables import core, meta
from ..bulk import room_for_joins
from ..ledger import fingerprint
from ..months import monthly_totals
from ..store import Store
from .archive import Archive
from .decisions import Decisions, read_decisions
from .derive import derive
from .inbox import follow_settings, new_arrivals
from .staging import Stage, discard_others, prepare, stage_of
from .writing import VERSION, Progress

# Reading a file takes many times its size in memory, so the larger the files, the fewer are read together.
BYTES_AT_ONCE = 100_000_000
FILES_AT_ONCE = 4


def ingest(project: Project, store: Store, archive: Archive, progress: Progress) -> pl.DataFrame:
    """Returns the rows of meta.loads for the files that are new."""
    follow_settings(project, archive)
    for arrival in new_arrivals(project, archive):
        archive.admit(arrival.source, arrival.role, arrival.path, arrival.sha256)
    if not archive.deliveries:
        raise ExportError(_nothing_found(project))
    stages = [stage_of(project, delivery) for delivery in archive.active]
    if unread := [stage for stage in stages if not stage.is_ready]:
        _read_files(project, archive, unread, progress)

    decisions = read_decisions(project)
    inputs = core_fingerprint(project, stages, decisions)
    before = store.sql(f"FROM {meta.LOADS.name}")
    if store.ledger.get("inputs", "core") != inputs:
        with room_for_joins(store.connection), store.transaction():
            totals, hashes = monthly_totals(store), _month_hashes(store)
            derive(store, project.settings, stages, decisions, progress)
            _record_restatements(store, before, totals, hashes)
            store.ledger.set("inputs", "core", None, inputs)
            # Should the commit not follow, the next run finds `core` behind the log and derives it again.
            archive.save()
        discard_others(project, stages)
    return store.sql(f"FROM {meta.LOADS.name}").join(before, on="load_id", how="anti").sort("load_id")


def core_fingerprint(project: Project, stages: list[Stage], decisions: Decisions) -> str:
    """Of all that `core` is derived from."""
    tables = (decisions.aliases.rows(), decisions.rates.rows())
    settings = (project.settings.sources, project.settings.matching)
    return fingerprint(VERSION, [stage.folder.name for stage in stages], settings, tables)


def _read_files(project: Project, archive: Archive, stages: list[Stage], progress: Progress) -> None:
    """Of several bad files, the first delivered is the one reported."""
    largest = max(archive.bytes_of(stage.delivery).stat().st_size for stage in stages)
    progress("Reading files", 0, len(stages))
    readers = ThreadPoolExecutor(min(FILES_AT_ONCE, max(1, BYTES_AT_ONCE // (largest + 1))))
    try:
        for done, _ in enumerate(readers.map(partial(prepare, project, archive), stages), 1):
            progress("Reading files", done, len(stages))
    finally:
        readers.shutdown(cancel_futures=True)


def _nothing_found(project: Project) -> str:
    sources = project.settings.sources.values()
    patterns = [
        pattern for source in sources for export in source.exports.values() for pattern in export.files
    ]
    return f"No file in {project.root} matches {', '.join(patterns)}. Put your exports there."


def _month_hashes(store: Store) -> dict[Month, tuple[str | None, ...]]:
    tables = (core.ORDERS, core.ORDER_LINES)
    return {
        month: tuple(store.ledger.get("rows", table.name, month) for table in tables)
        for month in store.ledger.analysed_months()
    }


def _record_restatements(
    store: Store, loads_before: pl.DataFrame, totals_before: pl.DataFrame, hashes_before: dict[Month, tuple]
) -> None:
    changed = [month.first_day for month, now in _month_hashes(store).items() if now != hashes_before[month]]
    loads = store.sql(f"FROM {meta.LOADS.name}")
    causes = [
        *(f"loaded {file}" for file in loads.join(loads_before, on="load_id", how="anti")["file"].sort()),
        *(f"unloaded {file}" for file in loads_before.join(loads, on="load_id", how="anti")["file"].sort()),
    ]
    restated = pl.DataFrame({"month": changed}, schema={"month": pl.Date})
    for suffix, totals in (("before", totals_before), ("after", monthly_totals(store))):
        named = totals.rename({"orders": f"orders_{suffix}", "spend": f"spend_{suffix}"})
        restated = restated.join(named, on="month", how="left")
    store.append(
        meta.RESTATEMENTS,
        restated.with_columns(
            pl.exclude("month").fill_null(0),
            restated_at=datetime.now(UTC).replace(tzinfo=None),
            cause=pl.lit("; ".join(causes) or "changed settings, aliases or rates"),
        ),
    )
