"""The lines of some orders, priced and described, and the items that they name."""

from datetime import date

from ...schemas.tables.columns import UNCLASSIFIED
from .orders import converted, overlaid
from .relations import Relation, query


def lines_of(
    orders: Relation, lines: Relation, pieces: Relation, masters: Relation, sources: Relation
) -> Relation:
    return _finished(_described(_with_orders(orders, lines, pieces), masters), masters, sources)


def new_items(since: date) -> Relation:
    """Items first ordered in that month or later. Describing each from its first month keeps later orders out."""
    return query(f"""
        WITH debuts AS (
            SELECT item_id, min(month) AS month
            FROM core.order_lines ANTI JOIN (FROM core.items WHERE first_month < '{since}') USING (item_id)
            WHERE month >= '{since}' AND item_id IS NOT NULL
            GROUP BY item_id
        ),
        wordings AS (
            SELECT item_id, month, supplier_id, item_number, description, count(*) AS uses,
                bool_or(amount > 0) AS is_paid
            FROM core.order_lines SEMI JOIN debuts USING (item_id, month)
            WHERE month >= '{since}'
            GROUP BY ALL
        )
        -- DISTINCT ON would take a gigabyte for a million items.
        SELECT *, coalesce(description, item_number) AS name, month AS first_month
        FROM wordings
        QUALIFY rank() OVER (
            PARTITION BY item_id
            ORDER BY description IS NULL, is_paid DESC, uses DESC, description, item_number, supplier_id
        ) = 1
        ORDER BY item_id""")


def _with_orders(orders: Relation, lines: Relation, pieces: Relation) -> Relation:
    return query(
        f"""
        SELECT
            o.* EXCLUDE (load_id, row_number, contract, dimensions),
            l.* EXCLUDE (version, line_number, unpriced_rank, contract, dimensions),
            coalesce(l.contract, o.contract) AS contract,
            {overlaid("l.dimensions", "header_dimensions")} AS dimensions,
            line_number + coalesce(lines_before, 0) AS line_number,
            unpriced_rank + coalesce(unpriced_before, 0) AS unpriced_rank,
            -- What priced lines leave of the total, in millionths, unless they overshoot it.
            CASE WHEN l.amount IS NULL THEN
                ((original_total - priced_total) * rate * 1000000)::HUGEINT
                * (sign(original_total - priced_total) = sign(original_total))::INTEGER
            END AS rest
        FROM lines l LEFT JOIN pieces USING (version) JOIN orders o ON o.basket = coalesce(lead, l.version)""",
        orders=orders,
        lines=lines,
        pieces=pieces,
    )


def _findable(masters: Relation, role: str, key: str) -> Relation:
    """Each entry as `sought`: by its `key` and, if no other is then the same, without the zeros that lead it."""
    return query(
        f"""
        SELECT *
        FROM masters, unnest(list_distinct([{key}, ltrim({key}, '0')])) keys(sought),
            unnest(list_distinct([coalesce(supplier_id, ''), coalesce(ltrim(supplier_id, '0'), '')])) ids(seller)
        WHERE role = '{role}' AND (seller <> '' OR supplier_id IS NULL)
        QUALIFY sought = {key} AND seller = coalesce(supplier_id, '')
            OR count(*) OVER (PARTITION BY source, seller, sought) = 1""",
        masters=masters,
    )


def _described(lines: Relation, masters: Relation) -> Relation:
    return query(
        """
        SELECT l.* REPLACE (
            coalesce(own.item_number, shared.item_number, l.item_number) AS item_number,
            coalesce(l.description, own.description, shared.description) AS description,
            coalesce(l.category_id, own.category_id, shared.category_id) AS category_id,
            coalesce(l.category_name, own.category_name, shared.category_name) AS category_name
        )
        FROM priced l
        LEFT JOIN (FROM items WHERE supplier_id IS NOT NULL) own
            ON own.source = l.source AND own.sought = l.item_number AND own.seller = l.source_supplier_id
        LEFT JOIN (FROM items WHERE supplier_id IS NULL) shared
            ON shared.source = l.source AND shared.sought = l.item_number""",
        priced=lines,
        items=_findable(masters, "items", "item_number"),
    )


def _finished(lines: Relation, masters: Relation, sources: Relation) -> Relation:
    return query(
        f"""
        SELECT
            d.source, d.channel, d.order_id, d.order_date, month, d.buyer_id, d.company_id, d.supplier_id,
            line_number,
            -- A write-off's description is a remark, which must not become the item's name.
            CASE WHEN d.amount = 0 AND d.quantity < 0 THEN NULL
                -- Without a supplier, an item number means something only within its source.
                WHEN d.supplier_id = '(unknown)' THEN d.source || ':' ELSE '' END
                || d.supplier_id || '/' || coalesce(d.item_number, lower(d.description)) AS item_id,
            d.item_number,
            d.description,
            coalesce(d.category_name, named.category_name, d.category_id) AS exported,
            if(lower(exported) IN ('{UNCLASSIFIED}', 'uncategorised', 'uncategorized'), NULL, exported) AS given,
            coalesce(given, '{UNCLASSIFIED}') AS category,
            CASE WHEN given IS NOT NULL THEN 'given' END AS category_basis,
            d.quantity,
            d.unit,
            {converted("d.unit_price")} AS unit_price,
            -- Differences of running shares add up to the rest exactly.
            coalesce(
                {converted("d.amount")},
                (rest * unpriced_rank // unpriced - rest * (unpriced_rank - 1) // unpriced) * 0.000001
            ) AS amount,
            d.amount IS NULL AS is_allocated,
            d.contract,
            CASE WHEN no_contract IS NOT NULL THEN list_contains(no_contract, lower(d.contract)) IS NOT false END
                AS is_off_contract,
            d.dimensions,
            is_spend,
            is_activity AND coalesce(d.amount, 0) >= 0 AND coalesce(d.quantity, 0) >= 0 AS is_activity,
            d.load_id,
            row_number
        FROM described d JOIN sources ON sources.source = d.source
        LEFT JOIN named ON named.source = d.source AND named.sought = d.category_id""",
        described=lines,
        sources=sources,
        named=_findable(masters, "categories", "category_id"),
    )
