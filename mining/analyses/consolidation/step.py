"""The consolidation step: a target for each company and category, and the drill-downs behind it."""

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.consolidation import ConsolidationSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from ....schemas.tables.items import DESCRIPTIONS, PURCHASES
from ...features.internal import SUPPLIER_NAMES
from ...features.shares import SPREAD, supplier_shares
from ...features.wording import NUMBERED
from .prices import FIRST_DESCRIPTION, GOODS, comparable, is_external, numbered
from .savings import (
    BUYING,
    POSITION,
    alternatives,
    current_offers,
    priced_positions,
    with_evidence,
    with_is_left,
)
from .suppliers import GROUP, article_sellers, covers
from .tables import (
    CONSOLIDATION,
    CONSOLIDATION_BUYERS,
    CONSOLIDATION_ITEMS,
    MOVABLE_SPEND,
    OWN_PRICE,
    POOLED_PRICE,
    SAVING,
    SUPPLIER_CONSOLIDATION,
)

NO_LINES = "It takes recent purchases with a company column, a supplier column, and a category or description column."
NO_ARTICLES = "The descriptions do not tell which suppliers sell the same thing. It takes an item column."
NO_PRICES = "A saving takes quantity and price columns, and a recent, repeated price at a second supplier."

_SPEND = pl.col("spend").sum()
_TARGET = (*GROUP, "target_supplier_id")
_SUPPLIER = (*GROUP, "supplier_id")
_HOLDING = (*_SUPPLIER, "article")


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
    settings=["consolidation", "internal_suppliers"],
)
def supplier_consolidation(
    month: Month,
    consolidation: ConsolidationSettings,
    internal_suppliers: tuple[str, ...],
    purchases: pl.DataFrame,
    descriptions: pl.DataFrame,
    suppliers: pl.DataFrame,
) -> Outputs:
    external = is_external(suppliers, internal_suppliers)
    purchases = purchases.with_columns(
        # One supplier's item number does not say who else sells the thing.
        pl.when(~pl.col("article").cat.starts_with(NUMBERED)).then("article"),
        is_recent=pl.col("month") > (month - consolidation.recent_months).first_day,
    )
    purchases = numbered(purchases, "buying", BUYING)
    market = numbered(_by_price(purchases), "goods", GOODS)
    rows = market.filter(pl.col("company_id") != UNKNOWN, pl.col("category") != UNCLASSIFIED)
    shares = supplier_shares(rows, GROUP)
    if shares.is_empty():
        return notes({CONSOLIDATION: NO_LINES})

    bought = rows.filter(~pl.col("is_charge")).group_by(_HOLDING).agg(_SPEND).filter(pl.col("spend") > 0)
    bought = bought.join(shares, on=_SUPPLIER, how="semi")
    sellers = article_sellers(bought, shares, _on_sale(market))

    priced = comparable(market.filter(external), consolidation.max_price_ratio)
    offers = current_offers(priced, shares, consolidation.min_companies)
    positions = priced_positions(priced, rows.filter("is_return"), offers)
    positions = with_is_left(positions, market, purchases.lazy().filter(external))
    options = alternatives(positions, offers, consolidation)
    targets = _targets(shares.with_columns(is_external=external), sellers, options)

    chosen = targets.select(*GROUP, supplier_id="target_supplier_id")
    on_offer = sellers.join(chosen, on=_SUPPLIER, how="semi")
    movable = bought.join(on_offer, on=(*GROUP, "article"), how="semi").join(chosen, on=_SUPPLIER, how="anti")
    moves = alternatives(positions, offers.join(chosen, on=_SUPPLIER, how="semi"), consolidation)
    moves = moves.filter(pl.col("saving") + pl.col("extra_cost") > 0).collect()
    summary = _summary(rows, shares, covers(bought, sellers, shares), targets, movable)
    savings = _buyer_savings(purchases, moves)
    return {
        SUPPLIER_CONSOLIDATION: summary.with_columns(first_month=purchases["month"].min()),
        CONSOLIDATION_BUYERS: _buyers(purchases, shares, movable, savings, summary),
        CONSOLIDATION_ITEMS: _items(with_evidence(moves, priced), market, descriptions),
    } | _limits(summary)


def _by_price(purchases: pl.DataFrame) -> pl.DataFrame:
    """Purchases summed over buyers and months, which leaves far fewer rows and every price."""
    kinds = ("is_activity", "is_charge", "is_inferred", "is_recent")
    return purchases.group_by(*POSITION, "price", *kinds, is_return=pl.col("quantity") < 0).agg(
        pl.first(*BUYING), pl.sum("spend", "quantity"), pl.min("first_day"), pl.max("last_day", "month")
    )


def _on_sale(market: pl.DataFrame) -> pl.DataFrame:
    """What suppliers who still trade have sold to anyone in the window."""
    sold = market.filter("is_activity").group_by("supplier_id", "article").agg(pl.col("is_recent").any())
    return sold.filter(pl.col("is_recent").any().over("supplier_id")).drop_nulls("article").drop("is_recent")


def _targets(shares: pl.DataFrame, sellers: pl.DataFrame, options: pl.LazyFrame) -> pl.DataFrame:
    reach = sellers.group_by(*GROUP, target_supplier_id="supplier_id").agg(reach=pl.sum("total"))
    # Positions times suppliers is the most rows here, and streaming never holds them all.
    gains = options.group_by(_TARGET).agg(pl.sum("saving", "extra_cost")).collect(engine="streaming")
    is_compared = pl.col("saving").is_not_null().any().over(GROUP)
    return (
        shares.select(*GROUP, "place", "is_external", target_supplier_id="supplier_id", target_share="share")
        .join(reach, on=_TARGET, how="left")
        .join(gains, on=_TARGET, how="left")
        .with_columns(pl.when(is_compared).then(pl.col("saving", "extra_cost").fill_null(0)))
        .sort(
            "is_external", "saving", "reach", "place", descending=[True, True, True, False], nulls_last=True
        )
        .unique(GROUP, keep="first")
    )


def _summary(
    rows: pl.DataFrame,
    shares: pl.DataFrame,
    needed: pl.DataFrame,
    targets: pl.DataFrame,
    movable: pl.DataFrame,
) -> pl.DataFrame:
    spend = rows.group_by(GROUP).agg(
        _SPEND, inferred_spend=(pl.col("spend") * pl.col("is_inferred").cast(int)).sum()
    )
    spread = shares.group_by(GROUP).agg(**SPREAD).with_columns(pl.col("hhi").round(2))
    has_articles = pl.col("suppliers_needed").is_not_null()
    return (
        spread.join(spend, on=GROUP)
        .join(targets, on=GROUP)
        .join(needed, on=GROUP, how="left")
        .join(movable.group_by(GROUP).agg(movable_spend=_SPEND), on=GROUP, how="left")
        .with_columns(
            movable_spend=pl.when(has_articles).then(pl.col("movable_spend").fill_null(0)),
            note=pl.when(~has_articles)
            .then(pl.lit(NO_ARTICLES))
            .when(pl.col("saving").is_null())
            .then(pl.lit(NO_PRICES)),
        )
    )


def _buyer_savings(purchases: pl.DataFrame, moves: pl.DataFrame) -> pl.DataFrame:
    """Each position's saving, shared among its buyers by the quantity of their comparable purchases."""
    savings = (
        moves.lazy().filter(pl.col("saving") > 0).select(*POSITION, "saving", "bought", "lowest", "highest")
    )
    return (
        purchases.lazy()
        .join(savings, on=POSITION)
        .filter("is_activity", pl.col("price").is_between("lowest", "highest"))
        .group_by(*GROUP, "buyer_id")
        .agg((pl.col("saving") * pl.col("quantity") / pl.col("bought")).sum())
        .collect(engine="streaming")
    )


def _buyers(
    purchases: pl.DataFrame,
    shares: pl.DataFrame,
    movable: pl.DataFrame,
    savings: pl.DataFrame,
    summary: pl.DataFrame,
) -> pl.DataFrame:
    buyer = (*GROUP, "buyer_id")
    by_supplier = (
        purchases.lazy()
        .filter(pl.col("buyer_id") != UNKNOWN)
        .join(movable.lazy().select(*_HOLDING, is_movable=True), on=_HOLDING, how="left")
        .group_by(*buyer, "supplier_id")
        .agg(_SPEND, movable_spend=pl.when("is_movable").then("spend").sum())
        .collect(engine="streaming")
    )
    known = summary.filter(pl.col("suppliers") > 1).select(
        *GROUP, has_movable=pl.col("movable_spend").is_not_null(), has_saving=pl.col("saving").is_not_null()
    )
    return (
        by_supplier.join(shares.select(*_SUPPLIER, "is_tail"), on=_SUPPLIER, how="left")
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


def _items(moves: pl.DataFrame, market: pl.DataFrame, descriptions: pl.DataFrame) -> pl.DataFrame:
    names = descriptions.group_by(article="wording").agg(FIRST_DESCRIPTION)
    return (
        moves.join(market.select("goods", *GOODS).unique("goods"), on="goods")
        .join(names, on="article")
        .with_columns(benchmark=pl.when("is_own").then(pl.lit(OWN_PRICE)).otherwise(pl.lit(POOLED_PRICE)))
    )


def _limits(summary: pl.DataFrame) -> Outputs:
    if summary["movable_spend"].is_null().all():
        return notes({MOVABLE_SPEND: NO_ARTICLES, SAVING: NO_ARTICLES})
    return notes({SAVING: NO_PRICES}) if summary["saving"].is_null().all() else {}
