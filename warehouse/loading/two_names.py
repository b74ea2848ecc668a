"""A company or supplier that the two channels name differently has each purchase twice, so it is asked about."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import partial

import polars as pl

from ...schemas.errors import SettingsError
from ...schemas.settings.project import Settings
from ...schemas.tables.columns import UNKNOWN
from ...schemas.wording import counted
from ..journal.entries import Answer
from ..journal.journal import Journal
from .identity.lookalikes import JOIN_CHOICES, answered_joins, join_topic
from .identity.resolve import Resolved
from .matching import all_name_companies, both_name_companies, conditions, purchases_in, with_expected
from .relations import Relation, Workspace, query
from .reviews import Doubt

# List prices and round sums recur, so it takes this many amounts that each channel has only once.
FEWEST_AMOUNTS = 5

_PURCHASES = f"""
    FROM (
        SELECT version, part_of, load_id, source, order_date, original_currency, original_total AS value,
            unnest(['company', 'supplier']) AS entity, unnest([company_id, supplier_id]) AS id,
            unnest([{{supplier}}, {{company}}]) AS partner
        FROM orders WHERE original_total > 0
    ) WHERE id <> '{UNKNOWN}'"""
_INVOICES = """
    SELECT *, count(*) OVER (PARTITION BY source, entity, partner, value) = 1 AS is_single
    FROM purchases JOIN sought USING (entity, id)"""
_ALIKE = "{same_amount} AND o.partner = i.partner AND o.entity = i.entity AND o.original_currency = i.original_currency"
# A row of an invoice does not count beside its sum.
_COUNTS = "part_of IS NULL OR min(version) OVER (PARTITION BY i.entity, peer, coalesce(part_of, version)) > 0"
_PAIRS = f"""
    SELECT entity, id, peer, min(ordered_on) AS since, max(ordered_on) AS until
    FROM (
        FROM (
            SELECT i.entity, i.id, i.version, i.part_of, any_value(o.id) AS peer, any_value(o.order_date) AS ordered_on,
                any_value({{in_time}} AND o.source NOT IN i.marketplaces) AS fits
            FROM ordered o JOIN (FROM invoices WHERE is_single) i ON {_ALIKE}
            GROUP BY ALL HAVING count(DISTINCT o.version) = 1
        ) i WHERE fits QUALIFY {_COUNTS}
    )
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
        WHERE {{in_time}} QUALIFY {_COUNTS}
    ),
    amounts AS (
        SELECT entity, id, peer, count(DISTINCT (partner, value)) AS amounts
        FROM lots SEMI JOIN invoices USING (entity, id, partner) WHERE is_within GROUP BY ALL
    )
    SELECT DISTINCT entity, id, peer, greatest(version, ~version) AS version, load_id, order_date,
        original_currency AS currency, value, value AS spend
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
    """One for each id that has invoices though a marketplace lacks it, and the id whose orders they are."""
    if len(channels) < 2 or (sought := _lacked_by_a_marketplace(entities, settings)).is_empty():
        return
    answers = {answer.topic: answer.choice for answer in journal.all(Answer)}
    company = "company_id" if all_name_companies(settings) else "''"
    search = partial(_twins, space, channels, currencies, settings)
    twins = search(sought, _PURCHASES.format(supplier="supplier_id", company=company))
    lone = sought.filter(pl.col("marketplaces").list.len() == 0, entity="company")
    if _name_companies_apart(lone, entities["company"], settings, journal):
        # Their suppliers may all have other names too. Those are asked about once the companies are one.
        rest = lone.join(twins, on=["entity", "id"], how="anti")
        others = search(rest, _PURCHASES.format(supplier="''", company=company))
        twins = pl.concat([own for own in (twins, others) if own.height] or [twins])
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


def _lacked_by_a_marketplace(entities: Mapping[str, Resolved], settings: Settings) -> pl.DataFrame:
    """Each such `entity` and `id` of an outside source, with the `marketplaces` that have it."""
    matched_by = ("company", "supplier") if both_name_companies(settings) else ("supplier",)
    ids = pl.concat(entities[name].ids.with_columns(entity=pl.lit(name)) for name in matched_by)
    is_outside = _is_outside(settings)
    marketplaces = pl.col("source").filter(~is_outside).unique()
    found = ids.group_by("entity", "id").agg(is_invoiced=is_outside.any(), marketplaces=marketplaces)
    return found.filter("is_invoiced", pl.col("marketplaces").list.len() < ids.select(marketplaces).height)


def _name_companies_apart(
    lone: pl.DataFrame, companies: Resolved, settings: Settings, journal: Journal
) -> bool:
    """Whether the channels have no company's name in common, or the user has had to join one."""
    invoiced = companies.ids.filter(_is_outside(settings))
    shared = invoiced.filter(pl.col("id") != UNKNOWN).join(lone, on="id", how="anti")
    return not lone.is_empty() and (shared.is_empty() or bool(answered_joins(journal, "company")))


def _is_outside(settings: Settings) -> pl.Expr:
    return pl.col("source").is_in(
        [name for name, source in settings.sources.items() if source.channel == "outside"]
    )


def _twins(
    space: Workspace,
    channels: Mapping[str, Relation],
    currencies: pl.Series,
    settings: Settings,
    sought: pl.DataFrame,
    purchases: str,
) -> pl.DataFrame:
    def run(sql: str, **inputs: Relation) -> pl.DataFrame:
        return space.collect(
            sql.format_map(conditions(settings)), ordered=ordered, invoices=invoices, **inputs
        )

    ordered, invoiced = (
        query(purchases, orders=purchases_in(channels[name], settings)) for name in ("marketplace", "outside")
    )
    invoices = query(_INVOICES, purchases=invoiced, sought=space.frame(sought))
    invoices = space.materialised(with_expected(space, invoices, currencies, settings))
    return pairs if (pairs := run(_PAIRS)).is_empty() else run(_TWINS, pairs=space.frame(pairs))
