"""Queries that hold spend against an earlier period, like for like."""

from dataclasses import dataclass
from typing import Any

from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.core import ENTITY_TABLES
from ....schemas.tables.features import CLOSED, SOURCE_MONTHS, UNMATCHED
from ..development.moves import MOVED_SHARE, LastMonths

IS_EMPTY = "check_name = 'orders_swing' AND value = 0"
"""Of meta.checks: a source that usually has orders has none in the month, so a file may be missing."""
_GAPS = f"SELECT source, month FROM {SOURCE_MONTHS.name} WHERE gap"
EMPTY = f"(SELECT source, month FROM meta.checks WHERE {IS_EMPTY} UNION {_GAPS} <> '{UNMATCHED}')"
DELIVERED = f"(FROM core.coverage ANTI JOIN {EMPTY} USING (month, source))"
CLOSING = f"SELECT source FROM ({_GAPS} = '{CLOSED}') WHERE month = this_month()"
"""The sources that closed during the month."""
INVOICED = f"({_GAPS} = '{UNMATCHED}')"
LATE = f"""
    SELECT source FROM {INVOICED}
    WHERE month = this_month() AND month NOT IN (SELECT month FROM {EMPTY})"""
"""The outside sources whose month has invoices for the orders that an earlier one lacks."""
_KNOWN = f"(FROM {DELIVERED} ANTI JOIN {INVOICED} USING (month, source))"


@dataclass(frozen=True)
class Comparison:
    """The last `months` against those `lag` months earlier.

    `rows` have a month, source, company_id, supplier_id and spend.
    """

    last_months: LastMonths
    months: int
    lag: int
    rows: str = "features.volumes"

    @property
    def covered(self) -> str:
        """Each `source` and `month` that the source also covers `earlier`.

        As in `features.coverage.comparable_with`, a marketplace covers both months, or neither. Besides the
        gaps, a sparse source's empty month is left out, so after one the headline differs from `spend_change`.
        """
        covered = f"""(
            SELECT source, month, month IN (SELECT month FROM core.coverage WHERE channel = 'marketplace')
                AS has_marketplace
            FROM {_KNOWN})"""
        return f"""(
            SELECT source, month, (month - INTERVAL {self.lag} MONTH)::DATE AS earlier FROM {covered}
            WHERE month > this_month() - INTERVAL {self.months} MONTH AND month <= this_month()
                AND (source, earlier, has_marketplace) IN (SELECT (source, month, has_marketplace) FROM {covered}))"""

    def changes_by(self, column: str) -> str:
        """For each value of `column`, what was spent `before`, and the `change` since."""
        return (
            f"(SELECT part AS {column}, before, change FROM {self._parts(column)} WHERE change IS NOT NULL)"
        )

    @property
    def total(self) -> str:
        """The same in all, with the count of `months` compared and their `overall` change in all sources but gaps.

        It `is_whole` if its sources cover all spend of both periods. `moved` is what a move took off the change.
        """
        return f"""
            SELECT *, CASE WHEN before > 0 THEN change / before END AS growth,
                (SELECT count(DISTINCT month) FROM {self.covered}) AS months, NOT EXISTS (
                    FROM {self.rows} ANTI JOIN {self._sides} USING (source, month) WHERE {self._in_periods}
                ) AS is_whole
            FROM (
                SELECT sum(before) AS before, sum(change) AS change, sum(overall) AS overall, sum(moved) AS moved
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

    @property
    def _states(self) -> str:
        """Each `source` and compared `month`. It `is_other` if it began or closed, else `is_gap` if it lacks a side."""
        has_closed = "".join(
            f" OR source = '{name}' AND later > DATE '{last.first_day}'"
            for name, last in self.last_months.items()
        )
        return f"""(
            SELECT source, unnest([earlier, later]) AS month,
                coalesce(earlier < began, true) {has_closed} OR coalesce(later >= closed, false) AS is_other,
                NOT is_other AND 2 > (
                    SELECT count(*) FROM {_KNOWN} d WHERE d.source = s.source AND d.month IN (earlier, later)
                ) AS is_gap
            FROM (SELECT DISTINCT earlier, month AS later FROM {self.covered}),
                (SELECT source, min(month) AS began FROM core.coverage GROUP BY 1) s
                LEFT JOIN ({_GAPS} = '{CLOSED}') c(source, closed) USING (source))"""

    def _parts(self, column: str) -> str:
        """For each `part`, the figures of `total`. The rule for `moved` is that of `development.moves`."""
        return f"""(
            WITH sides AS {self._sides}, pairs AS (
                SELECT {column} AS part, company_id, supplier_id, sides.source IS NOT NULL AS is_alike,
                    -- A source that covers no month yet has only just begun.
                    NOT is_alike AND coalesce(u.is_other, true) AS is_other,
                    is_alike OR u.is_gap IS NOT true AS is_known,
                    sum(if({self._is_earlier}, spend, 0)) AS before,
                    sum(if({self._is_earlier}, -spend, spend)) AS change
                FROM {self.rows} LEFT JOIN sides USING (source, month) LEFT JOIN {self._states} u USING (source, month)
                WHERE {self._in_periods} AND month IN (SELECT month FROM sides) GROUP BY ALL
            ), shared AS (
                SELECT *, supplier_id <> '{UNKNOWN}' AND bool_or(is_alike) OVER pair AND bool_or(is_other) OVER pair
                    AS is_shared
                FROM pairs WINDOW pair AS (PARTITION BY company_id, supplier_id)
            ), sums AS (
                SELECT part, sum(before) FILTER (is_alike) AS before, sum(change) FILTER (is_alike) AS alike,
                    sum(change) FILTER (is_known) AS overall,
                    sum(if(is_shared AND is_alike, change, 0)) AS own,
                    sum(if(is_shared AND is_other, -change, 0)) AS offered
                FROM shared GROUP BY 1
            )
            SELECT part, before + greatest(moved, 0) AS before, alike - moved AS change, overall, moved
            FROM (SELECT *, {_at_most(_at_most("offered", "own"), "alike")} AS moved FROM sums))"""


def _at_most(amount: str, limit: str) -> str:
    """Between zero and `limit`, whichever its sign."""
    return f"least(greatest({amount}, least({limit}, 0)), greatest({limit}, 0))"


def moves_remark(*totals: dict[str, Any]) -> str:
    return " Trade that seems to have moved to or from other sources counts too." * any(
        total["moved"] for total in totals
    )


def offset_remark(total: dict[str, Any], earlier: str) -> str:
    """A template for `total`, where the sources left out offset much of its change, or more than all.

    Only the reader can know whether they are the same trade under other names.
    """
    change, overall = total["change"], total["overall"]
    is_offset = 1 - overall / change > MOVED_SHARE if change else total["moved"] and overall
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
