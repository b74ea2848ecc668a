"""One purchase seen by two systems counts once: as the marketplace's order, not as its invoice."""

from collections import Counter

import polars as pl

from ...schemas.settings.project import Settings
from .relations import Relation, Workspace, query

# A day's equal orders are paired as one lot, or thousands of them would make millions of pairs.
_ELIGIBLE = """
    SELECT *, original_total::DOUBLE AS amount,
        hash(source, order_date, company_id, supplier_id, original_currency, amount) AS lot
    FROM orders
    WHERE not_spend_reason IS NULL AND original_total <> 0 AND '(unknown)' NOT IN (company_id, supplier_id)"""
# Months come in order and an invoice never sees a later one, so new orders change no earlier match.
_CANDIDATES = """
    -- Whole units of the amount expected on the order make this an equality join.
    WITH invoices AS (
        SELECT *, unnest(list_distinct([floor(expected - $tolerance), floor(expected + $tolerance)])) AS units
        FROM (
            SELECT eligible.*, factor, amount / factor AS expected
            FROM eligible, unnest($factors) factors(factor) WHERE channel = 'outside'
        )
    ),
    lots AS (
        SELECT DISTINCT lot, order_date, month, company_id, supplier_id, original_currency, amount
        FROM eligible WHERE channel = 'marketplace'
    )
    SELECT i.version AS invoice, i.month, i.source AS system, o.lot, i.factor <> 1 AS has_vat,
        o.order_date > i.order_date AS is_early
    FROM invoices i JOIN lots o
        ON o.company_id = i.company_id
        AND o.supplier_id = i.supplier_id
        AND o.original_currency = i.original_currency
        AND floor(o.amount) = i.units
    WHERE abs(o.amount - i.expected) <= $tolerance + 1e-9
        AND i.order_date - o.order_date BETWEEN -$days_before AND $days_after
        AND o.month <= i.month
    ORDER BY i.month, has_vat, is_early, i.order_date, i.source, i.order_id"""
_ORDERS = """
    SELECT lot, source, order_id FROM eligible SEMI JOIN candidates USING (lot)
    ORDER BY order_date, source, order_id"""
_MATCHES = pl.Schema(
    {"invoice": pl.Int64(), "month": pl.Date(), "source": pl.String(), "order_id": pl.String()}
)


def matched_invoices(space: Workspace, orders: Relation, settings: Settings) -> pl.DataFrame:
    """The version and month of each `invoice`, with the source and order_id of the marketplace order behind it."""
    if len({source.channel for source in settings.sources.values()}) < 2:
        return _MATCHES.to_frame()
    options = settings.matching.model_dump(exclude={"vat_rates"})
    options["factors"] = settings.matching.factors(settings.currency)
    eligible = query(_ELIGIBLE, orders=orders)
    candidates = space.connection.sql(query(_CANDIDATES, eligible=eligible), params=options).pl()
    wanted = space.collect(_ORDERS, eligible=eligible, candidates=space.frame(candidates.select("lot")))
    wanted = wanted.with_row_index("place")
    is_sole = pl.col("invoice").is_unique() & pl.struct("system", "lot").is_unique()
    sole = candidates.filter(is_sole).join(wanted.unique("lot", keep="first"), on="lot")
    contested = _in_turn(candidates.filter(~is_sole), wanted).join(wanted, on="place")
    return pl.concat(matches.select(_MATCHES.names()) for matches in (sole, contested))


def _in_turn(candidates: pl.DataFrame, orders: pl.DataFrame) -> pl.DataFrame:
    """Each invoice takes the `place` of the oldest free order. An order has one invoice in each outside system."""
    turns = candidates.group_by("invoice", "month", "system", "has_vat", "is_early", maintain_order=True)
    places = dict(
        orders.join(candidates, on="lot", how="semi").sort("place").group_by("lot").agg("place").iter_rows()
    )
    taken: Counter[tuple[str, int]] = Counter()
    matches = {}
    for invoice, month, system, *_, lots in turns.agg("lot").iter_rows():
        free = [(places[lot][used], lot) for lot in lots if (used := taken[system, lot]) < len(places[lot])]
        if free and invoice not in matches:
            place, lot = min(free)
            matches[invoice] = (invoice, month, place)
            taken[system, lot] += 1
    schema = {"invoice": pl.Int64, "month": pl.Date, "place": pl.UInt32}
    return pl.DataFrame(list(matches.values()), schema=schema, orient="row")
