-- The lines of the orders in `batch`.
WITH priced AS (
    SELECT
        o.* EXCLUDE (load_id, row_number),
        l.* EXCLUDE (source, key, part, role),
        -- What priced lines leave of the total, in millionths, unless they overshoot it.
        CASE WHEN l.amount IS NULL THEN
            ((o.original_total - l.priced_total) * o.rate * 1000000)::HUGEINT
            * (sign(o.original_total - l.priced_total) = sign(o.original_total))::INTEGER
        END AS rest
    FROM lines l
    JOIN batch o ON o.lines_load_id = l.load_id AND o.key = l.key AND o.part = l.part
),
described AS (
    SELECT
        priced.* REPLACE (
            coalesce(priced.description, own.description, shared.description) AS description,
            coalesce(priced.category_id, own.category_id, shared.category_id) AS category_id,
            coalesce(priced.category_name, own.category_name, shared.category_name) AS category_name
        )
    FROM priced
    LEFT JOIN (FROM standing_masters WHERE role = 'items' AND supplier_id IS NOT NULL) own
        ON own.source = priced.source
        AND own.item_number = priced.item_number
        AND own.supplier_id = priced.source_supplier_id
    LEFT JOIN (FROM standing_masters WHERE role = 'items' AND supplier_id IS NULL) shared
        ON shared.source = priced.source AND shared.item_number = priced.item_number
)
SELECT
    resolved_row, d.source, channel, d.order_id, d.order_date, month, d.buyer_id, d.company_id, d.supplier_id, line_number,
    -- Without a supplier, an item number means something only within its source.
    CASE WHEN d.supplier_id = '(unknown)' THEN d.source || ':' ELSE '' END
        || d.supplier_id || '/' || coalesce(d.item_number, lower(d.description)) AS item_id,
    d.item_number,
    d.description,
    coalesce(d.category_name, named.category_name, d.category_id, 'unclassified') AS category,
    d.quantity,
    d.unit,
    converted(d.unit_price, rate) AS unit_price,
    -- Differences of running shares add up to the rest exactly.
    coalesce(
        converted(d.amount, rate),
        (rest * unpriced_rank // unpriced_lines - rest * (unpriced_rank - 1) // unpriced_lines) * 0.000001
    ) AS amount,
    d.amount IS NULL AS is_allocated,
    is_spend,
    is_activity AND coalesce(d.amount, 0) >= 0 AND coalesce(d.quantity, 0) >= 0 AS is_activity,
    nullif(upper(d.currency), original_currency) AS other_currency,
    d.load_id,
    row_number
FROM described d
LEFT JOIN (FROM standing_masters WHERE role = 'categories') named
    ON named.source = d.source AND named.category_id = d.category_id;
