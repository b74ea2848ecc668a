"""Derives `core` from the staged deliveries.

Orders are resolved afresh each time, which is what makes every history equal a clean rebuild. Only the
months in which they then differ have their orders and lines written again.
"""

import polars as pl

from ...schemas.settings.project import Settings
from ...schemas.tables import core, meta
from ..store import Store
from .decisions import Decisions
from .identity import resolve
from .lookalikes import proposals
from .matching import match_invoices
from .money import daily_rates
from .overlaps import reissues
from .shapes import MENTIONS
from .staging import Stage, expose
from .statements import statement
from .writing import Progress, write_changed_months

_MASTER_ROLE = {"buyer": "buyers", "company": "companies", "supplier": "suppliers"}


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
    write_changed_months(store, stages, progress)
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
