"""What each article would cost at each of a company's other suppliers."""

import polars as pl

from ....schemas.settings.consolidation import ConsolidationSettings
from ....schemas.tables.columns import UNKNOWN
from .prices import GOODS, backed, within
from .suppliers import GROUP

POSITION = (*GROUP, "supplier_id", *GOODS)
"""A purchase belongs to one position, and a position moves to one target: nothing is saved twice."""

MOVED_SHARE = 0.25
"""A position has been left once this share of its quantity has since been bought for less elsewhere."""

_BUYING = (*GROUP, *GOODS)
_OFFER = ("supplier_id", *GOODS)
_QUANTITY = pl.col("quantity").sum()
_AVERAGE = pl.col("spend").sum() / _QUANTITY


def alternatives(
    priced: pl.DataFrame, returns: pl.DataFrame, shares: pl.DataFrame, settings: ConsolidationSettings
) -> pl.DataFrame:
    """A row for each position and each other supplier in its group that has a benchmark price for it."""
    offers = _offers(priced.filter("is_recent"), shares, settings.min_companies)
    benchmarks = offers.drop_nulls("benchmark_price").select(
        *GROUP,
        *GOODS,
        "evidence",
        "is_own",
        "benchmark_price",
        "benchmark_others",
        target_supplier_id="supplier_id",
    )
    gain = pl.col("quantity") * (pl.col("price") - pl.col("benchmark_price"))
    return (
        _positions(priced, returns, offers)
        .lazy()
        .join(benchmarks.lazy(), on=(*GROUP, *GOODS))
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
        .drop("evidence", "price_others", "benchmark_others")
        .collect()
    )


def still_open(options: pl.DataFrame, purchases: pl.DataFrame) -> pl.DataFrame:
    """The `alternatives`, with nothing to gain or lose on a position that the company has already left."""
    positions = options.select(*POSITION, "quantity", "price").unique()
    bought = purchases.filter("is_activity", pl.col("price") > 0).join(positions, on=_BUYING, how="semi")
    last = bought.group_by(POSITION).agg(last_month=pl.max("month"), is_current=pl.col("is_recent").any())
    monthly = bought.group_by(*_BUYING, "month", other="supplier_id").agg(units=_QUANTITY, paid=_AVERAGE)
    share_since = pl.sum("units").cast(pl.Float64) / pl.first("quantity").cast(pl.Float64)
    left = (
        positions.join(last, on=POSITION)
        .join(monthly, on=_BUYING)
        .filter(pl.col("month") > pl.col("last_month"), pl.col("paid") < pl.col("price"))
        .group_by(POSITION)
        .agg(is_left=(share_since >= MOVED_SHARE) | ~pl.first("is_current"))
    )
    return options.join(left, on=POSITION, how="left").with_columns(
        pl.col("saving", "extra_cost") * (~pl.col("is_left").fill_null(False)).cast(int)
    )


def with_evidence(moves: pl.DataFrame, recent: pl.DataFrame) -> pl.DataFrame:
    """Whether a second supplier bears each benchmark out, and what the company pays for the article now."""
    recent = recent.join(moves, on=GOODS, how="semi")
    asked = (
        recent.filter(pl.col("supplier_id") != UNKNOWN)
        .group_by(*GOODS, other="supplier_id")
        .agg(asked=_AVERAGE)
    )
    is_third = (pl.col("other") != pl.col("target_supplier_id")) & (pl.col("other") != pl.col("supplier_id"))
    is_near = 2 * pl.col("asked") <= pl.col("price") + pl.col("benchmark_price")
    seconded = (
        moves.join(asked, on=GOODS).group_by(POSITION).agg(has_second_source=(is_third & is_near).any())
    )
    return (
        moves.join(seconded, on=POSITION)
        .join(recent.group_by(_BUYING).agg(usual_price=_AVERAGE), on=_BUYING, how="left")
        .with_columns(pl.col("usual_price").fill_null(pl.col("price")))
    )


def _offers(recent: pl.DataFrame, shares: pl.DataFrame, min_companies: int) -> pl.DataFrame:
    """Each supplier's current prices as a company may see them: its own, or an average that names nobody."""
    own = _price_list(recent, ("company_id", *_OFFER), "own")
    named = recent.filter(pl.col("company_id") != UNKNOWN)
    customers = named.group_by(_OFFER).agg(companies=pl.col("company_id").n_unique())
    pooled = _price_list(named, _OFFER, "pooled").join(customers, on=_OFFER)
    is_pooled = pl.col("companies") >= min_companies
    is_own, has_bought = pl.col("own_repeated").is_not_null(), pl.col("own_price").is_not_null()
    # A company that was just charged more than the average cannot count on the average.
    is_within_reach = (pl.col("own_price") <= pl.col("pooled_repeated")).fill_null(True)
    return (
        shares.select(*GROUP, "supplier_id")
        .join(pooled, on="supplier_id")
        .join(own, on=("company_id", *_OFFER), how="left")
        .filter(is_pooled | has_bought)
        .select(
            *POSITION,
            asked=pl.coalesce("own_price", "pooled_price"),
            is_own=is_own,
            benchmark_price=pl.coalesce(
                "own_repeated", pl.when(is_pooled & is_within_reach).then("pooled_repeated")
            ),
            evidence=pl.when(is_own).then("own_quantity").otherwise("pooled_quantity"),
            asked_others=pl.when(~has_bought).then("companies"),
            benchmark_others=pl.when(~is_own).then(
                (pl.col("pooled_payers") - has_bought).clip(lower_bound=1)
            ),
        )
    )


def _price_list(recent: pl.DataFrame, key: tuple[str, ...], name: str) -> pl.DataFrame:
    """The average price, and the `repeated` one: without any low price that only a single day saw."""
    price = pl.col("price")
    cheapest_day = pl.col("first_day").min_by("price")
    floor = price.filter((pl.col("first_day") != cheapest_day) | (pl.col("last_day") != cheapest_day)).min()
    spend, quantity = (pl.col(column).filter(price >= floor).sum() for column in ("spend", "quantity"))
    return recent.group_by(key).agg(
        _AVERAGE.alias(f"{name}_price"),
        _QUANTITY.alias(f"{name}_quantity"),
        (spend / pl.when(floor.is_not_null()).then(quantity)).alias(f"{name}_repeated"),
        pl.col("company_id").filter(price >= floor).n_unique().alias(f"{name}_payers"),
    )


def _positions(priced: pl.DataFrame, returns: pl.DataFrame, offers: pl.DataFrame) -> pl.DataFrame:
    """A fall in the market is no saving, so a position is priced at no more than its supplier asks now."""
    returned = returns.group_by(POSITION).agg(returned=-_QUANTITY)
    asked = offers.select(*POSITION, "asked", "asked_others")
    return (
        priced.group_by(POSITION)
        .agg(_QUANTITY, average=_AVERAGE)
        .join(asked, on=POSITION)
        .join(returned, on=POSITION, how="left")
        .with_columns(quantity=pl.col("quantity") - pl.col("returned").fill_null(0))
        .filter(pl.col("quantity") > 0)
        .select(
            *POSITION,
            "quantity",
            paid=pl.col("quantity") * pl.col("average"),
            price=pl.min_horizontal("average", "asked"),
            price_others=pl.when(pl.col("asked") < pl.col("average")).then("asked_others"),
        )
    )
