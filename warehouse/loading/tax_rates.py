"""Invoices that equal marketplace orders but for an unknown tax count twice, so the tax is asked about."""

from collections.abc import Iterator, Mapping

import polars as pl

from ...schemas.settings.project import Settings
from ...schemas.wording import counted
from ..journal.entries import Answer
from ..journal.journal import Journal
from .identity.resolve import Resolved
from .matching import SAME_PARTIES, conditions, eligible_orders, spend_orders, with_expected
from .relations import Relation, Workspace, query
from .reviews import Doubt

LOWEST_RATE, HIGHEST_RATE = 0.02, 0.3
# Rates are sought in bands, since rounding blurs those of small amounts, and are then told to the nearest step.
BAND, STEP = 0.00025, 0.00005
# One rate must fit this share of a sample's invoices, and this many amounts.
SAMPLE, LEAST_SHARE, FEWEST_AMOUNTS = 300, 0.2, 8

# Each source has two: its newest invoices, and some from all its history. The rows of invoices have their own.
_SAMPLES = f"""
    SELECT (age, is_part) AS sample, unnest(rows, recursive := true) FROM (
        SELECT part_of IS NOT NULL AS is_part,
            arg_max(i, (order_date, version), {SAMPLE}) AS newest, arg_max(i, hash(version), {SAMPLE}) AS spread
        FROM (FROM invoices SEMI JOIN sellers ON id = supplier_id WHERE value > 0) i GROUP BY source, is_part
    ) UNPIVOT (rows FOR age IN (newest, spread))"""
# One supplier may have most orders, so only the invoices that fit none are paired with them all.
_RATES = f"""
    WITH lots AS MATERIALIZED (
        SELECT DISTINCT parties, company, order_date, value
        FROM ordered SEMI JOIN invoices USING (parties) WHERE value > 0
    ), tried AS (
        SELECT source, sample, count(DISTINCT version) AS invoices
        FROM (SELECT DISTINCT parties, company, order_date FROM lots) o
        JOIN invoices i ON {SAME_PARTIES} AND {{in_time}} GROUP BY ALL
    ), explained AS (
        SELECT version FROM lots o JOIN expected i ON {SAME_PARTIES} AND {{same_amount}} WHERE {{in_time}}
    ), pairs AS (
        SELECT i.source, sample, i.version, i.value, least(i.value, o.value) AS net,
            greatest(i.value, o.value) / net - 1 AS rate
        FROM lots o JOIN (FROM invoices ANTI JOIN explained USING (version)) i ON {SAME_PARTIES} AND {{in_time}}
    ), bands AS (
        SELECT source, sample, count(DISTINCT version) AS fitting, count(DISTINCT value) AS amounts,
            round(mode(round(rate / {STEP}) ORDER BY net DESC, rate) * {STEP}, 5) AS likeliest
        FROM pairs WHERE rate BETWEEN {LOWEST_RATE} AND {HIGHEST_RATE} GROUP BY source, sample, round(rate / {BAND})
    )
    SELECT DISTINCT source, likeliest FROM (
        FROM bands JOIN tried USING (source, sample)
        -- Among many orders, every band fits some invoices by chance.
        QUALIFY amounts >= {FEWEST_AMOUNTS} AND fitting >= {LEAST_SHARE} * invoices
            + 2 * sum(fitting) OVER (PARTITION BY source, sample) * {BAND / (HIGHEST_RATE - LOWEST_RATE)}
    )
    -- One rate may show in both samples, and in two bands.
    QUALIFY likeliest = first(likeliest ORDER BY fitting DESC, likeliest)
        OVER (PARTITION BY source ORDER BY likeliest RANGE BETWEEN {BAND} PRECEDING AND {BAND} FOLLOWING)
    ORDER BY ALL"""
_STAKES = """
    SELECT version, source, load_id, order_date, original_currency AS currency, original_total AS value, total AS spend
    FROM spend ANTI JOIN with_rate USING (version) ORDER BY version"""


def tax_rate_doubts(
    space: Workspace,
    channels: Mapping[str, Relation],
    currencies: pl.Series,
    suppliers: Resolved,
    settings: Settings,
    journal: Journal,
) -> Iterator[Doubt]:
    if len(channels) < 2:
        return
    known = {
        rate for currency in (*currencies, settings.currency) for rate in settings.matching.rates(currency)
    }
    answered = {answer.topic for answer in journal.all(Answer)}
    every_order = query("FROM marketplace UNION ALL BY NAME FROM outside", **channels)
    for source, rate in _likely_rates(space, channels, currencies, suppliers, settings):
        if (topic := f"tax_rate: {source} {rate:g}") in answered:
            continue
        rates = sorted({*known, rate})
        matching = settings.matching.model_copy(update={"vat_rates": tuple(rates)})
        rows = space.collect(
            _STAKES,
            spend=spend_orders(space, every_order, settings),
            with_rate=spend_orders(space, every_order, settings.model_copy(update={"matching": matching})),
        ).filter(source=source)
        if rows.height >= FEWEST_AMOUNTS:
            yield Doubt(
                "tax_rate",
                journal.deliveries[rows["load_id"][0]],
                f"The source {source} has {counted(rows.height, 'invoice')} equal to marketplace orders but for "
                f"{100 * rate:g}%, and both now count as spend. If that is tax, set vat_rates = {rates} under "
                "[matching] in spendtide.toml.",
                choices={"apart": "They are other purchases"},
                rows=rows,
                about=f"{100 * rate:g}",
                topic=topic,
            )


def _likely_rates(
    space: Workspace,
    channels: Mapping[str, Relation],
    currencies: pl.Series,
    suppliers: Resolved,
    settings: Settings,
) -> list[tuple[str, float]]:
    """Each with its outside source."""
    ordered, invoiced = (eligible_orders(channels[name], settings) for name in ("marketplace", "outside"))
    markets = [name for name, source in settings.sources.items() if source.channel == "marketplace"]
    sellers = space.frame(suppliers.ids.filter(pl.col("source").is_in(markets)).select("id"))
    samples = space.materialised(query(_SAMPLES, invoices=invoiced, sellers=sellers))
    expected = with_expected(space, samples, currencies, settings)
    sql = _RATES.format_map(conditions(settings))
    return space.collect(sql, ordered=ordered, invoices=samples, expected=expected).rows()
