"""Brings `core` in line with the inbox, the journal and the settings: all of it, or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import partial

import polars as pl

from ...schemas.errors import ExportError, JournalError
from ...schemas.month import Month
from ...schemas.project import SETTINGS_FILE, Project
from ...schemas.settings.project import Settings
from ...schemas.tables import core, meta
from ..journal.archive import Archive
from ..journal.entries import Answer, Booking, Configuration, Delivery, Restatement, Run
from ..journal.journal import Journal
from ..ledger import fingerprint
from ..memory import room_for_joins
from ..months import monthly_totals
from ..store import Store
from . import inbox
from .accounts import skipped_rows, unmended_rows
from .categories import every_category
from .changes import changes_since_booking
from .contracts import write_contracts
from .derive import Derived, derive
from .extracts import admit_extracts
from .identity.lookalikes import name_reviews, proposals
from .matching import spend_orders
from .moves import follow_settings, move_doubts
from .progress import Progress
from .relations import Workspace, joins_as_written, workspace
from .reviews import Doubt, held_back_message
from .staging import Stage, discard_others, prepare, stage_of
from .user_tables import UserTables, read_user_tables, refuse_rates_to_another_currency
from .writing import VERSION, write_changed_months

_NAMES = "names.parquet.gz"


@dataclass
class Ingested:
    loads: pl.DataFrame = field(default_factory=meta.LOADS.empty)
    """The rows of meta.loads for the files that are new."""
    reread: pl.DataFrame = field(default_factory=meta.LOADS.empty)
    """Those for earlier files of which more rows are now rejected."""
    changes: list[Restatement] = field(default_factory=list)
    reviews: pl.DataFrame = field(default_factory=meta.REVIEWS.empty)
    unmatched: list[str] = field(default_factory=list)
    """The files in the inbox that no source takes."""
    not_spend: list[tuple[str, int, Decimal]] = field(default_factory=list)
    """In the new files: each reason why orders are not spend, their number and their total."""
    unused_aliases: list[str] = field(default_factory=list)
    unknown_rule_suppliers: list[str] = field(default_factory=list)
    unknown_in_contracts: list[str] = field(default_factory=list)
    is_current: bool = True
    """False if a review keeps `core` from following the present settings."""


def ingest(project: Project, store: Store, progress: Progress, *, admit: bool = True) -> Ingested:
    """Without `admit`, the inbox only serves to repair the archive."""
    journal, archive, found = store.journal, Archive(project), inbox.scan_inbox(project)
    journal.begin()
    archive.discard_drafts()
    found, offers = follow_settings(project, found, journal)
    if admit:
        for fault in found.unreadable:
            raise ExportError(fault)
        inbox.admit(found, journal)
        admit_extracts(project, journal, archive, progress)
    if not journal.deliveries:
        raise inbox.nothing_found_error(project)
    inbox.repair_archive(archive, journal.needed, found)
    own = read_user_tables(project)
    _record_configuration(project, journal, archive, own)

    result = Ingested(unmatched=found.unmatched)
    stages = [stage_of(project, delivery, journal) for delivery in journal.needed]
    is_derived = store.ledger.get("inputs", "core") == core_fingerprint(
        project.settings, stages, own, journal
    )
    if not (is_derived and _holds_last_booking(store)):
        prepare(project, archive, stages, progress)
        with (
            room_for_joins(store.connection, project.settings.memory_limit),
            joins_as_written(store.connection),
            store.transaction(),
        ):
            doubts = list(move_doubts(offers, journal, partial(_trial_orders, project, store, own, progress)))
            _update_core(project, store, stages, own, doubts, progress, result)
            store.save_journal()
        discard_others(project, stages)
    result.reviews = store.sql(f"FROM {meta.REVIEWS.name} ORDER BY NOT is_blocking, amount DESC, review_id")
    if not result.is_current and not _holds_last_booking(store):
        # Publishing now would put a smaller history in the warehouse's place.
        raise JournalError(held_back_message(result.reviews))
    return result


def core_fingerprint(settings: Settings, stages: Sequence[Stage], own: UserTables, journal: Journal) -> str:
    """Of all that `core` is derived from."""
    tables = (
        own.aliases.rows(),
        own.rates.rows(),
        own.category_rules.to_dicts(),
        own.hierarchy.rows(),
        own.contracts.rows(),
        journal.all(Answer),
    )
    return fingerprint(VERSION, [stage.folder.name for stage in stages], _loading(settings), tables)


def _loading(settings: Settings) -> str:
    """Defaults are left out, so that a new setting is no change."""
    return fingerprint(
        settings.model_dump(include={"sources", "matching", "review_threshold"}, exclude_defaults=True)
    )


def _record_configuration(project: Project, journal: Journal, archive: Archive, own: UserTables) -> None:
    settings, was = project.settings, journal.last(Configuration)
    if was and was.currency != settings.currency and archive.holds(was.files.get("rates", "none")):
        refuse_rates_to_another_currency(project, own.rates, archive.path(was.files["rates"]), was.currency)
    paths = {"settings": SETTINGS_FILE} | settings.user_files
    files = {name: archive.keep(project.root / path) for name, path in paths.items()}
    if (now := Configuration(currency=settings.currency, files=files, loading=_loading(settings))) != was:
        journal.add(now)


def _trial_orders(
    project: Project, store: Store, own: UserTables, progress: Progress, deliveries: list[Delivery]
) -> pl.DataFrame:
    """The orders of spend that these deliveries would give, as a review weighs them."""
    stages = [stage_of(project, delivery, store.journal) for delivery in deliveries]
    prepare(project, Archive(project), stages, progress)
    with workspace(store.connection) as space:
        derived = derive(space, stages, project.settings, own, store.journal, project.private / _NAMES)
        return space.collect(
            """SELECT version, load_id, order_date, original_currency AS currency, original_total AS value,
                value AS spend FROM orders""",
            orders=spend_orders(space, derived.orders_in(derived.stages), project.settings),
        )


def _update_core(
    project: Project,
    store: Store,
    stages: list[Stage],
    own: UserTables,
    doubts: list[Doubt],
    progress: Progress,
    result: Ingested,
) -> None:
    """While a review blocks, the books hold just the deliveries that they held before."""
    settings, journal, names_file = project.settings, store.journal, project.private / _NAMES
    booked = booking.through if (booking := journal.last(Booking)) else 0
    earlier = [stage for stage in stages if stage.delivery.load_id <= booked]
    with workspace(store.connection) as space:
        derived = derive(space, stages, settings, own, journal, names_file, doubts)
        store.overwrite(meta.REVIEWS, derived.reviews)
        if not derived.reviews["is_blocking"].any():
            _book(store, space, derived, settings, own, journal.next_load_id - 1, progress, result)
            return store.ledger.set("inputs", "core", None, core_fingerprint(settings, stages, own, journal))
    store.ledger.forget("inputs", "core")
    if earlier != stages and _has_booked_extracts(earlier, stages, journal):
        with workspace(store.connection) as space:
            derived = derive(space, earlier, settings, own, journal, names_file)
            if not derived.reviews["is_blocking"].any():
                return _book(store, space, derived, settings, own, booked, progress, result)
    result.is_current = False
    return None


def _has_booked_extracts(earlier: list[Stage], stages: list[Stage], journal: Journal) -> bool:
    """False if a new extract has other columns than the one in the books, which is then not staged."""
    booked = (
        journal.standing_extract(s.delivery.source, s.delivery.role) for s in stages if s.delivery.extract
    )
    return all(delivery in (stage.delivery for stage in earlier) for delivery in booked if delivery)


def _holds_last_booking(store: Store) -> bool:
    """False for a database that was restored from an older backup, begun again, or set back by a kill."""
    booking = store.journal.last(Booking)
    return not booking or booking.months == _month_totals(store)


def _month_totals(store: Store) -> dict[date, tuple[int, Decimal]]:
    return {day: (orders, spend) for day, orders, spend in monthly_totals(store).sort("month").iter_rows()}


def _book(
    store: Store,
    space: Workspace,
    derived: Derived,
    settings: Settings,
    own: UserTables,
    through: int,
    progress: Progress,
    result: Ingested,
) -> None:
    journal, loads = store.journal, derived.loads
    was_current = _holds_last_booking(store)
    for entity, table in core.ENTITY_TABLES.items():
        resolved = derived.entities[entity]
        store.replace(table, resolved.entities.sort(table.key))
        journal.add(*[resolved.news] * bool(resolved.news.issued or resolved.news.merged))
    rewritten = write_changed_months(store, space, derived, settings, progress)
    used = store.sql("SELECT DISTINCT category FROM core.order_lines")["category"]
    store.overwrite(core.CATEGORIES, every_category(own.hierarchy, used))
    result.unknown_in_contracts = write_contracts(store, own.contracts, derived.supplier_names)
    store.overwrite(meta.LOADS, loads)
    store.overwrite(meta.REJECTED_ROWS, unmended_rows(space, derived.stages, loads, derived.versions))
    store.overwrite(meta.SKIPPED_ROWS, space.collect(skipped_rows(space, derived.stages)))
    store.overwrite(meta.WAITING, space.collect(derived.waiting))
    store.overwrite(meta.JOINS, pl.concat(resolved.joins for resolved in derived.entities.values()))
    store.overwrite(meta.SPELLINGS, derived.spellings)
    proposed = proposals(
        store, own.aliases, {entity: resolved.doubts for entity, resolved in derived.entities.items()}
    )
    store.overwrite(meta.LOOKALIKES, proposed)
    months = _month_totals(store)
    store.append(
        meta.REVIEWS, name_reviews(proposed, journal, sum((spend for _, spend in months.values()), Decimal()))
    )

    before = journal.last(Booking) or Booking(through=0, months={})
    now = Booking(
        through=through,
        months=months,
        rejected=dict(loads.select("load_id", "rows_rejected").iter_rows()),
        values=dict(loads.select("load_id", "value").drop_nulls().iter_rows()),
        corrected=derived.corrected,
        statuses=derived.usual_statuses,
    )
    result.changes = changes_since_booking(store, now, rewritten if was_current else ())
    analysed = set(store.ledger.analysed_months()) if was_current else _published_months(journal)
    journal.add(*(change for change in result.changes if Month.of(change.month) in analysed), now)
    not_spend = """
        SELECT not_spend_reason, count(*), sum(total) FROM core.orders
        WHERE load_id > ? AND NOT is_spend AND matched_order_id IS NULL GROUP BY ALL ORDER BY ALL"""
    result.not_spend, result.unused_aliases = (
        store.sql(not_spend, before.through).rows(),
        derived.unused_aliases,
    )
    result.unknown_rule_suppliers = derived.unknown_rule_suppliers
    rejected_before = pl.col("load_id").replace_strict(before.rejected, default=None, return_dtype=pl.Int64)
    result.loads = meta.LOADS.conform(loads.filter(pl.col("load_id") > before.through))
    result.reread = meta.LOADS.conform(loads.filter(pl.col("rows_rejected") > rejected_before))


def _published_months(journal: Journal) -> set[Month]:
    """Those that the last run had results for, which a database that was begun again does not know."""
    run, booking = journal.last(Run), journal.last(Booking)
    return (
        {Month.of(day) for day in booking.months if day <= run.month}
        if booking and run and run.month
        else set()
    )
