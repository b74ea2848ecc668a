"""A status or type that a source has not used before may mean that a row is not spend, so it is asked about."""

import hashlib

import polars as pl

from ...schemas.settings.project import Settings
from ...schemas.wording import counted
from ..journal.entries import Answer, Booking, Delivery, Move
from ..journal.journal import Journal
from ..reading.not_spend import NOT_SPEND, Verdicts
from ..reading.statuses import CREDIT, SPEND, meaning, plain
from .relations import Relation, Workspace, query
from .reviews import Doubt

# A ledger that lists invoices with their payments, or their orders, has each purchase twice.
_INVOICES = {("type", "invoice"), ("type", "bill")}
_TWINS = {("type", "payment"): "settle"} | {
    ("type", own): "precede" for own in ("purchase order", "order", "po")
}


def verdicts_of(journal: Journal, source: str) -> Verdicts:
    """The answers that change how the source's files are read."""
    answers = {answer.topic: answer.choice for answer in journal.all(Answer)}
    prefix = _topic(source, "")
    return {
        t.removeprefix(prefix): choice
        for t, choice in answers.items()
        if t.startswith(prefix) and choice != SPEND
    }


def status_doubts(
    space: Workspace, headers: Relation, settings: Settings, journal: Journal
) -> tuple[dict[str, list[str]], list[Doubt]]:
    """The values that are usual in each "source.field", and a doubt about each other one."""
    labelled = query(
        """
        SELECT source, load_id, version, order_date, currency, field, label, coalesce(total, amount, 0) AS value
        FROM (FROM headers WHERE not_spend_reason IS NULL)
        UNPIVOT (label FOR field IN (status, type))""",
        headers=headers,
    )
    values = space.collect(
        """
        SELECT source, field, lower(label), min(label), min(load_id), max(value) > 0
        FROM labelled GROUP BY ALL ORDER BY ALL""",
        labelled=labelled,
    )
    booking = journal.last(Booking) or Booking(through=0, months={})
    answered = {answer.topic for answer in journal.all(Answer)}
    # An answer stays with its source's name, so after a rename or a split it has to be given again.
    sources = {entry.source for entry in (*journal.all(Delivery), *journal.all(Move))}
    disputed = {label for name in sources for label in verdicts_of(journal, name)}
    usual, doubts = {field: [*labels] for field, labels in booking.statuses.items()}, []
    invoicing = {name for name, field, label, *_ in values.iter_rows() if (field, label) in _INVOICES}
    for name, field, folded, label, load_id, is_charged in values.iter_rows():
        source, key = settings.sources[name], f"{name}.{field}"
        first = min(
            d.load_id
            for d in journal.active
            if d.source == name and d.role == journal.deliveries[load_id].role
        )
        if key not in booking.statuses:
            is_early = load_id <= max(first, booking.through)
            usual.setdefault(key, []).extend([folded] * (is_early and label.lower() not in disputed))
        listed = source.spend_statuses is not None and folded in map(str.lower, source.spend_statuses)
        is_mapped = any(field in export.columns for export in source.exports.values())
        is_usual = source.spend_statuses is None and folded in usual[key]
        if meaning(label) == CREDIT:
            fault = is_charged and "but no minus sign"
        elif (field, folded) in _TWINS and name in invoicing:
            fault = f"which may only {_TWINS[field, folded]} its invoices"
        else:
            fault = is_mapped and not (is_usual or meaning(label)) and "which is not known to be spend"
        if fault and not listed and _topic(name, label) not in answered:
            rows = space.connection.sql(
                query("FROM labelled WHERE source = ? AND field = ? AND lower(label) = ?", labelled=labelled),
                params=[name, field, folded],
            )
            doubts.append(
                _doubt(
                    journal.deliveries[load_id], field, label, fault, rows.pl().with_columns(spend="value")
                )
            )
    return usual, doubts


def _doubt(delivery: Delivery, field: str, label: str, fault: str, rows: pl.DataFrame) -> Doubt:
    charges = rows.filter(pl.col("value") > 0)
    topic = _topic(delivery.source, label)
    short = hashlib.sha256(topic.encode()).hexdigest()[:4]
    return Doubt(
        "status",
        delivery,
        f"From {delivery.file} on, the {field} of {counted(rows.height, 'order')} is {label!r}, {fault}.",
        choices={
            SPEND: "They are spend",
            NOT_SPEND: "They are not",
            CREDIT: "They are credits, written without a sign",
        },
        rows=rows,
        leaving={NOT_SPEND: rows, CREDIT: pl.concat([charges, charges])},
        about=f"{plain(label).replace(' ', '_')[:20]}-{short}",
        topic=topic,
    )


def _topic(source: str, label: str) -> str:
    return f"status: {source}: {label.lower()}"
