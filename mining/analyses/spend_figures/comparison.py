"""Queries that hold spend against an earlier period, like for like."""

from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.core import ENTITY_TABLES


def covered_in_both(months: int, lag: int) -> str:
    """Each `source` and `month` of the last `months` that the source also covers `lag` months `earlier`.

    It is the SQL for `features.coverage.comparable_with`: a marketplace covers both months, or neither.
    """
    covered = """(
        SELECT source, month, bool_or(channel = 'marketplace') OVER (PARTITION BY month) AS has_marketplace
        FROM core.coverage)"""
    return f"""(
        SELECT source, month, (month - INTERVAL {lag} MONTH)::DATE AS earlier FROM {covered}
        WHERE month > this_month() - INTERVAL {months} MONTH AND month <= this_month()
            AND (source, earlier, has_marketplace) IN (SELECT (source, month, has_marketplace) FROM {covered}))"""


def _compared(months: int, lag: int) -> str:
    """Each `source` and `month` on either side of the comparison."""
    return f"(SELECT source, earlier, unnest([month, earlier]) AS month FROM {covered_in_both(months, lag)})"


def changes_by(column: str, months: int, lag: int) -> str:
    """For each value of `column`, what was spent `before`, and the `change` since."""
    return f"""(
        SELECT {column}, coalesce(sum(spend) FILTER (v.month = earlier), 0) AS before,
            sum(if(v.month = earlier, -spend, spend)) AS change
        FROM features.volumes v JOIN {_compared(months, lag)} USING (source, month)
        WHERE v.month > this_month() - INTERVAL {months + lag} MONTH GROUP BY 1)"""


def total_change(months: int, lag: int) -> str:
    """The same in all. It `is_whole` if it leaves out no spend of either period."""
    return f"""
        SELECT sum(before) AS before, sum(change) AS change, NOT EXISTS (
            FROM features.trade_monthly ANTI JOIN {_compared(months, lag)} USING (source, month)
            WHERE month > this_month() - INTERVAL {months + lag} MONTH AND month <= this_month()
                AND (month > this_month() - INTERVAL {months} MONTH OR month <= this_month() - INTERVAL {lag} MONTH)
        ) AS is_whole FROM {changes_by("source", months, lag)}"""


def column_of(part: str) -> str:
    return "category" if part == "category" else f"{part}_id"


def name_of(part: str) -> str:
    """Of the company, supplier or category in the row `t`."""
    if part == "category":
        return "t.category"
    name = f"(SELECT name FROM {ENTITY_TABLES[part].name} WHERE {part}_id = t.{part}_id)"
    return f"if(t.{part}_id = '{UNKNOWN}', 'No named {part}', {name})"
