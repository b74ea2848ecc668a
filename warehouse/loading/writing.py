"""Writes the orders, lines and items of the months in which the resolved orders have changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil

import polars as pl

from ...schemas.month import Month
from ...schemas.tables import core
from ...schemas.validation import validated
from ..bulk import inserting
from ..ledger import fingerprint
from ..store import Store
from .categories import categorised
from .derive import Derived
from .lines import lines_of, new_items
from .money import refuse_lines_in_other_currencies
from .progress import Progress
from .relations import Relation, Workspace, query
from .staging import ROWS_PER_LOAD, Stage, empty_frames, files_of

VERSION = 2
# The lines of about this many orders are in memory at once. Small months are written together.
BATCH_ORDERS = 60_000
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


def write_changed_months(store: Store, space: Workspace, derived: Derived, progress: Progress) -> list[Month]:
    """Returns the months that had orders, and whose orders or lines are now others."""
    fingerprints, sizes, sources = _month_fingerprints(space, derived)
    stored = store.ledger.months("inputs", core.ORDERS.name)
    had_orders = store.ledger.months("rows", core.ORDERS.name)
    changed = sorted(
        m for m in {*fingerprints, *had_orders} if m not in stored or fingerprints.get(m) != stored[m]
    )
    if not changed:
        return []
    before = _booked(store, [month for month in changed if month in had_orders])
    with (
        store.rewriting(core.ORDERS, changed),
        store.rewriting(core.ORDER_LINES, changed),
        inserting(store.connection, core.ORDERS.name) as add_orders,
        inserting(store.connection, core.ORDER_LINES.name) as add_lines,
    ):
        for batch in _batches(changed, sizes):
            progress("Writing orders", changed.index(batch[0]), len(changed))
            stages = [stage for stage in derived.stages if any(stage in sources[month] for month in batch)]
            for orders in _slices(derived.orders, batch, sum(sizes.get(month, 0) for month in batch)):
                lines = _lines(space, derived, orders, stages)
                add_lines(validated(core.ORDER_LINES, lines))
                add_orders(validated(core.ORDERS, _with_remainders(space.collect(orders), lines)))
    for month in changed:
        store.ledger.set("inputs", core.ORDERS.name, month, fingerprints.get(month))
    progress("Writing orders", len(changed), len(changed))
    known = {*fingerprints, *store.ledger.months("rows", core.ITEMS.name)}
    later = [month for month in known if month >= changed[0]]
    store.replace(core.ITEMS, space.collect(new_items(changed[0].first_day)), later)
    return [month for month, now in _booked(store, list(before)).items() if now != before[month]]


def _booked(store: Store, months: Sequence[Month]) -> dict[Month, list[str | None]]:
    digests = [store.digests(table, months, columns) for table, columns in _BOOKED.items()]
    return {month: [digest.get(month) for digest in digests] for month in months}


def _month_fingerprints(
    space: Workspace, derived: Derived
) -> tuple[dict[Month, str], dict[Month, int], dict[Month, list[Stage]]]:
    """For each month: a fingerprint of all that its rows are made from, its orders, and the files of its lines."""
    masters = [
        stage.folder.name for stage in derived.stages if stage.delivery.role in ("items", "categories")
    ]
    sources_settings = space.collect("FROM settings ORDER BY source", settings=derived.sources).rows()
    months = space.collect(
        f"""
        SELECT month, count(*) FILTER (piece IS NULL OR piece = basket), bit_xor(hash(hash(o), piece)),
            list(DISTINCT coalesce(piece, basket) // {ROWS_PER_LOAD}), list(DISTINCT supplier_id)
        FROM orders o LEFT JOIN (SELECT lead, version AS piece FROM pieces) ON lead = basket
        WHERE total IS NOT NULL GROUP BY month""",
        orders=derived.orders,
        pieces=derived.pieces,
    )
    fingerprints, sizes, sources = {}, {}, defaultdict(list)
    for day, orders, digest, loads, suppliers in months.iter_rows():
        month = Month.of(day)
        sources[month] = [stage for stage in derived.stages if stage.delivery.load_id in loads]
        made_from = [stage.folder.name for stage in sources[month]]
        # A rule for one supplier concerns only the months in which it was paid.
        rules = derived.category_rules.filter(pl.col("supplier_id").is_in(suppliers).fill_null(True))
        fingerprints[month] = fingerprint(
            VERSION, core.ORDER_LINES.schema, digest, made_from, masters, sources_settings, rules.to_dicts()
        )
        sizes[month] = orders
    return fingerprints, sizes, sources


def _batches(months: list[Month], sizes: dict[Month, int]) -> Iterator[list[Month]]:
    batch: list[Month] = []
    for month in months:
        if batch and sum(sizes.get(member, 0) for member in (*batch, month)) > BATCH_ORDERS:
            yield batch
            batch = []
        batch.append(month)
    if batch:
        yield batch


def _slices(orders: Relation, months: list[Month], size: int) -> Iterator[Relation]:
    """Equal ids fall in one slice, where the check of the key would find them."""
    days = ", ".join(f"'{month.first_day}'" for month in months)
    # A range lets DuckDB skip the other months' rows, which a long list does not.
    in_months = f"month BETWEEN '{months[0].first_day}' AND '{months[-1].first_day}' AND month IN ({days})"
    for number in range(slices := ceil(size / BATCH_ORDERS)):
        wanted = f"{in_months} AND total IS NOT NULL AND hash(order_id) % {slices} = {number}"
        yield query(f"FROM every_order WHERE {wanted}", every_order=orders)


def _lines(space: Workspace, derived: Derived, orders: Relation, stages: list[Stage]) -> pl.DataFrame:
    staged = space.parquet(files_of(stages, "lines"), empty_frames()["lines"])
    lines = space.collect(lines_of(orders, staged, derived.pieces, derived.masters, derived.sources))
    refuse_lines_in_other_currencies(lines)
    return categorised(lines, derived.category_rules)


def _with_remainders(orders: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    baskets = lines["version", "amount"].group_by("version").agg(lines=pl.len(), accounted=pl.sum("amount"))
    remainder = pl.col("total") - pl.col("accounted").fill_null(0)
    joined = orders.join(baskets, on="version", how="left", maintain_order="left")
    return joined.with_columns(pl.col("lines").fill_null(0), remainder=remainder)
