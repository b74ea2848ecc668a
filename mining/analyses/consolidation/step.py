"""The consolidation step: a target for each company and category, and the drill-downs behind it."""

from collections.abc import Iterator

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.consolidation import ConsolidationSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from ....schemas.tables.items import DESCRIPTIONS, PURCHASES
from ...features.internal import SUPPLIER_NAMES, is_external
from ...features.shares import SPREAD, supplier_shares
from ...features.wording import NUMBERED
from .credits import is_undone
from .market import Market, market_of
from .positions import by_position, with_position
from .prices import FIRST_DESCRIPTION, GROUP, IS_PRICED, among, latest_rates, worth_at
from .savings import alternatives, current_offers, group_savings, not_left, priced_positions, with_evidence
from .suppliers import article_sellers, covers, holdings
from .tables import (
    CONSOLIDATION,
    CONSOLIDATION_BUYERS,
    CONSOLIDATION_ITEMS,
    MOVABLE_SPEND,
    SAVING,
    SUPPLIER_CONSOLIDATION,
)

NO_LINES = "It takes recent purchases with a company column, a supplier column, and a category or description column."
NO_ARTICLES = "The descriptions do not tell which suppliers sell the same thing. It takes an item column."
NO_PRICES = "A saving takes quantity and price columns, and a recent, repeated price at a second supplier."

BATCH_ROWS = 500_000
"""Companies are taken some at a time, which bounds the memory and is quicker than all at once."""

_SPEND = pl.col("spend").sum()
_SUPPLIER = (*GROUP, "supplier_id")


@step(
    reads={
        "purchases": Read(
            PURCHASES,
            [name for name in PURCHASES.column_names if name != "description"],
            months=lambda settings: settings.consolidation.window_months,
            coded=True,
        ),
        "descriptions": Read(DESCRIPTIONS, ("wording", "description"), coded=True),
        "suppliers": SUPPLIER_NAMES,
    },
    writes=[SUPPLIER_CONSOLIDATION, CONSOLIDATION_BUYERS, CONSOLIDATION_ITEMS],
    settings=["consolidation", "currency", "internal_suppliers"],
)
def supplier_consolidation(
    month: Month,
    consolidation: ConsolidationSettings,
    currency: str,
    internal_suppliers: tuple[str, ...],
    purchases: pl.DataFrame,
    descriptions: pl.DataFrame,
    suppliers: pl.DataFrame,
) -> Outputs:
    if any(purchases[name].eq(UNKNOWN).all() for name in ("company_id", "supplier_id")):
        return notes({CONSOLIDATION: NO_LINES})
    external = is_external(suppliers, internal_suppliers)
    rates = latest_rates(purchases, currency)
    rate = pl.col("currency").replace_strict(*rates, default=None, return_dtype=pl.Float64)
    purchases = purchases.with_columns(is_undone=is_undone(purchases)).with_columns(
        # One supplier's item number does not say who else sells the thing.
        pl.when(~pl.col("article").cat.starts_with(NUMBERED)).then("article"),
        worth=worth_at(rate) if rates.height else "spend",
        is_priced=external & IS_PRICED & ~pl.col("is_undone"),
        is_recent=pl.col("month") > (month - consolidation.recent_months).first_day,
    )
    market = market_of(purchases.lazy(), consolidation.max_price_ratio)
    parts = [_consolidated(*batch, external, consolidation) for batch in _batches(purchases, market)]
    summary, buyers, moves = map(pl.concat, zip(*parts, strict=True))
    if summary.is_empty():
        return notes({CONSOLIDATION: NO_LINES})
    names = descriptions.group_by(article="wording").agg(FIRST_DESCRIPTION)
    return {
        SUPPLIER_CONSOLIDATION: summary.with_columns(first_month=purchases["month"].min()),
        CONSOLIDATION_BUYERS: buyers,
        CONSOLIDATION_ITEMS: moves.join(market.medians.collect(), on="goods")
        .join(names, on="article")
        .join(rates, on="currency", how="left"),
    } | _limits(summary)


def _batches(purchases: pl.DataFrame, market: Market) -> Iterator[tuple[pl.DataFrame, Market]]:
    count, company = purchases.height // BATCH_ROWS + 1, pl.col("company_id")
    for batch in range(count):
        is_taken = (company.to_physical() % count == batch) & (company != UNKNOWN)
        taken = purchases.filter(is_taken, pl.col("category") != UNCLASSIFIED)
        yield taken, market._replace(recent=market.recent.filter(is_taken))


def _consolidated(
    purchases: pl.DataFrame, market: Market, external: pl.Expr, settings: ConsolidationSettings
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The summary, its buyers and its moves. An account is a group's dealings with one supplier."""
    purchases = with_position(purchases, market.medians, settings.max_price_ratio)
    positions = by_position(purchases)
    accounts = supplier_shares(positions.select(*_SUPPLIER, "spend"), GROUP).with_row_index("account")
    held = holdings(positions, accounts)
    sellers = article_sellers(held, accounts, market.on_sale)

    offers = current_offers(positions, accounts, market, settings.min_companies)
    priced = priced_positions(positions, offers)
    standing = not_left(priced, positions, purchases)
    options = alternatives(standing, offers, settings)
    targets = _targets(accounts.with_columns(is_external=external), sellers, options)

    is_target = among("account", targets)
    movable = held.filter(~is_target, among("need", sellers.filter(is_target)))
    moves = alternatives(standing, offers.filter(is_target), settings)
    moves = moves.filter(pl.col("saving") + pl.col("extra_cost") > 0).collect(engine="streaming")
    targets = targets.join(group_savings(moves, priced, offers, settings), on=GROUP, how="left")
    targets = targets.join(covers(held, sellers, accounts), on=GROUP, how="left")
    summary = _summary(positions, accounts, targets, movable)
    return summary, _buyers(purchases, accounts, movable, moves, summary), with_evidence(moves, market)


def _targets(accounts: pl.DataFrame, sellers: pl.DataFrame, options: pl.LazyFrame) -> pl.DataFrame:
    reach = sellers.group_by("account").agg(reach=_SPEND)
    # Positions times suppliers is the most rows here, and streaming never holds them all.
    cheaper = options.filter(pl.col("benchmark_price") < pl.col("price"))
    gains = cheaper.group_by("account").agg(pl.sum("saving")).collect(engine="streaming")
    return (
        accounts.join(reach, on="account", how="left")
        .join(gains, on="account", how="left")
        .with_columns(pl.col("saving", "reach").fill_null(0))
        .sort("is_external", "saving", "reach", -pl.col("place"), descending=True)
        .unique(GROUP, keep="first")
        .select(*GROUP, "account", target_supplier_id="supplier_id", target_share="share")
    )


def _summary(
    positions: pl.DataFrame, accounts: pl.DataFrame, targets: pl.DataFrame, movable: pl.DataFrame
) -> pl.DataFrame:
    spend = positions.group_by(GROUP).agg(pl.sum("spend", "inferred_spend"))
    spread = accounts.group_by(GROUP).agg(**SPREAD).with_columns(pl.col("hhi").round(2))
    has_articles = pl.col("suppliers_needed").is_not_null()
    return (
        spread.join(spend, on=GROUP)
        .join(targets, on=GROUP)
        .join(movable.group_by(GROUP).agg(movable_spend=_SPEND), on=GROUP, how="left")
        .with_columns(
            movable_spend=pl.when(has_articles).then(pl.col("movable_spend").fill_null(0)),
            note=pl.when(~has_articles)
            .then(pl.lit(NO_ARTICLES))
            .when(pl.col("saving").is_null())
            .then(pl.lit(NO_PRICES)),
        )
    )


def _buyers(
    purchases: pl.DataFrame,
    accounts: pl.DataFrame,
    movable: pl.DataFrame,
    moves: pl.DataFrame,
    summary: pl.DataFrame,
) -> pl.DataFrame:
    buyer = (*GROUP, "buyer_id")
    by_supplier = (
        purchases.lazy()
        .filter(pl.col("buyer_id") != UNKNOWN)
        .with_columns(is_movable=among("position", movable))
        .group_by(*buyer, "supplier_id")
        .agg(_SPEND, movable_spend=pl.when("is_movable").then("spend").sum())
        .collect(engine="streaming")
    )
    # A position's saving is shared among its buyers by the quantity of their comparable purchases.
    savings = (
        purchases.lazy()
        .join(moves.filter(pl.col("saving") > 0).select("position", "saving", "bought").lazy(), on="position")
        .filter("is_comparable")
        .group_by(buyer)
        .agg((pl.col("saving") * pl.col("quantity") / pl.col("bought")).sum())
        .collect(engine="streaming")
    )
    known = summary.filter(pl.col("suppliers") > 1).select(
        *GROUP, has_movable=pl.col("movable_spend").is_not_null(), has_saving=pl.col("saving").is_not_null()
    )
    return (
        by_supplier.join(accounts.select(*_SUPPLIER, "is_tail"), on=_SUPPLIER, how="left")
        .group_by(buyer)
        .agg(
            pl.sum("spend", "movable_spend"),
            suppliers=pl.col("is_tail").count(),
            tail_spend=pl.col("spend").filter("is_tail").sum(),
        )
        .join(known, on=GROUP)
        .join(savings, on=buyer, how="left")
        .with_columns(
            movable_spend=pl.when("has_movable").then("movable_spend"),
            saving=pl.when("has_saving").then(pl.col("saving").fill_null(0)),
        )
    )


def _limits(summary: pl.DataFrame) -> Outputs:
    if summary["movable_spend"].is_null().all():
        return notes({MOVABLE_SPEND: NO_ARTICLES, SAVING: NO_ARTICLES})
    return notes({SAVING: NO_PRICES}) if summary["saving"].is_null().all() else {}
