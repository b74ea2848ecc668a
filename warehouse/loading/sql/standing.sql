-- Nearly every version of a key is new on arrival, still stands and is no copy. Only the others are listed.
CREATE OR REPLACE TEMP TABLE exceptions AS
WITH repeated AS (
    SELECT earlier.source, earlier.key, reissues.earlier, reissues.later
    FROM reissues
    JOIN versions earlier ON earlier.load_id = reissues.earlier
    JOIN versions later ON later.load_id = reissues.later AND later.key = earlier.key
),
with_id AS (
    SELECT
        load_id, key,
        coalesce(fingerprint = lag(fingerprint) OVER by_age, false) AS is_known,
        lead(load_id) OVER by_age IS NULL AS stands
    FROM versions
    WHERE has_id AND hash(source, role, key) IN (
        SELECT hash(source, role, key) FROM versions WHERE has_id GROUP BY ALL HAVING count(*) > 1
    )
    WINDOW by_age AS (PARTITION BY source, role, key ORDER BY load_id)
),
without_id AS (
    SELECT
        source, load_id, key,
        EXISTS (FROM repeated r WHERE r.later = v.load_id AND r.key = v.key) AS is_known,
        NOT EXISTS (FROM repeated r WHERE r.earlier = v.load_id AND r.key = v.key)
        AND NOT EXISTS (
            FROM (SELECT earlier, unnest(days) AS day FROM reissues) r
            WHERE r.earlier = v.load_id AND r.day = v.order_date
        ) AS stands
    FROM versions v
    WHERE NOT has_id
)
FROM (
    SELECT *, 1 AS copy FROM with_id
    UNION ALL
    -- Where files overlap a little, equal rows all stand, as numbered copies.
    SELECT * EXCLUDE (source), row_number() OVER (PARTITION BY source, key, stands ORDER BY load_id) FROM without_id
)
WHERE is_known OR NOT stands OR copy > 1;

CREATE OR REPLACE TEMP MACRO judged(staged) AS TABLE
SELECT s.*, is_known IS true AS is_known, stands IS NOT false AS stands, coalesce(copy, 1) AS copy
FROM query_table(staged) s LEFT JOIN exceptions USING (load_id, key);

CREATE OR REPLACE TEMP VIEW standing_baskets AS FROM judged('versions') WHERE stands AND role = 'lines';
CREATE OR REPLACE TEMP VIEW standing_headers AS FROM judged('headers') WHERE stands;
CREATE OR REPLACE TEMP TABLE standing_masters AS FROM judged('masters') WHERE stands;
