"""Queries that hold spend against an earlier period, like for like."""

from dataclasses import dataclass
from typing import Any

from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.core import ENTITY_TABLES

IS_EMPTY = "check_name = 'orders_swing' AND value = 0"
"""Of meta.checks: a source that usually has orders has none in the month, so a file may be missing."""
_EMPTY = f"(SELECT source, month FROM meta.checks WHERE {IS_EMPTY})"
DELIVERED = f"(FROM core.coverage ANTI JOIN {_EMPTY} USING (month, source))"


@dataclass(frozen=True)
class Comparison:
    """The last `months` against those `lag` months earlier. `rows` have a month, source, supplier_id and spend."""

    months: int
    lag: int
    rows: str = "features.volumes"

    @property
    def covered(self) -> str:
        """Each `source` and `month` that the source also covers `earlier`.

        It is the SQL for `features.coverage.comparable_with`: a marketplace covers both months, or neither.
        """
        covered = f"""(
            SELECT source, month, month IN (SELECT month FROM core.coverage WHERE channel = 'marketplace')
                AS has_marketplace
            FROM {DELIVERED})"""
        return f"""(
            SELECT source, month, (month - INTERVAL {self.lag} MONTH)::DATE AS earlier FROM {covered}
            WHERE month > this_month() - INTERVAL {self.months} MONTH AND month <= this_month()
                AND (source, earlier, has_marketplace) IN (SELECT (source, month, has_marketplace) FROM {covered}))"""

    def changes_by(self, column: str) -> str:
        """For each value of `column`, what was spent `before`, and the `change` since."""
        return f"""(
            SELECT part AS {column}, sum(before) AS before, sum(change) AS change
            FROM {self._parts(column)} WHERE is_counted GROUP BY 1)"""

    @property
    def total(self) -> str:
        """The same in all, with the count of `months` compared and their `overall` change in all sources.

        It `is_whole` if its sources cover all spend of both periods, and `has_moved` if it counts others too.
        """
        return f"""
            SELECT *, CASE WHEN before > 0 THEN change / before END AS growth,
                (SELECT count(DISTINCT month) FROM {self.covered}) AS months, NOT EXISTS (
                    FROM {self.rows} ANTI JOIN {self._sides} USING (source, month) WHERE {self._in_periods}
                ) AS is_whole
            FROM (
                SELECT sum(before) FILTER (is_counted) AS before, sum(change) FILTER (is_counted) AS change,
                    sum(change) FILTER (NOT faces_gap) AS overall,
                    bool_or(is_counted AND NOT is_alike) AS has_moved
                FROM {self._parts("NULL")})"""

    @property
    def _is_earlier(self) -> str:
        return f"month <= this_month() - INTERVAL {self.lag} MONTH"

    @property
    def _in_periods(self) -> str:
        return f"""month > this_month() - INTERVAL {self.months + self.lag} MONTH AND month <= this_month()
            AND (month > this_month() - INTERVAL {self.months} MONTH OR {self._is_earlier})"""

    @property
    def _sides(self) -> str:
        """Each `source` and `month` on either side of the comparison."""
        return f"(SELECT source, unnest([month, earlier]) AS month FROM {self.covered})"

    def _parts(self, column: str) -> str:
        """The compared months in all sources, by supplier and `part`.

        A source that covers only one side counts for the suppliers that it shares with the rest, if that makes their
        change smaller: their trade has moved. They are judged together, or chance would cancel only the falls.
        Spend that only faces an empty month has not moved.
        """
        other_side = f"month + to_months(if({self._is_earlier}, {self.lag}, -{self.lag}))"
        return f"""(
            WITH sides AS {self._sides},
            gaps AS (SELECT source, {other_side} AS month FROM {_EMPTY} WHERE {self._in_periods}),
            parts AS MATERIALIZED (
                SELECT {column} AS part, supplier_id, sides.source IS NOT NULL AS is_alike,
                    gaps.source IS NOT NULL AS faces_gap,
                    sum(if({self._is_earlier}, spend, 0)) AS before,
                    sum(if({self._is_earlier}, -spend, spend)) AS change
                FROM {self.rows} LEFT JOIN sides USING (source, month) LEFT JOIN gaps USING (source, month)
                WHERE {self._in_periods} AND month IN (SELECT month FROM sides) GROUP BY 1, 2, 3, 4
            ), moved AS (
                SELECT supplier_id FROM parts WHERE NOT faces_gap
                GROUP BY 1 HAVING bool_or(is_alike) AND NOT bool_and(is_alike)
                QUALIFY abs(sum(sum(change)) OVER ()) < abs(sum(sum(change) FILTER (is_alike)) OVER ())
            )
            SELECT *, is_alike OR NOT faces_gap AND supplier_id IN (FROM moved) AS is_counted FROM parts)"""


def moves_remark(*totals: dict[str, Any]) -> str:
    return " Trade that seems to have moved to or from other sources counts too." * any(
        total["has_moved"] for total in totals
    )


def offset_remark(total: dict[str, Any], earlier: str) -> str:
    """A template for `total`, where the sources left out offset over half of its change.

    Only the reader can know whether they are the same trade under other names.
    """
    is_offset = total["change"] and total["overall"] / total["change"] < 0.5
    remark = (
        f"Over all sources, the change on {earlier} is {{overall:change}}. "
        "That is the truer figure if trade has moved from one source to another."
    )
    return remark if is_offset else ""


def column_of(part: str) -> str:
    return "category" if part == "category" else f"{part}_id"


def name_of(part: str) -> str:
    """Of the company, supplier or category in the row `t`."""
    if part == "category":
        return "t.category"
    name = f"(SELECT name FROM {ENTITY_TABLES[part].name} WHERE {part}_id = t.{part}_id)"
    return f"if(t.{part}_id = '{UNKNOWN}', 'No named {part}', {name})"
