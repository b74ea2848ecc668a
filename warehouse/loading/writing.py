"""Writes the orders, lines and items of the months whose inputs have changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from ...schemas.month import Month
from ...schemas.settings.project import Settings
from ...schemas.table import Table
from ...schemas.tables import core
from ..ledger import Ledger, fingerprint
from ..store import Store
from .categories import with_categories, with_usual_spellings
from .checking import check
from .derive import Derived
from .lines import lines_of, new_items
from .matching import months_in_reach, with_matches
from .money import refuse_lines_in_other_currencies
from .orders import with_line_totals
from .progress import Progress
from .relations import Relation, Workspace, query, workspace
from .staging import ROWS_PER_LOAD, Stage, empty_frames, files_of

VERSION = 8
# Months are written together up to about this many orders. A larger month is written alone.
BATCH_ORDERS = 500_000
# A month is restated when these change. A column that a later release adds restates nothing.
_BOOKED = {
    core.ORDERS: (
        "source",
        "order_date",
        "buyer_id",
        "company_id",
        "supplier_id",
        "total",
        "is_spend",
        "original_currency",
    ),
    core.ORDER_LINES: ("source", "order_date", "supplier_id", "item_id", "category", "quantity", "amount"),
}


@dataclass(frozen=True)
class _Inputs:
    """What a month's orders and lines are made from, but for the earlier orders that its invoices may match."""

    fingerprint: str
    orders: int
    stages: list[Stage]


def write_changed_months(
    store: Store, space: Workspace, derived: Derived, settings: Settings, progress: Progress
) -> list[Month]:
    """Returns the months that had orders, and whose orders or lines are now others."""
    inputs, ledger = _inputs_by_month(space, derived), store.ledger
    had_orders = ledger.months("rows", core.ORDERS.name)
    before: dict[Month, list[str | None]] = {}
    written: set[Month] = set()
    # Where a month's orders change, the invoices of the next months must be matched again.
    while stale := _stale(ledger, _fingerprints(ledger, inputs, settings)):
        before |= _booked(store, [month for month in stale if month in had_orders and month not in written])
        with store.rewriting(core.ORDERS, stale), store.rewriting(core.ORDER_LINES, stale):
            for batch in _batches(inputs, stale):
                progress("Writing orders", stale.index(batch[0]), len(stale))
                _write(store, derived, batch, inputs, settings)
        progress("Writing orders", len(stale), len(stale))
        fingerprints = _fingerprints(ledger, inputs, settings)
        for month in stale:
            ledger.set("inputs", core.ORDERS.name, month, fingerprints.get(month))
        written.update(stale)
    if written:
        later = [m for m in {*inputs, *ledger.months("rows", core.ITEMS.name)} if m >= min(written)]
        with store.rewriting(core.ITEMS, later):
            _insert(space, core.ITEMS, new_items(min(written).first_day), later)
    return [month for month, now in _booked(store, list(before)).items() if now != before[month]]


def _booked(store: Store, months: Sequence[Month]) -> dict[Month, list[str | None]]:
    digests = [store.digests(table, months, columns) for table, columns in _BOOKED.items()]
    return {month: [digest.get(month) for digest in digests] for month in months}


def _inputs_by_month(space: Workspace, derived: Derived) -> dict[Month, _Inputs]:
    """The one pass over all orders. It reads few columns, since a version's stage and row settle the others."""
    masters = [
        stage.folder.name for stage in derived.stages if stage.delivery.role in ("items", "categories")
    ]
    sources_settings = space.collect("FROM settings ORDER BY source", settings=derived.sources).rows()
    respelt = derived.respelt_categories.sort("category").rows()
    # A rule for one supplier concerns only the months in which it was paid.
    with_rule = derived.category_rules["supplier_id"].drop_nulls().unique().to_frame("with_rule")
    months = space.collect(
        f"""
        SELECT month, sum(orders)::BIGINT, sum(digest)::TEXT, list(load_id) || list(lines_load_id), list(with_rule)
        FROM (
            SELECT month, load_id, coalesce(piece, basket) // {ROWS_PER_LOAD} AS lines_load_id, with_rule,
                count(*) FILTER (piece IS NULL OR piece = basket) AS orders,
                sum(hash(hash(version, basket, piece, order_id, is_overlap, buyer_id, company_id, supplier_id, rate)))
                    AS digest
            FROM orders LEFT JOIN (SELECT lead, version AS piece FROM pieces) ON lead = basket
            LEFT JOIN suppliers ON with_rule = supplier_id
            GROUP BY ALL
        )
        GROUP BY month ORDER BY month""",
        suppliers=space.frame(with_rule),
        orders=derived.orders_in(derived.stages),
        pieces=derived.pieces,
    )
    inputs = {}
    for day, orders, digest, loads, suppliers in months.iter_rows():
        stages = [stage for stage in derived.stages if stage.delivery.load_id in loads]
        files = [stage.folder.name for stage in stages]
        rules = derived.category_rules.filter(
            pl.col("supplier_id").is_in(suppliers) | pl.col("supplier_id").is_null()
        )
        made_from = (digest, files, masters, sources_settings, rules.to_dicts(), respelt)
        inputs[Month.of(day)] = _Inputs(
            fingerprint(VERSION, core.ORDER_LINES.schema, core.ITEMS.schema, made_from), orders, stages
        )
    return inputs


def _fingerprints(ledger: Ledger, inputs: dict[Month, _Inputs], settings: Settings) -> dict[Month, str]:
    """Of each month's inputs, and of the stored orders that its invoices may match."""
    revisions = ledger.months("rows", core.ORDERS.name)
    matching = (settings.matching, settings.currency)
    return {
        month: fingerprint(own.fingerprint, matching, [*map(revisions.get, months_in_reach(month, settings))])
        for month, own in inputs.items()
    }


def _stale(ledger: Ledger, fingerprints: dict[Month, str]) -> list[Month]:
    stored = ledger.months("inputs", core.ORDERS.name)
    emptied = ledger.months("rows", core.ORDERS.name).keys() - fingerprints
    return sorted(emptied | {month for month, value in fingerprints.items() if value != stored.get(month)})


def _batches(inputs: dict[Month, _Inputs], stale: list[Month]) -> Iterator[list[Month]]:
    """Runs of stale months with no other orders between them, oldest first."""
    batch: list[Month] = []
    for month in inputs:
        if batch and (month not in stale or sum(inputs[m].orders for m in (*batch, month)) > BATCH_ORDERS):
            yield batch
            batch = []
        if month in stale:
            batch.append(month)
    if batch:
        yield batch


def _write(
    store: Store, derived: Derived, months: list[Month], inputs: dict[Month, _Inputs], settings: Settings
) -> None:
    stages = [stage for stage in derived.stages if any(stage in inputs[month].stages for month in months)]
    earlier = _stored(core.ORDERS, months_in_reach(months[0], settings))
    with workspace(store.connection) as space:
        resolved = query(f"FROM orders WHERE {_spanning('month', months)}", orders=derived.orders_in(stages))
        orders = with_matches(space, space.materialised(resolved), earlier, settings)
        staged = space.parquet(files_of(stages, "lines"), empty_frames()["lines"])
        refuse_lines_in_other_currencies(space, orders, staged, derived.pieces)
        lines = lines_of(orders, staged, derived.pieces, derived.masters, derived.sources)
        lines = with_usual_spellings(space, lines, derived.respelt_categories)
        _insert(space, core.ORDER_LINES, with_categories(space, lines, derived.category_rules), months)
        _insert(space, core.ORDERS, with_line_totals(orders, _stored(core.ORDER_LINES, months)), months)


def _insert(space: Workspace, table: Table, rows: Relation, months: Sequence[Month]) -> None:
    """Rows are checked once they are in: a fault ends the run, which undoes the transaction."""
    space.connection.execute(f"INSERT INTO {table.name} SELECT {', '.join(table.column_names)} FROM ({rows})")
    check(space, table, _stored(table, months))


def _stored(table: Table, months: Sequence[Month]) -> Relation:
    return Relation(f"FROM {table.name} WHERE {_spanning(table.partition, months)}")


def _spanning(column: str, months: Sequence[Month]) -> str:
    """A range lets DuckDB skip the other months' rows, which a long list does not."""
    return f"{column} BETWEEN '{min(months).first_day}' AND '{max(months).first_day}'" if months else "false"
