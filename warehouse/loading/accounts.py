"""Accounts for every row of every delivery: meta.loads, and the rows that were rejected or skipped."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

import polars as pl

from ...schemas.settings.project import Settings
from ...schemas.tables.inputs import TRADE_ROLES
from ...schemas.tables.meta import LOADS, REJECTED_ROWS, SKIPPED_ROWS
from ...schemas.wording import counted
from ..journal.entries import Booking
from .relations import Relation, Workspace
from .reviews import Doubt
from .staging import Stage, files_of, scan


def masters_with_status(stages: Sequence[Stage]) -> pl.DataFrame:
    """A master's entry always replaces the earlier one."""
    entry, fingerprint = ("source", "role", "key"), pl.col("fingerprint")
    return (
        scan(stages, "masters")
        .with_columns(
            stands=pl.struct(entry).is_last_distinct(),
            is_known=fingerprint.eq_missing(fingerprint.shift().over(entry)),
        )
        .collect()
    )


def loads_of(
    space: Workspace, stages: Sequence[Stage], versions: Relation, masters: Relation
) -> pl.DataFrame:
    """The rows of meta.loads, each with the `value` of its orders as exported and the days that they span."""
    if not stages:
        return LOADS.empty().with_columns(value=None, first_day=None, last_day=None)
    return space.collect(
        """
        WITH counted AS (
            SELECT
                load_id,
                sum(rows) FILTER (NOT is_known)::BIGINT AS loaded,
                sum(rows) FILTER (stands)::BIGINT AS in_use,
                count(*) FILTER (stands AND is_overlap) AS overlapping,
                sum(coalesce(total, amount)) AS value,
                min(order_date) AS first_day,
                max(order_date) AS last_day
            FROM (
                SELECT load_id, rows, stands, is_known, is_overlap, total, amount, order_date FROM versions
                UNION ALL BY NAME SELECT load_id, rows, stands, is_known FROM masters
            )
            GROUP BY load_id
        )
        SELECT
            loads.*, value, first_day, last_day, amount_rejected, amount_skipped,
            coalesce(loaded, 0) AS rows_loaded,
            -- Known from an earlier file, or a header that this one repeats.
            rows_read - rows_rejected - rows_skipped - rows_loaded AS rows_known,
            coalesce(in_use, 0) AS rows_in_use,
            coalesce(overlapping, 0) AS rows_overlapping
        FROM loads LEFT JOIN counted USING (load_id)
        LEFT JOIN (SELECT load_id, sum(amount) AS amount_rejected FROM rejected GROUP BY ALL) USING (load_id)
        LEFT JOIN (SELECT load_id, sum(amount) AS amount_skipped FROM skipped GROUP BY ALL) USING (load_id)
        ORDER BY load_id""",
        skipped=skipped_rows(space, stages),
        loads=space.parquet(files_of(stages, "load"), LOADS.empty()),
        rejected=_rejected(space, stages),
        versions=versions,
        masters=masters,
    )


def unmended_rows(
    space: Workspace, stages: Sequence[Stage], loads: pl.DataFrame, versions: Relation
) -> pl.DataFrame:
    """Rejected rows, but for those whose file was issued again or whose order has come since."""
    if not loads["rows_rejected"].sum():
        return REJECTED_ROWS.empty()
    return space.collect(
        """
        SELECT r.* FROM rejected r JOIN loads l USING (load_id)
        WHERE NOT EXISTS (
            FROM loads later
            WHERE later.source = l.source AND later.role = l.role AND later.load_id > l.load_id AND l.rows_in_use = 0
                AND (l.rows_loaded + l.rows_known > 0 OR later.file = l.file AND later.rows_read = l.rows_read)
                AND (r.order_date BETWEEN date_trunc('month', later.first_day) AND last_day(later.last_day))
                    IS NOT false
        )
        AND NOT EXISTS (
            FROM (FROM versions SEMI JOIN rejected ON ltrim(key, '0') = ltrim(rejected.order_id, '0')) v
            WHERE v.source = l.source AND v.role = l.role AND v.load_id > l.load_id
                AND ltrim(v.key, '0') = ltrim(r.order_id, '0') AND coalesce(v.order_date = r.order_date, true)
        )
        ORDER BY load_id, row_number""",
        rejected=_rejected(space, stages),
        loads=space.frame(loads),
        versions=versions,
    )


def rejection_doubts(
    loads: pl.DataFrame, booking: Booking | None, stages: Mapping[int, Stage], settings: Settings
) -> Iterator[Doubt]:
    """One for each file of which more rows are rejected than when it was last read, with real money on them."""
    for load in loads.filter(pl.col("role").is_in(TRADE_ROLES)).iter_rows(named=True):
        load_id = load["load_id"]
        if (
            not booking
            or (more := load["rows_rejected"] - booking.rejected.get(load_id, load["rows_rejected"])) <= 0
        ):
            continue
        now = load["value"] or Decimal()
        before = booking.values.get(load_id, now + (load["amount_rejected"] or 0))
        if abs(before - now) > settings.review_threshold * float(abs(before)):
            rejected = pl.read_parquet(stages[load_id].file("rejected"), glob=False)
            delivery = stages[load_id].delivery
            currency = settings.sources[delivery.source].currency or settings.currency
            yield Doubt(
                "rejected",
                delivery,
                f"{counted(more, 'row')} of {load['file']} that had been loaded would now be rejected. In row "
                f"{rejected['row_number'][0]}, {rejected['reason'][0]}. Mend spendtide.toml, or accept this.",
                choices={"accept": "Leave those rows out"},
                rows=rejected.head(1).select(
                    "order_date", version=0, currency=pl.lit(currency), value=before - now, spend=before - now
                ),
                about=load["rows_rejected"],
            )


def skipped_rows(space: Workspace, stages: Sequence[Stage]) -> Relation:
    return space.parquet(files_of(stages, "skipped"), SKIPPED_ROWS.empty())


def _rejected(space: Workspace, stages: Sequence[Stage]) -> Relation:
    return space.parquet(files_of(stages, "rejected"), REJECTED_ROWS.empty())
