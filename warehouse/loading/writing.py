"""Writes the orders, lines and items of the months in which the resolved orders have changed."""

from collections.abc import Callable, Iterator
from math import ceil

import polars as pl

from ...schemas.month import Month
from ...schemas.tables import core
from ..ledger import fingerprint
from ..store import Store
from .money import refuse_lines_in_other_currencies
from .staging import Stage, expose
from .statements import statement

VERSION = (1, core.ORDERS.schema, core.ORDER_LINES.schema)
# The lines of about this many orders are in memory at once. Small months are written together.
BATCH_ORDERS = 250_000

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much of it is done, and how much there is."""


def write_changed_months(store: Store, stages: list[Stage], progress: Progress) -> None:
    recipes, sizes = _recipes(store, stages)
    stored = store.ledger.months("inputs", core.ORDERS.name)
    changed = sorted(month for month in {*recipes, *stored} if recipes.get(month) != stored.get(month))
    for batch in _batches(changed, sizes):
        progress("Writing orders", changed.index(batch[0]), len(changed))
        _write_months(store, stages, batch, sum(sizes.get(month, 0) for month in batch))
        for month in batch:
            store.ledger.set("inputs", core.ORDERS.name, month, recipes.get(month))
    if changed:
        progress("Writing orders", len(changed), len(changed))
        items = store.connection.sql(statement("items"), params={"since": changed[0].first_day}).pl()
        later = [month for month in store.ledger.months("rows", core.ITEMS.name) if month >= changed[0]]
        store.replace(core.ITEMS, items, later)


def _recipes(store: Store, stages: list[Stage]) -> tuple[dict[Month, str], dict[Month, int]]:
    """For each month, a fingerprint of all that its rows are made from, and its number of orders."""
    stage_keys = {stage.delivery.load_id: stage.folder.name for stage in stages}
    masters = [stage.folder.name for stage in stages if stage.delivery.role in ("items", "categories")]
    months = store.sql("""
        SELECT month, count(*), bit_xor(hash(hash(resolved))), list(DISTINCT lines_load_id)
        FROM resolved WHERE total IS NOT NULL GROUP BY month
    """)
    recipes, sizes = {}, {}
    for day, orders, digest, loads in months.iter_rows():
        line_stages = sorted(stage_keys[load_id] for load_id in loads if load_id)
        recipes[Month.of(day)] = fingerprint(VERSION, digest, line_stages, masters)
        sizes[Month.of(day)] = orders
    return recipes, sizes


def _batches(months: list[Month], sizes: dict[Month, int]) -> Iterator[list[Month]]:
    batch: list[Month] = []
    for month in months:
        if batch and sum(sizes.get(member, 0) for member in (*batch, month)) > BATCH_ORDERS:
            yield batch
            batch = []
        batch.append(month)
    if batch:
        yield batch


def _write_months(store: Store, stages: list[Stage], months: list[Month], orders: int) -> None:
    for table in (core.ORDERS, core.ORDER_LINES):
        store.clear(table, months)
    days = ", ".join(f"'{month.first_day}'" for month in months)
    slices = ceil(orders / BATCH_ORDERS)
    for number in range(slices):
        # Equal ids fall in one slice, where the check of the key would find them.
        store.connection.execute(f"""
            CREATE OR REPLACE TEMP VIEW batch AS SELECT rowid AS resolved_row, * FROM resolved
            WHERE month IN ({days}) AND total IS NOT NULL AND hash(order_id) % {slices} = {number}
        """)
        _write_batch(store, stages)


def _write_batch(store: Store, stages: list[Stage]) -> None:
    orders = store.sql("FROM batch")
    loads = set(orders["lines_load_id"].unique())
    expose(store.connection, [stage for stage in stages if stage.delivery.load_id in loads], "lines")
    lines = store.sql(statement("lines"))
    refuse_lines_in_other_currencies(lines)
    store.extend(core.ORDER_LINES, lines)
    baskets = lines.group_by("resolved_row").agg(lines=pl.len(), accounted=pl.col("amount").sum())
    summed = orders.join(baskets, on="resolved_row", how="left", maintain_order="left").with_columns(
        pl.col("lines").fill_null(0), remainder=pl.col("total") - pl.col("accounted").fill_null(0)
    )
    store.extend(core.ORDERS, summed)
