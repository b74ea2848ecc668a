"""One purchase seen by two systems counts once: as the marketplace's order, not as its invoice."""

import polars as pl

from ...schemas.settings.project import Settings
from ..store import Store
from .statements import statement


def match_invoices(store: Store, settings: Settings) -> None:
    """Marks the matched rows of `resolved`."""
    if len({source.channel for source in settings.sources.values()}) < 2:
        return
    options = settings.matching.model_dump(exclude={"vat_rates"})
    options["factors"] = settings.matching.factors(settings.currency)
    candidates = store.connection.sql(statement("candidates"), params=options).pl()
    store.connection.register("matches", _one_to_one(candidates)).execute("""
        UPDATE resolved
        SET matched_source = matches.source, matched_order_id = matches.order_id, is_spend = false, is_activity = false
        FROM matches WHERE resolved.rowid = matches.invoice
    """)
    store.connection.unregister("matches")


def _one_to_one(candidates: pl.DataFrame) -> pl.DataFrame:
    """Takes pairs in order while both sides are free. An order has one invoice in each outside system."""
    is_sole = pl.col("invoice").is_unique() & pl.struct("invoice_source", "order").is_unique()
    contested = candidates.filter(~is_sole)
    invoices: set[int] = set()
    orders: set[tuple[str, int]] = set()
    taken = []
    for index, (invoice, source, order) in enumerate(
        contested["invoice", "invoice_source", "order"].iter_rows()
    ):
        if invoice not in invoices and (source, order) not in orders:
            invoices.add(invoice)
            orders.add((source, order))
            taken.append(index)
    return pl.concat([candidates.filter(is_sole), contested[taken]])
