"""Derives `core` from the staged deliveries.

Orders are resolved afresh each time, which is what makes every history equal a clean rebuild. Only the
months in which they then differ have their orders and lines written again.
"""

from collections.abc import Callable, Iterator
from math import ceil

import polars as pl

from ...schemas.month import Month
from ...schemas.settings.project import Settings
from ...schemas.tables import core, meta
from ..ledger import fingerprint
from ..store import Store
from .decisions import Decisions
from .identity import resolve
from .lookalikes import proposals
from .matching import match_invoices
from .money import daily_rates, refuse_lines_in_other_currencies
from .overlaps import reissues
from .shapes import MENTIONS
from .staging import Stage, expose
from .statements import statement

VERSION = (1, core.ORDERS.schema, core.ORDER_LINES.schema)
# The lines of at most this many orders are in memory at once. Small months are written together.
BATCH_ORDERS = 250_000
_MASTER_ROLE = {"buyer": "buyers", "company": "companies", "supplier": "suppliers"}

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much of it is done, and how much there is."""


def derive(
    store: Store, settings: Settings, stages: list[Stage], decisions: Decisions, progress: Progress
) -> None:
    connection = store.connection
    expose(connection, stages, "versions", "headers", "masters")
    connection.register("sources", _sources(settings))
    connection.register("reissues", reissues(store))
    connection.execute(statement("standing"))
    for entity, table in core.PLAYERS.items():
        ids, players = resolve(entity, _mentions(store, entity), decisions.aliases.filter(entity=entity))
        connection.register(f"{entity}_ids", ids)
        store.replace(table, players.sort(table.key))
    connection.register("daily_rates", daily_rates(store, settings.currency, decisions.rates))
    connection.execute(statement("orders"))
    match_invoices(store, settings)
    _account(store, stages)
    _write_changed_months(store, stages, progress)
    store.overwrite(meta.LOOKALIKES, proposals(store, decisions.aliases))
    connection.execute("DROP TABLE resolved")


def _sources(settings: Settings) -> pl.DataFrame:
    rows = [
        (
            name,
            source.channel,
            source.currency or settings.currency,
            [*map(str.lower, source.cancelled_statuses)],
        )
        for name, source in settings.sources.items()
    ]
    schema = dict.fromkeys(("source", "channel", "currency"), pl.String) | {
        "cancelled_statuses": pl.List(pl.String)
    }
    return pl.DataFrame(rows, schema=schema, orient="row")


def _mentions(store: Store, entity: str) -> pl.DataFrame:
    """A master file's name and registration overrule those on the orders."""
    registration = (
        "coalesce(m.supplier_registration, h.supplier_registration)" if entity == "supplier" else "NULL"
    )
    return store.sql(f"""
        SELECT
            h.source, mention, h.{entity}_id AS id, coalesce(m.{entity}_name, h.{entity}_name) AS name,
            {registration}::VARCHAR AS registration, first_date
        FROM (
            SELECT source, {entity}_mention AS mention, {", ".join(MENTIONS[entity])},
                min(order_date) AS first_date
            FROM standing_headers GROUP BY ALL
        ) h
        LEFT JOIN standing_masters m
            ON m.role = '{_MASTER_ROLE[entity]}' AND m.source = h.source AND m.key = h.{entity}_id
    """)


def _account(store: Store, stages: list[Stage]) -> None:
    def gathered(name: str) -> pl.DataFrame:
        return pl.read_parquet([stage.file(name) for stage in stages], glob=False)

    store.overwrite(meta.WAITING, store.sql(statement("waiting")))
    store.overwrite(meta.REJECTED_ROWS, gathered("rejected") if stages else pl.DataFrame())
    if stages:
        store.connection.register("loads", gathered("load"))
    store.overwrite(meta.LOADS, store.sql(statement("loads")) if stages else pl.DataFrame())


def _write_changed_months(store: Store, stages: list[Stage], progress: Progress) -> None:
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
