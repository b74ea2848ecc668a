-- Rounding a 128-bit product is slow, and most money is in the project's currency already.
CREATE OR REPLACE TEMP MACRO converted(money, rate) AS
CASE WHEN rate = 1 THEN money ELSE (money * rate)::DECIMAL(38, 6) END;

-- Each order with its players resolved, its rate, and the delivery that holds its lines.
CREATE OR REPLACE TEMP TABLE resolved AS
WITH joined AS (
    SELECT
        h.source, sources.channel, h.key, h.part, h.load_id, h.row_number, h.order_date, h.status,
        h.key || CASE WHEN h.part * h.copy > 1 THEN '#' || (h.part * h.copy) ELSE '' END AS order_id,
        h.copy > 1 AS is_overlap,
        coalesce(list_contains(sources.cancelled_statuses, lower(h.status)), false) AS is_cancelled,
        coalesce(upper(h.currency), sources.currency) AS original_currency,
        coalesce(h.total, basket.amount) AS original_total,
        CASE WHEN h.lines_apart THEN basket.load_id ELSE h.load_id END AS lines_load_id,
        buyer.id AS buyer_id,
        company.id AS company_id,
        supplier.id AS supplier_id,
        coalesce(h.buyer_id, h.buyer_name) AS source_buyer,
        coalesce(h.company_id, h.company_name) AS source_company,
        coalesce(h.supplier_id, h.supplier_name, h.supplier_registration) AS source_supplier,
        h.supplier_id AS source_supplier_id
    FROM standing_headers h
    JOIN sources USING (source)
    JOIN buyer_ids buyer ON buyer.source = h.source AND buyer.mention = h.buyer_mention
    JOIN company_ids company ON company.source = h.source AND company.mention = h.company_mention
    JOIN supplier_ids supplier ON supplier.source = h.source AND supplier.mention = h.supplier_mention
    LEFT JOIN standing_baskets basket
        ON basket.source = h.source AND basket.key = CASE WHEN h.lines_apart THEN h.key END
)
SELECT
    joined.*,
    date_trunc('month', order_date)::DATE AS month,
    rate,
    converted(original_total, rate) AS total,
    NULL::VARCHAR AS matched_source,
    NULL::VARCHAR AS matched_order_id,
    NOT is_cancelled AS is_spend,
    NOT is_cancelled AND original_total >= 0 AS is_activity
FROM joined LEFT JOIN daily_rates USING (original_currency, order_date);
