"""Says which months a run has changed, by how much, and why."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from decimal import Decimal

from ...schemas.month import Month
from ...schemas.wording import listed
from ..journal.entries import Answer, Booking, Configuration, Format, Move, Restatement, Unload
from ..journal.journal import Journal
from ..store import Store


def changes_since_booking(store: Store, now: Booking, rewritten: Collection[Month]) -> list[Restatement]:
    """For each month that had orders, has some from an earlier file, or was analysed.

    `rewritten` have changed, even if their totals have not.
    """
    journal, nothing = store.journal, (0, Decimal())
    if not (before := journal.last(Booking)):
        return []
    of_old_files = store.sql("SELECT DISTINCT month FROM core.orders WHERE load_id <= ?", before.through)
    loaded = {
        *before.months,
        *of_old_files["month"],
        *(month.first_day for month in store.ledger.analysed_months()),
    }
    days = [
        day
        for day in sorted(loaded)
        if before.months.get(day, nothing) != now.months.get(day, nothing) or Month.of(day) in rewritten
    ]
    if not days:
        return []
    new = {d.load_id: d.file for d in journal.active if before.through < d.load_id <= now.through}
    in_month = store.sql(
        """
        SELECT month, list(DISTINCT load_id)
        FROM (SELECT month, load_id FROM core.orders UNION ALL SELECT month, load_id FROM core.order_lines)
        WHERE load_id > ? GROUP BY month""",
        before.through,
    )
    others, loads = list(_other_causes(journal)), dict(in_month.iter_rows())
    changes = []
    for day in days:
        # A file can also change a month by what it lacks.
        files = sorted({new[load_id] for load_id in loads.get(day, () if others else new)})
        (orders_before, spend_before), (orders_after, spend_after) = (
            b.months.get(day, nothing) for b in (before, now)
        )
        changes.append(
            Restatement(
                month=day,
                restated_at=datetime.now(UTC).replace(tzinfo=None),
                cause="; ".join([f"loaded {listed(files)}"] * bool(files) + others)
                or "a new version of Spendtide",
                orders_before=orders_before,
                orders_after=orders_after,
                spend_before=spend_before,
                spend_after=spend_after,
            )
        )
    return changes


def _other_causes(journal: Journal) -> Iterator[str]:
    earlier, recent = journal.entries[: journal.booked_entries], journal.entries[journal.booked_entries :]
    for entry in recent:
        if isinstance(entry, Unload):
            yield f"{'put back' if entry.undo else 'unloaded'} {journal.deliveries[entry.load_id].file}"
        elif isinstance(entry, Move):
            yield f"moved {journal.deliveries[entry.load_id].file} to {entry.source}"
        elif isinstance(entry, Answer):
            yield f"answered {entry.review_id} with {entry.choice}"
        elif isinstance(entry, Format):
            yield f"upgraded to format {entry.version}"
    was = next((entry for entry in reversed(earlier) if isinstance(entry, Configuration)), None)
    if was and (now := journal.last(Configuration)):
        if was.currency != now.currency:
            yield f"changed the currency from {was.currency} to {now.currency}"
        if was.loading != now.loading:
            yield "changed the settings"
        for name in sorted({*was.files, *now.files} - {"settings"}):
            if was.files.get(name) != now.files.get(name):
                yield f"changed the {name}"
