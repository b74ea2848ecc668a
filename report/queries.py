"""What a report reads besides its own month's results. Add such queries here, so that its fingerprint covers them."""

MONTHS_SHOWN = 24

_LOADS = """
    SELECT load_id FROM core.orders WHERE month = this_month()
    UNION SELECT load_id FROM core.order_lines WHERE month = this_month()
    UNION SELECT load_id FROM meta.rejected_rows WHERE date_trunc('month', order_date) = this_month()
"""

FILES = f"""
    SELECT file "File", source "Source", rows_read "Rows read", rows_loaded "Loaded",
        rows_known "Known already", rows_rejected "Rejected", rows_skipped "Not data"
    FROM meta.loads WHERE load_id IN ({_LOADS}) ORDER BY load_id DESC
"""

# Reasons quote the cell at fault, so they are counted without it.
REJECTED = f"""
    SELECT file "File", min(reason) "Reason, with an example", min(row_number) "First row", count(*) "Rows"
    FROM meta.rejected_rows
    WHERE date_trunc('month', order_date) = this_month() OR order_date IS NULL AND load_id IN ({_LOADS})
    GROUP BY load_id, file, regexp_replace(reason, ' holds ''.*''', '') ORDER BY 4 DESC, 1, 2
"""

CHECKS = """
    SELECT replace(check_name, '_', ' ') "Check", source "Source", outcome "Outcome", detail "Detail"
    FROM meta.checks WHERE month = this_month() ORDER BY ALL
"""

RESTATEMENTS = """
    SELECT month "Month", restated_at::DATE "Changed on", cause "Cause", orders_before "Orders before",
        orders_after "Orders after", spend_before "Spend before", spend_after "Spend after"
    FROM meta.restatements WHERE month <= this_month() ORDER BY restated_at DESC, month DESC
"""

SPEND_BY_MONTH = f"""
    SELECT strftime(month, '%Y-%m') AS month, source, spend FROM results.monthly_changes c
    WHERE source <> 'all' AND entity = 'supplier'
        AND c.month BETWEEN this_month() - INTERVAL {MONTHS_SHOWN - 1} MONTH AND this_month()
    ORDER BY sum(spend) OVER (PARTITION BY source) DESC, source, c.month
"""

ALL = (FILES, REJECTED, CHECKS, RESTATEMENTS, SPEND_BY_MONTH)
