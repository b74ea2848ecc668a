-- Items first ordered in $since or later. Describing each from its first month keeps later orders out of it.
WITH debuts AS (
    SELECT item_id, min(month) AS month
    FROM core.order_lines
    ANTI JOIN (FROM core.items WHERE first_month < $since) USING (item_id)
    WHERE month >= $since AND item_id IS NOT NULL
    GROUP BY item_id
),
wordings AS (
    SELECT item_id, month, supplier_id, item_number, description, count(*) AS uses
    FROM core.order_lines SEMI JOIN debuts USING (item_id, month)
    WHERE month >= $since
    GROUP BY ALL
)
SELECT DISTINCT ON (item_id) *, coalesce(description, item_number) AS name, month AS first_month
FROM wordings
ORDER BY item_id, description IS NULL, uses DESC, description, item_number, supplier_id;
