-- Every version of every key, marked with whether it was known on arrival and whether it still stands.
CREATE OR REPLACE TEMP TABLE history AS
WITH repeated AS (
    SELECT earlier.source, earlier.key, reissues.earlier, reissues.later
    FROM reissues
    JOIN versions earlier ON earlier.load_id = reissues.earlier
    JOIN versions later ON later.load_id = reissues.later AND later.key = earlier.key
),
redelivered AS (
    SELECT
        source, role, key, load_id,
        fingerprint = lag(fingerprint) OVER by_age AS is_known,
        lead(load_id) OVER by_age IS NULL AS stands
    FROM versions
    SEMI JOIN (
        SELECT source, role, key FROM versions WHERE has_id GROUP BY ALL HAVING count(*) > 1
    ) USING (source, role, key)
    WINDOW by_age AS (PARTITION BY source, role, key ORDER BY load_id)
),
with_id AS (
    SELECT
        source, role, key, load_id, rows, amount,
        coalesce(is_known, false) AS is_known,
        coalesce(stands, true) AS stands
    FROM versions LEFT JOIN redelivered USING (source, role, key, load_id)
    WHERE has_id
),
without_id AS (
    SELECT
        source, role, key, load_id, rows, amount,
        EXISTS (FROM repeated r WHERE r.later = v.load_id AND r.key = v.key) AS is_known,
        NOT EXISTS (FROM repeated r WHERE r.earlier = v.load_id AND r.key = v.key)
        AND NOT EXISTS (
            FROM (SELECT earlier, unnest(days) AS day FROM reissues) r
            WHERE r.earlier = v.load_id AND r.day = v.order_date
        ) AS stands
    FROM versions v
    WHERE NOT has_id
)
SELECT *, 1 AS copy FROM with_id
UNION ALL
-- Where files overlap a little, equal rows all stand, as numbered copies.
SELECT *, row_number() OVER (PARTITION BY source, key, stands ORDER BY load_id) FROM without_id;

CREATE OR REPLACE TEMP VIEW standing AS FROM history WHERE stands;

CREATE OR REPLACE TEMP TABLE standing_headers AS
SELECT headers.*, copy FROM headers JOIN standing USING (source, role, key, load_id);

CREATE OR REPLACE TEMP TABLE standing_masters AS
SELECT masters.* FROM masters JOIN standing USING (source, role, key, load_id);
