"""Invoices that equal marketplace orders but for an unknown tax count twice, so the tax is asked about."""

from collections.abc import Iterator, Mapping

import polars as pl

from ...schemas.settings.project import Settings
from ...schemas.tables.columns import UNKNOWN
from ...schemas.wording import counted
from ..journal.entries import Answer
from ..journal.journal import Journal
from .identity.resolve import Resolved
from .matching import conditions, with_expected
from .relations import Relation, Workspace, query
from .reviews import Doubt

# Rates are multiples of 0.025%, as New York's 8.875% and Quebec's 14.975% are.
STEPS, LOWEST_RATE, HIGHEST_RATE = 4000, 0.02, 0.3
# Of each outside source's newest invoices with like orders, one rate must fit this share, at this many amounts.
NEWEST, LEAST_SHARE, FEWEST_AMOUNTS = 300, 0.2, 8

_PURCHASES = f"""
    SELECT version, load_id, source, order_date, supplier_id, original_currency, original_total::DOUBLE AS value,
        original_total
    FROM orders WHERE not_spend_reason IS NULL AND original_total > 0 AND supplier_id <> '{UNKNOWN}'"""
_NEWEST = f"""
    SELECT unnest(arg_max(i, (order_date, version), {NEWEST}), recursive := true)
    FROM invoices i SEMI JOIN sellers ON id = supplier_id GROUP BY source"""
_ALIKE = "o.supplier_id = i.supplier_id AND o.original_currency = i.original_currency AND {in_time}"
_MATCHING = f"""
    SELECT DISTINCT i.version, i.load_id, i.source, i.order_date, i.original_currency AS currency,
        i.original_total AS value, i.original_total AS spend
    FROM ordered o JOIN invoices i ON {_ALIKE} AND {{same_amount}}"""
_RATES = f"""
    WITH pairs AS (
        SELECT i.source, i.version, i.value, greatest(i.value, o.value) AS gross, least(i.value, o.value) AS net,
            round((gross / net - 1) * {STEPS}) / {STEPS} AS rate
        FROM ordered o JOIN invoices i ON {_ALIKE}
    ), fits AS (
        SELECT source, rate, count(DISTINCT version) AS fitting, count(DISTINCT value) AS amounts
        FROM pairs ANTI JOIN matched USING (version)
        WHERE rate BETWEEN {LOWEST_RATE} AND {HIGHEST_RATE} AND abs(net * (1 + rate) - gross) <= {{tolerance}}
        GROUP BY ALL
    )
    SELECT source, rate
    FROM fits JOIN (SELECT source, count(DISTINCT version) AS invoices FROM pairs GROUP BY ALL) USING (source)
    WINDOW own AS (PARTITION BY source)
    -- Among many orders, every rate fits some invoices by chance.
    QUALIFY fitting - 2 * sum(fitting) OVER own / {(HIGHEST_RATE - LOWEST_RATE) * STEPS} >= {LEAST_SHARE} * invoices
        AND amounts >= {FEWEST_AMOUNTS} AND rate = first(rate ORDER BY fitting DESC, rate) OVER own
    ORDER BY source"""


def tax_rate_doubts(
    space: Workspace,
    channels: Mapping[str, Relation],
    currencies: pl.Series,
    suppliers: Resolved,
    settings: Settings,
    journal: Journal,
) -> Iterator[Doubt]:
    """One for each outside source, about its likeliest rate."""
    if len(channels) < 2:
        return
    ordered, invoiced = (query(_PURCHASES, orders=channels[name]) for name in ("marketplace", "outside"))
    markets = [name for name, source in settings.sources.items() if source.channel == "marketplace"]
    sellers = space.frame(suppliers.ids.filter(pl.col("source").is_in(markets)).select("id"))
    if (newest := space.collect(_NEWEST, invoices=invoiced, sellers=sellers)).is_empty():
        return

    def matching(orders: Relation, invoices: Relation, settings: Settings) -> pl.DataFrame:
        expected = with_expected(space, invoices, currencies, settings)
        return space.collect(_MATCHING.format_map(conditions(settings)), ordered=orders, invoices=expected)

    since = f"DATE '{newest['order_date'].min()}' - {settings.matching.days_after}"
    lately = space.materialised(query(f"FROM orders WHERE order_date >= {since}", orders=ordered))
    sample, answered = space.frame(newest), {answer.topic for answer in journal.all(Answer)}
    rates = _RATES.format(**conditions(settings), tolerance=settings.matching.tolerance)
    matched = space.frame(matching(lately, sample, settings))
    for source, rate in space.collect(rates, ordered=lately, invoices=sample, matched=matched).iter_rows():
        if (topic := f"tax_rate: {source} {rate:g}") in answered:
            continue
        known = settings.matching.rates(settings.currency)
        rows = matching(ordered, invoiced, _with_rates(settings, (rate,))).filter(source=source)
        rows = rows.join(matching(ordered, invoiced, settings), on="version", how="anti").sort("version")
        yield Doubt(
            "tax_rate",
            journal.deliveries[rows["load_id"][0]],
            f"{source} has {counted(rows.height, 'invoice')} equal to marketplace orders but for {100 * rate:g}%, "
            "and both now count as spend. If that is tax, set "
            f"vat_rates = {[*known, rate]} under [matching] in spendtide.toml.",
            choices={"apart": "They are other purchases"},
            rows=rows,
            about=f"{100 * rate:g}",
            topic=topic,
        )


def _with_rates(settings: Settings, rates: tuple[float, ...]) -> Settings:
    return settings.model_copy(update={"matching": settings.matching.model_copy(update={"vat_rates": rates})})
