"""One purchase seen by two systems counts once: as the marketplace's order, not as its invoice."""

import polars as pl

from ...schemas.settings.project import Settings
from .relations import Relation, Workspace, query

# Months come in order and an invoice never sees a later one, so new orders change no earlier match.
_CANDIDATES = """
    WITH eligible AS (
        SELECT *, original_total::DOUBLE AS amount FROM orders
        WHERE not_spend_reason IS NULL AND original_total <> 0 AND '(unknown)' NOT IN (company_id, supplier_id)
    ),
    -- Whole units of the amount expected on the order make this an equality join.
    invoices AS (
        SELECT *, unnest(list_distinct([floor(expected - $tolerance), floor(expected + $tolerance)])) AS units
        FROM (
            SELECT eligible.*, factor, amount / factor AS expected
            FROM eligible, unnest($factors) factors(factor) WHERE channel = 'outside'
        )
    )
    SELECT i.version AS invoice, i.source AS invoice_source, o.version AS "order", o.source, o.order_id
    FROM invoices i
    JOIN (FROM eligible WHERE channel = 'marketplace') o
        ON o.company_id = i.company_id
        AND o.supplier_id = i.supplier_id
        AND o.original_currency = i.original_currency
        AND floor(o.amount) = i.units
    WHERE abs(o.amount - i.expected) <= $tolerance + 1e-9
        AND i.order_date - o.order_date BETWEEN -$days_before AND $days_after
        AND o.month <= i.month
    ORDER BY
        i.month, i.factor <> 1, o.order_date > i.order_date, i.order_date, i.source, i.order_id,
        o.order_date, o.source, o.order_id"""


def matched_invoices(space: Workspace, orders: Relation, settings: Settings) -> pl.DataFrame:
    """The version of each `invoice`, with the source and order_id of the marketplace order behind it."""
    if len({source.channel for source in settings.sources.values()}) < 2:
        return pl.DataFrame(schema={"invoice": pl.Int64, "source": pl.String, "order_id": pl.String})
    options = settings.matching.model_dump(exclude={"vat_rates"})
    options["factors"] = settings.matching.factors(settings.currency)
    candidates = space.connection.sql(query(_CANDIDATES, orders=orders), params=options).pl()
    return _one_to_one(candidates).select("invoice", "source", "order_id")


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
