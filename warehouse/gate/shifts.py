"""Signs that a file's columns have shifted: a field holds another kind of value than it used to."""

from collections import Counter, defaultdict

from ...schemas.month import Month
from ..reading.currencies import MEANINGS
from ..store import Store

MIN_ROWS = 5
RARE = 0.1
"""A kind of value that had at most this share of a field the month before is out of place there."""

_KINDS = """
    WITH counted AS (
        SELECT source, month, 'category' AS field, category AS value, count(*) AS rows
        FROM core.order_lines WHERE category_basis = 'given' GROUP BY ALL
        UNION ALL
        SELECT source, month, field, value, count(*)
        FROM (
            SELECT source, month, source_buyer AS buyer, source_company AS company, source_supplier AS supplier
            FROM core.orders
        ) UNPIVOT (value FOR field IN (buyer, company, supplier))
        GROUP BY ALL
    ),
    first_seen AS (SELECT source, value, arg_min(field, (month, -rows, field)) AS home FROM counted GROUP BY ALL)
    SELECT
        source, month, field,
        CASE
            WHEN list_contains(?, value) THEN 'currency codes'
            WHEN length(regexp_replace(value, '\\pN', '', 'g')) * 2 <= length(value) THEN 'numbers or codes'
            WHEN home <> field THEN 'the values of ' || home
            ELSE 'names'
        END AS kind,
        sum(rows)::BIGINT
    FROM counted JOIN first_seen USING (source, value) GROUP BY ALL ORDER BY ALL
"""


def shifted_columns(store: Store) -> dict[tuple[str, Month], dict[str, object]]:
    """For each source and month, the field with the largest share of values that are out of place."""
    codes = [code for code, meanings in MEANINGS.items() if meanings == (code,)]
    kinds: dict[tuple[str, str], dict[Month, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for source, day, field, kind, rows in store.sql(_KINDS, codes).iter_rows():
        kinds[source, field][Month.of(day)][kind] = rows
    shifts: dict[tuple[str, Month], list[tuple[float, str, str]]] = defaultdict(list)
    for (source, field), months in kinds.items():
        before: Counter[str] = Counter()
        for month, now in months.items():
            if min(before.total(), now.total()) >= MIN_ROWS:
                odd = (
                    (rows / now.total(), field, k)
                    for k, rows in now.items()
                    if before[k] <= RARE * before.total()
                )
                shifts[source, month].append(max(odd, default=(0.0, field, "")))
            # Against the month before, so that a change that was accepted is usual from then on.
            before = now if now.total() >= MIN_ROWS else before + now
    return {
        key: dict(zip(("shifted", "field", "kind"), max(found), strict=True)) for key, found in shifts.items()
    }
