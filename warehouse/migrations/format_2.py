"""Format 1 listed deliveries in deliveries.json, and kept runs and restatements only in the database."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Any

from ...schemas.errors import JournalError
from ...schemas.project import Project
from ..database import Connection
from ..journal.entries import Booking, Delivery, Entry, Identities, Restatement, Run, Unload
from ..journal.journal import Journal

OLD_LOG = "deliveries.json"


def migrate(build: Connection) -> None:
    """No column is renamed or retyped, so the declarations do the rest. Deliveries are read again."""
    build.execute("DELETE FROM meta.ledger WHERE kind = 'inputs' AND name LIKE 'core%'")
    # A review may keep the old lines in the books for a while.
    build.execute("""
        CREATE OR REPLACE TABLE core.order_lines AS
        SELECT *, CASE WHEN category <> 'unclassified' THEN 'given' END AS category_basis FROM core.order_lines""")


def journal_entries(project: Project, databases: Sequence[Connection]) -> Iterator[Entry]:
    """From whatever survives of the log and of the databases."""
    newest = max(databases, key=lambda database: len(_rows(database, "FROM meta.runs")), default=None)
    loads = _rows(newest, "FROM meta.loads") if newest else []
    deliveries = {
        load["load_id"]: load
        | {"path": f"inbox/{load['file']}", "delivered_at": load["delivered_at"].replace(tzinfo=UTC)}
        for load in loads
    }
    deliveries |= {entry["load_id"]: entry for entry in _logged(project)}
    for load_id, entry in sorted(deliveries.items()):
        yield Delivery.model_validate(entry)
        if entry.get("unloaded"):
            yield Unload(load_id=load_id)
    if newest:
        yield from map(Run.model_validate, _rows(newest, "FROM meta.runs ORDER BY started_at"))
        restatements = _rows(newest, "FROM meta.restatements ORDER BY restated_at, month")
        yield from map(Restatement.model_validate, restatements)
        for entity, table in (("buyer", "buyers"), ("company", "companies"), ("supplier", "suppliers")):
            ids = _rows(newest, f"SELECT {entity}_id AS id FROM core.{table} ORDER BY first_month, id")
            yield Identities(entity=entity, issued=[row["id"] for row in ids])
        yield _booking(newest, loads)


def refuse_later_log(project: Project, journal: Journal) -> None:
    """0.1.0 may have been run again, on a backup that was put back beside an unfinished upgrade's journal."""
    delivered = {(delivery.load_id, delivery.sha256) for delivery in journal.deliveries.values()}
    unloaded = {unload.load_id for unload in journal.all(Unload)}
    for entry in _logged(project):
        if (entry["load_id"], entry["sha256"]) not in delivered or (
            entry.get("unloaded") and entry["load_id"] not in unloaded
        ):
            raise JournalError(
                f"Spendtide 0.1.0 has loaded or unloaded {entry['path']} since {project.journal} was begun. "
                f"Remove that journal to upgrade anew, or {OLD_LOG} beside it to go on from the journal."
            )


def _logged(project: Project) -> list[dict[str, Any]]:
    log = project.private / OLD_LOG
    try:
        return json.loads(log.read_bytes()) if log.exists() else []
    except ValueError as error:
        raise JournalError(
            f"{log} is damaged. Restore it from a backup. Or take unloaded files out of the inbox, and replace its "
            "text with []."
        ) from error


def _booking(database: Connection, loads: list[dict[str, Any]]) -> Booking:
    months = _rows(
        database,
        """SELECT month, count(*) FILTER (is_activity) AS orders, coalesce(sum(total) FILTER (is_spend), 0) AS spend
        FROM core.orders GROUP BY month ORDER BY month""",
    )
    return Booking(
        through=max((load["load_id"] for load in loads), default=0),
        months={row["month"]: (row["orders"], row["spend"]) for row in months},
        rejected={load["load_id"]: load["rows_rejected"] for load in loads},
    )


def _rows(database: Connection, query: str) -> list[dict[str, Any]]:
    return database.sql(query).pl().to_dicts()
