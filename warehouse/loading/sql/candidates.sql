-- Each outside order beside the marketplace orders that it could be the invoice of, best first.
-- Months come in order and an invoice never sees a later one, so new orders change no earlier match.
WITH eligible AS (
    SELECT *, rowid AS row, original_total::DOUBLE AS amount FROM resolved
    WHERE NOT is_cancelled AND original_total <> 0 AND '(unknown)' NOT IN (company_id, supplier_id)
),
-- Whole units of the amount expected on the order make this an equality join.
invoices AS (
    SELECT *, unnest(list_distinct([floor(expected - $tolerance), floor(expected + $tolerance)])) AS units
    FROM (
        SELECT eligible.*, factor, amount / factor AS expected
        FROM eligible, unnest($factors) factors(factor) WHERE channel = 'outside'
    )
)
SELECT i.row AS invoice, i.source AS invoice_source, o.row AS "order", o.source, o.order_id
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
    o.order_date, o.source, o.order_id;
