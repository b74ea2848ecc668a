"""What each article would cost at each of a company's other suppliers."""

import polars as pl

from ....schemas.settings.consolidation import ConsolidationSettings
from .market import AVERAGE, OFFER, Market, price_list
from .prices import GROUP, among, backed, within
from .tables import OWN_PRICE, POOLED_PRICE

MOVED_SHARE = 0.25
"""A position has been left once this share of its quantity has since been bought for less elsewhere."""
RISEN = 1.1
"""Other companies' average is out of date if all of the last month's prices are this many times as high."""


def current_offers(
    positions: pl.DataFrame, accounts: pl.DataFrame, market: Market, min_companies: int
) -> pl.DataFrame:
    """Each supplier's current prices as a company may see them: its own, or an average that names nobody."""
    own = price_list(market.recent.lazy(), ("company_id", *OFFER), "own").collect().lazy()
    wanted = positions.lazy().select(*GROUP, "goods", "buying").unique("buying")
    is_pooled = pl.col("pooled_companies") >= min_companies
    is_own, has_bought = pl.col("own_repeated").is_not_null(), pl.col("own_price").is_not_null()
    # A company that was just charged more than the average cannot count on the average.
    is_within_reach = (pl.col("own_price") <= pl.col("pooled_repeated")).fill_null(True)
    # Prices move, so an average holds only as far as the last month's bear it out. Another company's may not be shown.
    own_benchmark = pl.when(is_own).then(pl.max_horizontal("own_repeated", "own_lowest"))
    has_lasted = (pl.col("pooled_lowest") <= RISEN * pl.col("pooled_repeated").cast(pl.Float64)).fill_null(
        True
    )
    return (
        accounts.lazy()
        .join(market.pooled.lazy(), on="supplier_id")
        .join(wanted, on=(*GROUP, "goods"))
        .join(own, on=("company_id", *OFFER), how="left")
        .filter(is_pooled | has_bought)
        .select(
            "account",
            "supplier_id",
            "buying",
            asked=pl.coalesce(pl.min_horizontal("own_price", "own_highest"), "pooled_price"),
            is_own=is_own,
            benchmark_price=pl.coalesce(
                own_benchmark, pl.when(is_pooled & is_within_reach & has_lasted).then("pooled_repeated")
            ),
            evidence=pl.when(is_own).then("own_quantity").otherwise("pooled_quantity").cast(pl.Float64),
            asked_others=pl.when(~has_bought).then("pooled_companies"),
            benchmark_others=pl.when(~is_own).then(pl.col("pooled_payers") - has_bought).clip(lower_bound=1),
        )
        .collect(engine="streaming")
    )


def priced_positions(positions: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """A fall in the market is no saving, so a position is priced at no more than its supplier asks now."""
    average = pl.col("paid") / pl.col("bought")
    return (
        positions.lazy()
        .with_columns(quantity=pl.col("bought") - pl.col("returned"))
        .filter(pl.col("quantity") > 0)
        .join(offers.lazy(), on=("buying", "supplier_id"))
        .select(
            pl.col(*GROUP, *OFFER, "position", "buying", "bought", "quantity", "last_month", "is_current"),
            paid=pl.col("quantity") * average,
            price=pl.min_horizontal(average, "asked"),
            price_others=pl.when(pl.col("asked") < average).then("asked_others"),
        )
        .collect()
    )


def not_left(priced: pl.DataFrame, positions: pl.DataFrame, purchases: pl.DataFrame) -> pl.DataFrame:
    """There is nothing to gain or lose on a position that the company has since left, for a lower price."""
    is_later = pl.col("month") > pl.col("last_month")
    # Only the months after one of a buying's positions ended can tell of a move.
    first_ended = positions.select("position", "buying", pl.min("last_month").over("buying"))
    monthly = (
        purchases.lazy()
        .join(first_ended.lazy(), on="position")
        .filter("is_priced", is_later)
        .group_by("buying", "position", "month")
        .agg(units=pl.sum("quantity"), paid_since=AVERAGE)
    )
    share_since = pl.sum("units").cast(pl.Float64) / pl.first("quantity").cast(pl.Float64)
    left = (
        priced.lazy()
        .join(monthly, on="buying")
        .filter(is_later, pl.col("paid_since") < pl.col("price"))
        .group_by("position")
        .agg(is_left=(share_since >= MOVED_SHARE) | ~pl.first("is_current"))
        .collect(engine="streaming")
    )
    return priced.filter(~among("position", left.filter("is_left")))


def alternatives(
    positions: pl.DataFrame, offers: pl.DataFrame, settings: ConsolidationSettings
) -> pl.LazyFrame:
    """A row for each position and each other supplier in its group that has a benchmark price for it."""
    benchmarks = offers.lazy().drop_nulls("benchmark_price").rename({"supplier_id": "target_supplier_id"})
    gain = pl.col("quantity") * (pl.col("price") - pl.col("benchmark_price"))
    return (
        positions.lazy()
        .join(benchmarks, on="buying")
        .filter(
            pl.col("supplier_id") != pl.col("target_supplier_id"),
            within(settings.max_price_ratio, "price", "benchmark_price"),
            backed("evidence", settings.min_volume_share),
        )
        .with_columns(saving=gain.clip(lower_bound=0), extra_cost=(-gain).clip(lower_bound=0))
    )


def group_savings(
    moves: pl.DataFrame, priced: pl.DataFrame, offers: pl.DataFrame, settings: ConsolidationSettings
) -> pl.DataFrame:
    """A group without moves saves nothing if any of its prices compare, and otherwise has no row."""
    gains = moves.group_by(GROUP).agg(pl.sum("saving", "extra_cost"))
    even = alternatives(priced.join(gains, on=GROUP, how="anti"), offers, settings).select(GROUP).unique()
    return pl.concat([gains, even.collect()], how="diagonal").with_columns(
        pl.col("saving", "extra_cost").fill_null(0)
    )


def with_evidence(moves: pl.DataFrame, market: Market) -> pl.DataFrame:
    """Whether a second supplier bears each benchmark out, and what the company pays for the article now."""
    seconded = (
        moves.select(*OFFER, "position", "target_supplier_id", "price", "benchmark_price")
        .join(market.cheapest, on="goods")
        .filter(
            pl.col("other") != pl.col("target_supplier_id"),
            pl.col("other") != pl.col("supplier_id"),
            2 * pl.col("other_price") <= pl.col("price") + pl.col("benchmark_price"),
        )
    )
    usual = market.recent.group_by(*GROUP, "goods").agg(usual_price=AVERAGE)
    return moves.join(usual, on=(*GROUP, "goods"), how="left").with_columns(
        pl.coalesce("usual_price", "price"),
        benchmark=pl.when("is_own").then(pl.lit(OWN_PRICE)).otherwise(pl.lit(POOLED_PRICE)),
        other_companies=pl.min_horizontal("price_others", "benchmark_others").fill_null(0),
        has_second_source=among("position", seconded),
    )
