"""From the versions that stand to orders: their entities resolved, their money converted."""

import polars as pl

from ...schemas.settings.project import Settings
from .relations import Relation, query
from .shapes import MENTIONS

MASTER_ROLES = {"buyer": "buyers", "company": "companies", "supplier": "suppliers"}


def converted(money: str) -> str:
    """Rounding a 128-bit product is slow, and most money is in the project's currency already."""
    return f"CASE WHEN rate = 1 THEN {money} ELSE ({money} * rate)::DECIMAL(38, 6) END"


def overlaid(dimensions: str, fallback: str) -> str:
    """Each of `dimensions`, or else that of `fallback`. Nulls are taken out first, since in a patch they delete."""
    return f"""
        CASE WHEN {fallback} IS NULL THEN {dimensions} WHEN {dimensions} IS NULL THEN {fallback}
            ELSE json_merge_patch({fallback}, json_merge_patch('{{}}', {dimensions}))::VARCHAR END"""


def source_settings(settings: Settings) -> pl.DataFrame:
    """`no_contract` is NULL for a source that does not say what is on contract."""
    rows = [
        (
            name,
            source.channel,
            source.currency or settings.currency,
            [*map(str.lower, source.off_contract_values)]
            if any("contract" in export.columns for export in source.exports.values())
            else None,
        )
        for name, source in settings.sources.items()
    ]
    texts = dict.fromkeys(("source", "channel", "currency"), pl.String)
    return pl.DataFrame(rows, schema=texts | {"no_contract": pl.List(pl.String)}, orient="row")


def with_status(versions: Relation, statuses: Relation) -> Relation:
    return query(
        """
        SELECT v.*, stands IS NOT false AS stands, is_known IS true AS is_known, is_overlap IS true AS is_overlap,
            coalesce(order_id, key) AS order_id
        FROM versions v LEFT JOIN statuses USING (version)""",
        versions=versions,
        statuses=statuses,
    )


def current(versions: Relation, pieces: Relation) -> Relation:
    """The versions that stand. Where an order's lines came in pieces, the first stands for them all."""
    return query(
        """
        SELECT v.* REPLACE (
            coalesce(p.amount, v.amount) AS amount, coalesce(p.unpriced, v.unpriced) AS unpriced,
            if(lead IS NULL, v.contract, p.contract) AS contract,
            if(lead IS NULL, v.dimensions, p.dimensions) AS dimensions
        )
        FROM versions v LEFT JOIN pieces p USING (version)
        WHERE stands AND version = coalesce(lead, version)""",
        versions=versions,
        pieces=pieces,
    )


def with_source(headers: Relation, sources: Relation) -> Relation:
    """With the source's `channel`, and its currency where they state none."""
    return query(
        """
        SELECT h.* REPLACE (coalesce(upper(h.currency), sources.currency) AS currency), channel
        FROM headers h JOIN sources USING (source)""",
        headers=headers,
        sources=sources,
    )


def mentions(entity: str, headers: Relation, masters: Relation) -> Relation:
    """Each way in which orders name that entity. A master file's name and registration overrule theirs.

    An id without a name also finds the entry that differs in leading zeros, which a spreadsheet drops.
    """
    own_id, name = f"h.{entity}_id", f"{entity}_name"
    registration = (
        "coalesce(m.supplier_registration, h.supplier_registration)" if entity == "supplier" else "NULL"
    )
    companies = "list(DISTINCT company_mention)" if entity == "supplier" else "NULL::UBIGINT[]"
    return query(
        f"""
        SELECT
            h.source, mention, {own_id} AS id, coalesce(m.{name}, h.{name}) AS name,
            {registration}::VARCHAR AS registration, first_date, last_date, orders, loads, companies
        FROM (
            SELECT source, {entity}_mention AS mention, {", ".join(MENTIONS[entity])}, min(order_date) AS first_date,
                -- A refund may come long after the last purchase.
                max(order_date) FILTER (coalesce(total, amount, 0) >= 0) AS last_date,
                count(*) AS orders, list(DISTINCT load_id) AS loads, {companies} AS companies
            FROM headers GROUP BY ALL
        ) h
        LEFT JOIN masters m ON m.role = '{MASTER_ROLES[entity]}' AND m.source = h.source
            AND ltrim(m.key, '0') = ltrim({own_id}, '0') AND (m.key = {own_id} OR h.{name} IS NULL)
        QUALIFY row_number() OVER (PARTITION BY h.source, mention ORDER BY m.key <> {own_id}, m.key) = 1""",
        headers=headers,
        masters=masters,
    )


def orders_by_buyer(entity: str, headers: Relation, mentions: Relation) -> Relation:
    """For each `group` among some mentions, how many of its first and last orders each known buyer placed.

    Staff change over the years, so these are a quarter's orders, or eight where that is more.
    """
    return query(
        f"""
        SELECT "group", buyer, count(*) FILTER (is_first) AS first_orders, count(*) FILTER (is_last) AS last_orders
        FROM (
            SELECT "group", v.source || ':' || coalesce(buyer_id, buyer_name) AS buyer,
                order_date <= first(order_date) OVER oldest + 90 OR rank() OVER oldest <= 8 AS is_first,
                order_date >= first(order_date) OVER newest - 90 OR rank() OVER newest <= 8 AS is_last
            FROM headers v JOIN mentions m ON m.source = v.source AND m.mention = v.{entity}_mention
            WHERE coalesce(buyer_id, buyer_name) IS NOT NULL
            WINDOW oldest AS (PARTITION BY "group" ORDER BY order_date),
                newest AS (PARTITION BY "group" ORDER BY order_date DESC)
        ) GROUP BY ALL""",
        headers=headers,
        mentions=mentions,
    )


def resolved(
    headers: Relation,
    baskets: Relation,
    rates: Relation,
    buyer: Relation,
    company: Relation,
    supplier: Relation,
) -> Relation:
    """Each order that has a total, with the `basket` that holds its lines."""
    return query(
        f"""
        SELECT *, date_trunc('month', order_date)::DATE AS month, {converted("original_total")} AS total
        FROM (
            SELECT
                h.version, h.source, h.channel, h.order_id, h.load_id, h.first_row AS row_number, h.order_date,
                h.status, h.is_overlap, h.currency AS original_currency, rates.rate,
                coalesce(h.not_spend_reason, b.not_spend_reason) AS not_spend_reason,
                coalesce(h.total, h.amount, b.amount) AS original_total,
                CASE WHEN h.has_lines THEN h.version ELSE b.version END AS basket,
                CASE WHEN h.has_lines THEN h.unpriced ELSE b.unpriced END AS unpriced,
                coalesce(h.amount, b.amount, 0) AS priced_total,
                coalesce(h.contract, b.contract) AS contract,
                {overlaid("h.dimensions", "b.dimensions")} AS dimensions,
                CASE WHEN NOT h.has_lines THEN h.dimensions END AS header_dimensions,
                buyer.id AS buyer_id, company.id AS company_id, supplier.id AS supplier_id,
                coalesce(h.buyer_id, h.buyer_name) AS source_buyer,
                coalesce(h.company_id, h.company_name) AS source_company,
                coalesce(h.supplier_id, h.supplier_name, h.supplier_registration) AS source_supplier,
                h.supplier_id AS source_supplier_id
            FROM headers h
            JOIN buyer ON buyer.source = h.source AND buyer.mention = h.buyer_mention
            JOIN company ON company.source = h.source AND company.mention = h.company_mention
            JOIN supplier ON supplier.source = h.source AND supplier.mention = h.supplier_mention
            JOIN rates ON rates.currency = h.currency AND rates.order_date = h.order_date
            LEFT JOIN baskets b ON b.source = h.source AND b.order_id = h.order_id
        )
        WHERE original_total IS NOT NULL""",
        headers=headers,
        baskets=baskets,
        rates=rates,
        buyer=buyer,
        company=company,
        supplier=supplier,
    )


def with_line_totals(orders: Relation, lines: Relation) -> Relation:
    """Only its lines show that an order of no value is a return or a write-off."""
    return query(
        """
        SELECT orders.* REPLACE (is_activity AND (total <> 0 OR buys IS NOT false) AS is_activity),
            coalesce(lines, 0) AS lines, total - coalesce(accounted, 0) AS remainder
        FROM orders LEFT JOIN (
            SELECT source, order_id, count(*) AS lines, sum(amount) AS accounted, bool_or(is_activity) AS buys
            FROM written GROUP BY ALL
        ) USING (source, order_id)""",
        orders=orders,
        written=lines,
    )


def waiting(headers: Relation, baskets: Relation) -> Relation:
    """Lines without a header, and headers that have no total until priced lines come."""
    return query(
        """
        SELECT source, order_id, if(h.version IS NULL, 'header', 'lines') AS waits_for, b.amount,
            coalesce(h.load_id, b.load_id) AS load_id
        FROM headers h FULL JOIN baskets b USING (source, order_id)
        WHERE h.version IS NULL OR coalesce(h.total, h.amount, b.amount) IS NULL
        ORDER BY source, order_id""",
        headers=headers,
        baskets=baskets,
    )
