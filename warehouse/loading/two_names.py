"""A company or supplier that the two channels name differently has each purchase twice, so it is asked about."""

import hashlib
from collections.abc import Iterator, Mapping

import polars as pl

from ...schemas.settings.project import Settings
from ...schemas.tables.columns import UNKNOWN
from ...schemas.wording import counted
from ..journal.entries import Answer
from ..journal.journal import Journal
from .identity.lookalikes import JOIN_CHOICES, join_topic
from .identity.resolve import Resolved
from .matching import vat_factors
from .relations import Relation, Workspace, query
from .reviews import Doubt

# List prices recur, so it takes this many different amounts, and most of those that each has with the same partners.
FEWEST_AMOUNTS = 5

_PURCHASES = """
    SELECT version, load_id, order_date, original_currency, original_total AS value, is_invoice, entity, id, partner
    FROM (
        SELECT *, unnest(['company', 'supplier']) AS entity, unnest([company_id, supplier_id]) AS id,
            unnest([supplier_id, company_id]) AS partner
        FROM orders WHERE not_spend_reason IS NULL AND original_total > 0
    ) JOIN lone USING (entity, id)"""
# A day's equal amounts are one lot, or thousands of them would make millions of pairs.
_TWINS = f"""
    WITH lots AS MATERIALIZED (SELECT DISTINCT * EXCLUDE (version, load_id) FROM purchases),
    twins AS MATERIALIZED (
        SELECT DISTINCT i.*, o.id AS peer
        FROM (FROM lots WHERE NOT is_invoice) o
        JOIN (FROM lots JOIN factors USING (original_currency) WHERE is_invoice) i
            ON o.value = round(i.value / factor, 2) AND o.partner = i.partner AND o.entity = i.entity
            AND o.original_currency = i.original_currency
        WHERE i.order_date - o.order_date BETWEEN -$days_before AND $days_after
    ),
    pairs AS (
        SELECT entity, id, peer, count(DISTINCT (partner, value)) AS amounts,
            min(order_date) AS since, max(order_date) AS until
        FROM twins GROUP BY ALL HAVING amounts >= {FEWEST_AMOUNTS}
    ),
    dealings AS (
        SELECT p.entity, p.id, peer, amounts, partner, count(DISTINCT value) FILTER (is_invoice) AS invoiced,
            count(DISTINCT value) FILTER (NOT is_invoice) AS ordered
        FROM lots JOIN (SELECT *, unnest([id, peer]) AS either FROM pairs) p
            ON lots.entity = p.entity AND lots.id = either AND order_date BETWEEN since AND until
        GROUP BY ALL HAVING invoiced > 0 AND ordered > 0
    )
    FROM twins SEMI JOIN (
        SELECT entity, id, peer FROM dealings GROUP BY entity, id, peer, amounts
        HAVING 2 * amounts > greatest(sum(invoiced), sum(ordered))
    ) USING (entity, id, peer)"""


def two_name_doubts(
    space: Workspace,
    orders: Relation,
    currencies: pl.Series,
    entities: Mapping[str, Resolved],
    settings: Settings,
    journal: Journal,
) -> Iterator[Doubt]:
    """One for each id that only has invoices, which are mostly the orders of an id that has no invoices."""
    if (lone := _in_one_channel(entities, settings)).is_empty():
        return
    purchases = query(_PURCHASES, orders=orders, lone=space.frame(lone))
    factors = space.frame(vat_factors(currencies, settings))
    days = settings.matching.model_dump(include={"days_before", "days_after"})
    twins = space.connection.sql(query(_TWINS, purchases=purchases, factors=factors), params=days).pl()
    if twins.is_empty():
        return
    invoices = space.collect(
        """SELECT DISTINCT purchases.*, peer, original_currency AS currency, value AS spend
        FROM purchases JOIN twins USING (entity, id, partner, original_currency, value, order_date) ORDER BY ALL""",
        purchases=purchases,
        twins=space.frame(twins),
    )
    answered = {answer.topic for answer in journal.all(Answer)}
    for (entity, own, peer), rows in invoices.group_by("entity", "id", "peer", maintain_order=True):
        if (topic := join_topic(entity, own, peer)) not in answered:
            names = dict(entities[entity].entities.select(f"{entity}_id", "name").iter_rows())
            yield Doubt(
                "two_names",
                journal.deliveries[min(rows["load_id"])],
                f"Are {names[own]!r} and {names[peer]!r} one {entity}? The first has {counted(rows.height, 'invoice')} "
                "equal to marketplace orders of the second, and both now count as spend.",
                choices=JOIN_CHOICES,
                rows=rows,
                leaving={"join": rows},
                about=hashlib.sha256(topic.encode()).hexdigest()[:6],
                topic=topic,
            )


def _in_one_channel(entities: Mapping[str, Resolved], settings: Settings) -> pl.DataFrame:
    """Each such `entity` and `id`, where the other channel has such ids too."""
    outside = [name for name, source in settings.sources.items() if source.channel == "outside"]
    ids = pl.concat(entities[name].ids.with_columns(entity=pl.lit(name)) for name in ("company", "supplier"))
    sides = ids.filter(pl.col("id") != UNKNOWN).select(
        "entity", "id", is_invoice=pl.col("source").is_in(outside)
    )
    lone = sides.unique().unique(["entity", "id"], keep="none")
    return lone.filter(pl.n_unique("is_invoice").over("entity") == 2)
