"""One purchase seen by two systems counts once: as the marketplace's order, not as its invoice."""

from collections import Counter

import polars as pl

from ...schemas.settings.project import Settings
from .relations import Relation, Workspace

_ELIGIBLE = """
    SELECT
        version, source, order_id, order_date, month, channel = 'outside' AS is_invoice,
        hash(company_id, supplier_id, original_currency) AS terms, original_total::DOUBLE AS amount
    FROM orders
    WHERE not_spend_reason IS NULL AND original_total <> 0 AND '(unknown)' NOT IN (company_id, supplier_id)"""


def matched_invoices(space: Workspace, orders: Relation, settings: Settings) -> pl.DataFrame:
    """The version of each `invoice`, with the source and order_id of the marketplace order behind it."""
    if len({source.channel for source in settings.sources.values()}) < 2:
        return pl.DataFrame(schema={"invoice": pl.Int64, "source": pl.String, "order_id": pl.String})
    charges = space.collect(_ELIGIBLE, orders=orders).sort("order_date", "source", "order_id")
    # A day's equal charges are paired as one lot, or thousands of them would make millions of pairs.
    lots = (
        charges.with_row_index("places")
        .group_by("is_invoice", "source", "month", "order_date", "terms", "amount")
        .agg("places")
        .with_row_index("lot")
    )
    matches = _one_to_one(_candidates(lots, settings), lots["places"])
    return charges[list(matches.values())].select(
        charges["version"].gather(list(matches)).alias("invoice"), "source", "order_id"
    )


def _candidates(lots: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Each `lot` of invoices with each `lot_order` that fits it.

    An invoice never sees a later month, so new orders change no earlier match.
    """
    options, expected = settings.matching, pl.col("expected")
    factors = pl.LazyFrame({"factor": options.factors(settings.currency)})
    lots_alone = lots.lazy().drop("places")
    invoices = (
        lots_alone.filter("is_invoice")
        .join(factors, how="cross")
        .with_columns(expected=pl.col("amount") / pl.col("factor"))
        # Whole units of the amount expected on the order make this an equality join.
        .with_columns(low=(expected - options.tolerance).floor(), high=(expected + options.tolerance).floor())
    )
    invoices = pl.concat(
        [
            invoices.with_columns(units="low"),
            invoices.filter(pl.col("low") != pl.col("high")).with_columns(units="high"),
        ]
    )
    orders = lots_alone.filter(~pl.col("is_invoice")).with_columns(units=pl.col("amount").floor())
    days = (pl.col("order_date") - pl.col("order_date_order")).dt.total_days()
    return (
        invoices.join(orders, on=["terms", "units"], suffix="_order")
        .filter(
            (pl.col("amount_order") - expected).abs() <= options.tolerance + 1e-9,
            days.is_between(-options.days_before, options.days_after),
            pl.col("month_order") <= pl.col("month"),
        )
        .select("lot", "lot_order", "source", "month", has_vat=pl.col("factor") != 1, is_early=days < 0)
        .collect(engine="streaming")
    )


def _one_to_one(candidates: pl.DataFrame, places: pl.Series) -> dict[int, int]:
    """Invoices take turns at the oldest free order. An order has one invoice in each outside system."""
    turns = (
        candidates.group_by("month", "has_vat", "is_early", "source", "lot")
        .agg("lot_order")
        .with_columns(invoice=pl.lit(places).gather(pl.col("lot")))
        .explode("invoice")
        .sort("month", "has_vat", "is_early", "invoice")
    )
    wanted = candidates["lot_order"].unique()
    orders = dict(zip(wanted, places.gather(wanted).to_list(), strict=True))
    taken: Counter[tuple[str, int]] = Counter()
    matches = {}
    for invoice, source, lots in turns.select("invoice", "source", "lot_order").iter_rows():
        free = [(orders[lot][used], lot) for lot in lots if (used := taken[source, lot]) < len(orders[lot])]
        if free and invoice not in matches:
            matches[invoice], lot = min(free)
            taken[source, lot] += 1
    return matches
