SELECT source, key AS order_id, 'header' AS waits_for, amount, load_id
FROM standing_baskets ANTI JOIN resolved USING (source, key)
UNION ALL
SELECT source, order_id, 'lines', NULL, load_id FROM resolved WHERE original_total IS NULL
ORDER BY source, order_id;
