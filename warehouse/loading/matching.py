"""One purchase seen by two systems counts once: as the marketplace's order, not as its invoice."""

from collections import Counter
from itertools import chain

import polars as pl

from ...schemas.month import Month
from ...schemas.settings.project import Settings
from ...schemas.tables.core import MATCHED, ORDERS
from ..database import literal
from .relations import Relation, Workspace, query
from .shapes import MENTIONS

_PURCHASES = """
    SELECT version, load_id, source, channel, order_id, order_date, month, company_id, supplier_id, original_currency,
        original_total, {number} AS number, NULL::BIGINT AS part_of
    FROM orders WHERE not_spend_reason IS NULL AND original_total <> 0"""
_WITH_SUMS = """
    WITH parts AS MATERIALIZED (
        SELECT * REPLACE (CASE WHEN count(number) OVER invoice > 1 THEN ~min(version) OVER invoice END AS part_of)
        FROM purchases WHERE number IS NOT NULL
        WINDOW invoice AS (PARTITION BY source, number, order_date, company_id, supplier_id, original_currency)
    )
    FROM purchases WHERE number IS NULL
    UNION ALL FROM parts
    UNION ALL BY NAME
    SELECT part_of AS version, min(load_id) AS load_id, source, channel, min(order_id) AS order_id, order_date, month,
        company_id, supplier_id, original_currency, sum(original_total) AS original_total
    FROM parts WHERE part_of IS NOT NULL GROUP BY ALL HAVING sum(original_total) <> 0"""
# A day's equal orders are paired as one lot, or thousands of them would make millions of pairs.
_ELIGIBLE = """
    SELECT version, part_of, source, order_id, order_date, month, supplier_id, channel = 'outside' AS is_invoice,
        original_currency, original_total::DOUBLE AS value,
        CASE WHEN list_contains([{naming}]::TEXT[], source) THEN company_id END AS company,
        hash({named}, original_currency) AS parties,
        hash(source, order_date, parties, company, value) AS lot
    FROM purchases WHERE '(unknown)' NOT IN ({named})"""
SAME_PARTIES = "o.parties = i.parties AND coalesce(o.company = i.company AND o.company <> '(unknown)', true)"
# Months come in order and an invoice never sees a later one, so new orders change no earlier match.
_CANDIDATES = f"""
    SELECT i.version AS invoice, i.part_of, i.source AS system, o.lot, i.factor <> 1 AS has_vat,
        o.order_date > i.order_date AS is_early
    FROM invoices i
    JOIN (SELECT DISTINCT lot, order_date, month, parties, company, value FROM eligible WHERE NOT is_invoice) o
        ON {SAME_PARTIES} AND {{same_amount}}
    WHERE {{in_time}} AND o.month <= i.month
    ORDER BY i.month, i.part_of IS NOT NULL, has_vat, is_early, i.version < 0, i.order_date, i.source, i.order_id"""
_ORDERS = """
    SELECT lot, source, order_id FROM eligible SEMI JOIN candidates USING (lot)
    ORDER BY order_date, source, order_id"""
_TAKEN = """
    SELECT i.source AS system, lot, count(DISTINCT o.order_id) AS taken
    FROM eligible o JOIN (FROM earlier WHERE matched_order_id IS NOT NULL) i
        ON o.source = i.matched_source AND o.order_id = i.matched_order_id
    GROUP BY ALL"""
_PARTS = "SELECT part_of AS invoice, version FROM eligible WHERE part_of IS NOT NULL"
_MATCHES = pl.Schema({"invoice": pl.Int64(), "source": pl.String(), "order_id": pl.String()})


def months_in_reach(month: Month, settings: Settings) -> list[Month]:
    return settings.matching.reach(month) if _has_both_channels(settings) else []


def with_matches(space: Workspace, orders: Relation, earlier: Relation, settings: Settings) -> Relation:
    """`orders` are those of some consecutive months, and `earlier` the rows of core.orders in reach of them."""
    matches = (
        _matches(space, orders, earlier, settings) if _has_both_channels(settings) else _MATCHES.to_frame()
    )
    return query(
        f"""
        SELECT
            o.* EXCLUDE (not_spend_reason), m.source AS matched_source, m.order_id AS matched_order_id,
            coalesce(o.not_spend_reason, CASE WHEN m.invoice IS NOT NULL THEN '{MATCHED}' END)
                AS not_spend_reason,
            o.not_spend_reason IS NOT DISTINCT FROM 'cancelled' AS is_cancelled,
            o.not_spend_reason IS NULL AND m.invoice IS NULL AS is_spend,
            is_spend AND original_total >= 0 AS is_activity
        FROM orders o LEFT JOIN matches m ON m.invoice = o.version""",
        orders=orders,
        matches=space.frame(matches),
    )


def spend_orders(space: Workspace, every_order: Relation, settings: Settings) -> Relation:
    matched = with_matches(space, every_order, space.frame(ORDERS.empty()), settings)
    return query("FROM orders WHERE is_spend", orders=matched)


def _has_both_channels(settings: Settings) -> bool:
    return len({source.channel for source in settings.sources.values()}) > 1


def both_name_companies(settings: Settings) -> bool:
    return len({settings.sources[name].channel for name in _naming_companies(settings)}) > 1


def all_name_companies(settings: Settings) -> bool:
    return len(_naming_companies(settings)) == len(settings.sources)


def _naming_companies(settings: Settings) -> list[str]:
    return [
        name
        for name, source in settings.sources.items()
        if any(
            export and not export.columns.keys().isdisjoint(MENTIONS["company"])
            for export in (source.orders, source.lines)
        )
    ]


def purchases_in(orders: Relation, settings: Settings) -> Relation:
    """The orders that count. A ledger may have a row for each line of an invoice, so their sum is a purchase too.

    Its `version` is the complement of its first row's, and each of its rows is `part_of` that.
    """
    stated = {
        name
        for source in settings.sources.values()
        for export in source.exports.values()
        for name in export.dimensions
        if source.channel == "outside"
    }
    numbers = ", ".join(f"dimensions->>'{name}'" for name in ("invoice", "reference") if name in stated)
    number = f"CASE WHEN channel = 'outside' THEN coalesce({numbers}) END" if numbers else "NULL"
    purchases = query(_PURCHASES.format(number=number), orders=orders)
    return query(_WITH_SUMS, purchases=purchases) if numbers else purchases


def eligible_orders(orders: Relation, settings: Settings) -> Relation:
    """Those that can be matched, with what `SAME_PARTIES` compares."""
    # As part of the key, the company keeps a join small.
    named = "company_id, supplier_id" if all_name_companies(settings) else "supplier_id"
    naming = ", ".join(map(literal, _naming_companies(settings)))
    return query(_ELIGIBLE.format(named=named, naming=naming), purchases=purchases_in(orders, settings))


def _matches(space: Workspace, orders: Relation, earlier: Relation, settings: Settings) -> pl.DataFrame:
    """The version of each `invoice`, with the source and order_id of the marketplace order behind it."""
    both = query(
        "FROM orders UNION ALL BY NAME FROM earlier WHERE channel = 'marketplace'",
        orders=orders,
        earlier=earlier,
    )
    eligible = space.materialised(eligible_orders(both, settings))
    currencies = space.collect("SELECT DISTINCT original_currency FROM eligible", eligible=eligible)
    invoices = query("FROM eligible WHERE is_invoice", eligible=eligible)
    candidates = space.collect(
        _CANDIDATES.format_map(conditions(settings)),
        eligible=eligible,
        invoices=with_expected(space, invoices, currencies.to_series(), settings),
    )
    taken = space.collect(_TAKEN, earlier=earlier, eligible=eligible)
    candidates = candidates.join(taken, on=["system", "lot"], how="left", maintain_order="left")
    wanted = space.collect(_ORDERS, eligible=eligible, candidates=space.frame(candidates.select("lot")))
    wanted = wanted.with_row_index("place")
    parts = space.collect(_PARTS, eligible=eligible)
    has_whole = pl.col("part_of").is_in(pl.col("invoice").implode()).fill_null(False)
    is_whole = pl.col("invoice").is_in(pl.col("part_of").drop_nulls().implode())
    is_sole = pl.col("invoice").is_unique() & pl.struct("system", "lot").is_unique()
    is_sole &= pl.col("taken").is_null() & ~has_whole & ~is_whole
    sole = candidates.filter(is_sole).join(wanted.unique("lot", keep="first"), on="lot")
    contested = _in_turn(candidates.filter(~is_sole), wanted, parts).join(wanted, on="place")
    matches = pl.concat(rows.select(_MATCHES.names()) for rows in (sole, contested))
    return matches.vstack(matches.join(parts, on="invoice").with_columns(invoice="version").drop("version"))


def conditions(settings: Settings) -> dict[str, str]:
    """In SQL, that order `o` has the `same_amount` as invoice `i` of `with_expected`, and that `i` came `in_time`."""
    own = settings.matching
    return {
        "same_amount": f"floor(o.value) = i.units AND abs(o.value - i.expected) <= {own.tolerance} + 1e-9",
        "in_time": f"i.order_date - o.order_date BETWEEN -{own.days_before} AND {own.days_after}",
    }


def with_expected(
    space: Workspace, invoices: Relation, currencies: pl.Series, settings: Settings
) -> Relation:
    """Each invoice with each value `expected` on its order. Whole `units` of that make for an equality join."""
    # A tolerance is at most 1, so it spans at most three.
    units = ", ".join(f"floor(expected + {side * settings.matching.tolerance})" for side in (-1, 0, 1))
    return query(
        f"""
        SELECT *, unnest(list_distinct([{units}])) AS units
        FROM (SELECT *, value / factor AS expected FROM invoices JOIN factors USING (original_currency))""",
        invoices=invoices,
        factors=space.frame(_vat_factors(currencies, settings)),
    )


def _vat_factors(currencies: pl.Series, settings: Settings) -> pl.DataFrame:
    """A foreign supplier may charge its own country's VAT, or ours."""
    rows = {
        (currency, factor)
        for currency in currencies
        for charged in (currency, settings.currency)
        for factor in settings.matching.factors(charged)
    }
    return pl.DataFrame(sorted(rows), {"original_currency": pl.String, "factor": pl.Float64}, orient="row")


def _in_turn(candidates: pl.DataFrame, orders: pl.DataFrame, parts: pl.DataFrame) -> pl.DataFrame:
    """Each invoice takes the `place` of the oldest free order. An order has one invoice in each outside system.

    The rows of an invoice take an order each if all can, else one together, else those that some can.
    """
    turns = candidates.group_by("invoice", "part_of", "system", "has_vat", "is_early", maintain_order=True)
    turns = turns.agg("lot").select("invoice", "part_of", "system", "lot").rows()
    best_lots = {invoice: lots for invoice, *_, lots in reversed(turns)}
    rows_of = dict(
        parts.join(candidates, on="invoice", how="semi")
        .sort("version")
        .group_by("invoice")
        .agg("version")
        .iter_rows()
    )
    places = dict(
        orders.join(candidates, on="lot", how="semi").sort("place").group_by("lot").agg("place").iter_rows()
    )
    earlier = candidates.select("system", "lot", "taken").drop_nulls().unique()
    taken = Counter({(system, lot): orders for system, lot, orders in earlier.iter_rows()})
    matches: dict[int, int] = {}

    def take_all(system: str, wishes: dict[int, list[int]]) -> bool:
        found, used = {}, Counter()
        for invoice, lots in wishes.items():
            next_free = ((lot, taken[system, lot] + used[system, lot]) for lot in lots)
            if not (free := [(places[lot][n], lot) for lot, n in next_free if n < len(places[lot])]):
                return False
            found[invoice], lot = min(free)
            used[system, lot] += 1
        matches.update(found)
        taken.update(used)
        return True

    for invoice, part_of, system, lots in turns:
        rows = {row: best_lots.get(row, []) for row in rows_of.get(invoice, ())}
        # Where the sum fits the order of one row, the others are its VAT.
        is_collective = rows and set(lots).isdisjoint(chain(*rows.values()))
        if matches.keys().isdisjoint((invoice, part_of, *rows)) and not (
            is_collective and take_all(system, rows)
        ):
            take_all(system, {invoice: lots})
    return pl.DataFrame(list(matches.items()), schema={"invoice": pl.Int64, "place": pl.UInt32}, orient="row")
