"""What each article would cost at each of a company's other suppliers."""

import polars as pl

from ....schemas.settings.consolidation import ConsolidationSettings
from ....schemas.tables.columns import UNKNOWN
from .prices import GOODS, backed, within
from .suppliers import GROUP

BUYING = (*GROUP, *GOODS)
"""One group's buying of one kind of goods. The column `buying` numbers these, and `goods` numbers GOODS."""

POSITION = ("buying", "supplier_id")
"""A purchase belongs to one position, and a position moves to one target: nothing is saved twice."""

MOVED_SHARE = 0.25
"""A position has been left once this share of its quantity has since been bought for less elsewhere."""

_OFFER = ("supplier_id", "goods")
_QUANTITY = pl.col("quantity").sum()
_AVERAGE = pl.col("spend").sum() / _QUANTITY


def current_offers(priced: pl.DataFrame, shares: pl.DataFrame, min_companies: int) -> pl.DataFrame:
    """Each supplier's current prices as a company may see them: its own, or an average that names nobody."""
    recent = priced.filter("is_recent", pl.col("company_id") != UNKNOWN).lazy()
    own, pooled = _price_list(recent, ("company_id", *_OFFER), "own"), _price_list(recent, _OFFER, "pooled")
    wanted = priced.lazy().select(*GROUP, "goods", "buying").unique("buying")
    is_pooled = pl.col("pooled_companies") >= min_companies
    is_own, has_bought = pl.col("own_repeated").is_not_null(), pl.col("own_price").is_not_null()
    # A company that was just charged more than the average cannot count on the average.
    is_within_reach = (pl.col("own_price") <= pl.col("pooled_repeated")).fill_null(True)
    return (
        shares.lazy()
        .join(pooled, on="supplier_id")
        .join(wanted, on=(*GROUP, "goods"))
        .join(own, on=("company_id", *_OFFER), how="left")
        .filter(is_pooled | has_bought)
        .select(
            *GROUP,
            *POSITION,
            asked=pl.coalesce("own_price", "pooled_price"),
            is_own=is_own,
            benchmark_price=pl.coalesce(
                "own_repeated", pl.when(is_pooled & is_within_reach).then("pooled_repeated")
            ),
            evidence=pl.when(is_own).then("own_quantity").otherwise("pooled_quantity"),
            asked_others=pl.when(~has_bought).then("pooled_companies"),
            benchmark_others=pl.when(~is_own).then(
                (pl.col("pooled_payers") - has_bought).clip(lower_bound=1)
            ),
        )
        .collect()
    )


def _price_list(recent: pl.LazyFrame, key: tuple[str, ...], name: str) -> pl.LazyFrame:
    """The average price, and the `repeated` one: without any low price that only a single day saw."""
    price, day = pl.col("price"), pl.col("cheapest_day")
    floor = pl.when((pl.col("first_day") != day) | (pl.col("last_day") != day)).then(price).min()
    spend, quantity, payer = (pl.when("is_repeated").then(c) for c in ("spend", "quantity", "company_id"))
    return (
        recent.with_columns(cheapest_day=pl.col("first_day").min_by(price).over(key))
        .with_columns(is_repeated=price >= floor.over(key))
        .group_by(key)
        .agg(
            _AVERAGE.alias(f"{name}_price"),
            _QUANTITY.alias(f"{name}_quantity"),
            (spend.sum() / pl.when(pl.col("is_repeated").any()).then(quantity.sum())).alias(
                f"{name}_repeated"
            ),
            pl.col("company_id").n_unique().alias(f"{name}_companies"),
            payer.drop_nulls().n_unique().alias(f"{name}_payers"),
        )
    )


def priced_positions(priced: pl.DataFrame, returns: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """A fall in the market is no saving, so a position is priced at no more than its supplier asks now.

    `bought` is its comparable quantity before returns, at prices from `lowest` to `highest`.
    """
    returned = returns.lazy().group_by(POSITION).agg(returned=-_QUANTITY)
    return (
        priced.lazy()
        .group_by(POSITION)
        .agg(
            pl.first("goods"),
            bought=_QUANTITY,
            average=_AVERAGE,
            lowest=pl.min("price"),
            highest=pl.max("price"),
        )
        .join(offers.lazy(), on=POSITION)
        .join(returned, on=POSITION, how="left")
        .with_columns(quantity=pl.col("bought") - pl.col("returned").fill_null(0))
        .filter(pl.col("quantity") > 0)
        .select(
            *POSITION,
            "goods",
            "bought",
            "lowest",
            "highest",
            "quantity",
            paid=pl.col("quantity") * pl.col("average"),
            price=pl.min_horizontal("average", "asked"),
            price_others=pl.when(pl.col("asked") < pl.col("average")).then("asked_others"),
        )
        .collect()
    )


def with_is_left(positions: pl.DataFrame, market: pl.DataFrame, purchases: pl.LazyFrame) -> pl.DataFrame:
    """Whether the company has since gone elsewhere for less."""
    is_priced = pl.col("is_activity") & (pl.col("price") > 0)
    last = (
        market.lazy()
        .filter(is_priced)
        .group_by(POSITION)
        .agg(last_month=pl.max("month"), is_current=pl.col("is_recent").any())
    )
    positions = positions.lazy().join(last, on=POSITION).collect()
    is_later = pl.col("month") > pl.col("last_month")
    # Only the months after one of its positions ended can tell of a move.
    monthly = (
        purchases.filter(is_priced)
        .join(positions.lazy().group_by("buying").agg(pl.min("last_month")), on="buying")
        .filter(is_later)
        .group_by(*POSITION, "month")
        .agg(units=_QUANTITY, paid_since=_AVERAGE)
    )
    share_since = pl.sum("units").cast(pl.Float64) / pl.first("quantity").cast(pl.Float64)
    left = (
        positions.lazy()
        .join(monthly, on="buying")
        .filter(is_later, pl.col("paid_since") < pl.col("price"))
        .group_by(POSITION)
        .agg(is_left=(share_since >= MOVED_SHARE) | ~pl.first("is_current"))
    )
    return positions.join(left.collect(engine="streaming"), on=POSITION, how="left").with_columns(
        pl.col("is_left").fill_null(False)
    )


def alternatives(
    positions: pl.DataFrame, offers: pl.DataFrame, settings: ConsolidationSettings
) -> pl.LazyFrame:
    """A row for each position and each other supplier in its group that has a benchmark price for it."""
    benchmarks = offers.lazy().drop_nulls("benchmark_price").rename({"supplier_id": "target_supplier_id"})
    # There is nothing to gain or lose on a position that the company has already left.
    gain = (
        pl.when("is_left")
        .then(0)
        .otherwise(pl.col("quantity") * (pl.col("price") - pl.col("benchmark_price")))
    )
    return (
        positions.lazy()
        .join(benchmarks, on="buying")
        .filter(
            pl.col("supplier_id") != pl.col("target_supplier_id"),
            within(settings.max_price_ratio, "price", "benchmark_price"),
            backed("evidence", settings.min_volume_share),
        )
        .with_columns(
            saving=gain.clip(lower_bound=0),
            extra_cost=(-gain).clip(lower_bound=0),
            other_companies=pl.min_horizontal("price_others", "benchmark_others").fill_null(0),
        )
    )


def with_evidence(moves: pl.DataFrame, priced: pl.DataFrame) -> pl.DataFrame:
    """Whether a second supplier bears each benchmark out, and what the company pays for the article now."""
    recent = priced.lazy().filter("is_recent")
    # A move has two suppliers, so the cheapest of the others is among the cheapest three.
    cheapest = (
        recent.filter(pl.col("supplier_id") != UNKNOWN)
        .group_by("goods", other="supplier_id")
        .agg(other_price=_AVERAGE)
        .filter(pl.col("other_price").rank("ordinal").over("goods") <= 3)
    )
    seconded = (
        moves.lazy()
        .join(cheapest, on="goods")
        .filter(
            pl.col("other") != pl.col("target_supplier_id"),
            pl.col("other") != pl.col("supplier_id"),
            2 * pl.col("other_price") <= pl.col("price") + pl.col("benchmark_price"),
        )
        .select(*POSITION, has_second_source=True)
        .unique()
    )
    return (
        moves.lazy()
        .join(seconded, on=POSITION, how="left")
        .join(recent.group_by("buying").agg(usual_price=_AVERAGE), on="buying", how="left")
        .with_columns(
            pl.col("usual_price").fill_null(pl.col("price")), pl.col("has_second_source").fill_null(False)
        )
        .collect()
    )
