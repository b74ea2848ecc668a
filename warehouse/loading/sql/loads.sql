WITH counted AS (
    SELECT
        load_id,
        sum(rows) FILTER (NOT is_known) AS rows_loaded,
        sum(rows) FILTER (stands) AS rows_in_use,
        count(*) FILTER (stands AND copy > 1) AS rows_overlapping
    FROM judged('versions')
    GROUP BY load_id
)
SELECT
    loads.*,
    coalesce(counted.rows_loaded, 0)::BIGINT AS rows_loaded,
    -- Known from an earlier file, or a header that this one repeats.
    (rows_read - rows_rejected - rows_skipped - coalesce(counted.rows_loaded, 0))::BIGINT AS rows_known,
    coalesce(counted.rows_in_use, 0)::BIGINT AS rows_in_use,
    coalesce(counted.rows_overlapping, 0) AS rows_overlapping,
    (SELECT sum(amount) FROM meta.rejected_rows r WHERE r.load_id = loads.load_id) AS amount_rejected
FROM loads LEFT JOIN counted USING (load_id)
ORDER BY load_id;
