"""A company or supplier that the two channels name differently has each purchase twice, so it is asked about."""

import hashlib
from collections.abc import Iterator, Mapping

import polars as pl

from ...schemas.errors import SettingsError
from ...schemas.settings.project import Settings
from ...schemas.tables.columns import UNKNOWN
from ...schemas.wording import counted
from ..journal.entries import Answer
from ..journal.journal import Journal
from .identity.lookalikes import JOIN_CHOICES, join_topic
from .identity.resolve import Resolved
from .matching import both_name_companies, vat_factors
from .relations import Relation, Workspace, query
from .reviews import Doubt

# List prices and round sums recur, so it takes this many amounts that each channel has only once.
FEWEST_AMOUNTS = 5

_PURCHASES = f"""
    FROM (
        SELECT version, load_id, source, order_date, original_currency, original_total AS value,
            unnest(['company', 'supplier']) AS entity, unnest([company_id, supplier_id]) AS id,
            unnest([supplier_id, {{company}}]) AS partner
        FROM orders WHERE not_spend_reason IS NULL AND original_total > 0
    ) WHERE id <> '{UNKNOWN}'"""
_INVOICES = """
    SELECT *, value / factor AS expected
    FROM (
        SELECT *, count(*) OVER (PARTITION BY source, entity, partner, value) = 1 AS is_single
        FROM purchases SEMI JOIN lone USING (entity, id)
    ) JOIN factors USING (original_currency)"""
_ALIKE = """round(o.value) = round(i.expected) AND o.partner = i.partner AND o.entity = i.entity
    AND o.original_currency = i.original_currency AND abs(o.value - i.expected) <= $tolerance"""
_PAIRS = f"""
    SELECT entity, id, peer, min(ordered_on) AS since, max(ordered_on) AS until
    FROM (
        SELECT i.entity, i.id, i.version, i.order_date, any_value(o.id) AS peer, any_value(o.order_date) AS ordered_on
        FROM ordered o JOIN (FROM invoices WHERE is_single) i ON {_ALIKE}
        GROUP BY ALL HAVING count(DISTINCT o.version) = 1
    )
    WHERE order_date - ordered_on BETWEEN -$days_before AND $days_after
    GROUP BY ALL HAVING count(*) >= {FEWEST_AMOUNTS}"""
# The invoices that equal the peer's orders, where that is so of most amounts that it had with the same partners.
_TWINS = f"""
    WITH lots AS MATERIALIZED (
        SELECT DISTINCT o.entity, pairs.id, peer, partner, original_currency, value, order_date,
            order_date BETWEEN since AND until AS is_within
        FROM ordered o JOIN pairs ON o.entity = pairs.entity AND o.id = peer
    ),
    twins AS MATERIALIZED (
        SELECT i.*, peer, o.value AS ordered, is_within FROM lots o JOIN invoices i ON o.id = i.id AND {_ALIKE}
        WHERE i.order_date - o.order_date BETWEEN -$days_before AND $days_after
    ),
    amounts AS (
        SELECT entity, id, peer, count(DISTINCT (partner, value)) AS amounts
        FROM lots SEMI JOIN invoices USING (entity, id, partner) WHERE is_within GROUP BY ALL
    )
    SELECT DISTINCT entity, id, peer, version, load_id, order_date, original_currency AS currency, value, value AS spend
    FROM twins JOIN amounts USING (entity, id, peer)
    QUALIFY 2 * count(DISTINCT (partner, ordered)) FILTER (is_within) OVER (PARTITION BY entity, id, peer) > amounts
    ORDER BY ALL"""


def two_name_doubts(
    space: Workspace,
    channels: Mapping[str, Relation],
    currencies: pl.Series,
    entities: Mapping[str, Resolved],
    settings: Settings,
    journal: Journal,
) -> Iterator[Doubt]:
    """One for each id that only has invoices, and the marketplace's whose orders they are."""
    if len(channels) < 2 or (lone := _only_outside(entities, settings)).is_empty():
        return
    answers = {answer.topic: answer.choice for answer in journal.all(Answer)}
    twins = _twins(space, channels, lone, vat_factors(currencies, settings), settings)
    for (entity, own, peer), rows in twins.group_by("entity", "id", "peer", maintain_order=True):
        names = dict(entities[entity].entities.select(f"{entity}_id", "name").iter_rows())
        both, topic = f"{names[own]!r} and {names[peer]!r}", join_topic(entity, own, peer)
        if answers.get(topic) == "join":
            raise SettingsError(
                f"{both} are still apart. Give them one name in the aliases file, or answer `apart`."
            )
        if topic not in answers:
            yield Doubt(
                "two_names",
                journal.deliveries[min(rows["load_id"])],
                f"Are {both} one {entity}? The first has {counted(rows.height, 'invoice')} equal to marketplace "
                "orders of the second, and both now count as spend.",
                choices=JOIN_CHOICES,
                rows=rows,
                leaving={"join": rows},
                about=hashlib.sha256(topic.encode()).hexdigest()[:8],
                topic=topic,
            )


def _only_outside(entities: Mapping[str, Resolved], settings: Settings) -> pl.DataFrame:
    """Each such `entity` and `id`."""
    outside = [name for name, source in settings.sources.items() if source.channel == "outside"]
    matched_by = ("company", "supplier") if both_name_companies(settings) else ("supplier",)
    ids = pl.concat(entities[name].ids.with_columns(entity=pl.lit(name)) for name in matched_by)
    return (
        ids.filter(pl.col("source").is_in(outside).all().over("entity", "id")).select("entity", "id").unique()
    )


def _twins(
    space: Workspace,
    channels: Mapping[str, Relation],
    lone: pl.DataFrame,
    factors: pl.DataFrame,
    settings: Settings,
) -> pl.DataFrame:
    def run(sql: str, **inputs: Relation) -> pl.DataFrame:
        options = settings.matching.model_dump(exclude={"vat_rates"})
        return space.connection.sql(
            query(sql, ordered=ordered, invoices=invoices, **inputs), params=options
        ).pl()

    purchases = _PURCHASES.format(company="company_id" if both_name_companies(settings) else "''")
    ordered, invoiced = (query(purchases, orders=channels[name]) for name in ("marketplace", "outside"))
    invoices = space.materialised(
        query(_INVOICES, purchases=invoiced, lone=space.frame(lone), factors=space.frame(factors))
    )
    return pairs if (pairs := run(_PAIRS)).is_empty() else run(_TWINS, pairs=space.frame(pairs))
