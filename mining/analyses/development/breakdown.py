"""A change in spend divided by who, what and how. Each comparison has a `place`, which is quick to group by."""

import polars as pl

from ....schemas.month import Month
from ....schemas.table import Type
from ....schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from .tables import CHANGE_KEY, NEW, ORDER_COUNT, ORDER_SIZE, OTHER_ITEMS, PRICE, UNITS

NAMED_PARTS = 5
_PARTNER = {"company": "supplier", "supplier": "company"}

_CHANGE = pl.col("change")


def _float(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Float64)


def _money(amount: pl.Expr) -> pl.Expr:
    return amount.round(2).cast(Type.DECIMAL.polars)


def scaled_change() -> pl.Expr:
    return _money(_float("spend") - _float("earlier_spend") * pl.col("scale"))


def is_left_out(left_out: list[str]) -> pl.Expr:
    """Of a row's source and month, by the column of that name."""
    each = (
        (pl.col("source") == source) & (pl.col("month") == Month.parse(month).first_day)
        for source, _, month in (name.rpartition(" ") for name in left_out)
    )
    return pl.any_horizontal(False, *each)


def side(volumes: pl.DataFrame, entity: str) -> pl.LazyFrame:
    """The rows as their company's or their supplier's, with the other one as `who`."""
    return volumes.lazy().rename({f"{entity}_id": "entity_id", f"{_PARTNER[entity]}_id": "who"})


def pair_spend(volumes: pl.DataFrame) -> pl.DataFrame:
    pairs = volumes.lazy().group_by("month", "source", "company_id", "supplier_id").agg(pl.sum("spend"))
    # Streamed, the two years are never copied.
    return pairs.collect(engine="streaming")


def monthly_spend(pairs: pl.DataFrame) -> pl.DataFrame:
    """Each company's and supplier's, by source."""
    return pl.concat(
        side(pairs, entity)
        .group_by("entity_id", "source", "month")
        .agg(pl.sum("spend"))
        .with_columns(entity=pl.lit(entity))
        for entity in _PARTNER
    ).collect()


def own_rows(compared: pl.DataFrame, comparable: pl.DataFrame, volumes: pl.DataFrame) -> pl.DataFrame:
    """What each compared entity traded."""
    kept = [
        pl.col("who", "category", "article", "unit", "description"),
        pl.col("quantity").is_not_null().alias("is_priced"),
    ]
    return _side_by_side(compared, comparable, volumes, ("spend", "quantity", "orders"), kept)


def rates_and_credits(compared: pl.DataFrame, comparable: pl.DataFrame) -> pl.DataFrame:
    """From rows of `currency_totals`. The `rate_effect` is what the period's orders cost above the earlier rates."""
    own = _side_by_side(
        compared, comparable, comparable, ("spend", "original", "credits"), [pl.col("currency")]
    )
    at_old_rate = _float("original") * _float("earlier_spend") / _float("earlier_original")
    in_both = pl.all_horizontal(pl.col("original", "earlier_original", "earlier_spend") > 0)
    return (
        own.group_by("place", "currency")
        .sum()
        .group_by("place")
        .agg(pl.sum("credits"), rate_effect=_money((_float("spend") - at_old_rate).filter(in_both).sum()))
    )


def _side_by_side(
    compared: pl.DataFrame,
    comparable: pl.DataFrame,
    volumes: pl.DataFrame,
    figures: tuple[str, ...],
    kept: list[pl.Expr],
) -> pl.DataFrame:
    """Each comparison's rows, with `figures` for each of its two periods. A new supplier has only the one."""
    month, rows = pl.col("month"), []
    for alike in compared.partition_by("comparison", "entity", "first_month", "earlier_first"):
        period = alike.row(0, named=True)
        is_now, is_new = month >= period["first_month"], period["comparison"] == NEW
        rows.append(
            side(volumes if is_new else comparable, period["entity"])
            .filter(
                is_now
                if is_new
                else is_now | month.is_between(period["earlier_first"], period["earlier_last"]),
                pl.col("entity_id").is_in(alike["entity_id"].implode()),
                pl.col("source").is_in(period["sources"]),
                ~is_left_out(period["left_out"]),
            )
            .join(alike.lazy().select("entity_id", "place"), on="entity_id")
            .select(
                "place",
                *kept,
                pl.when(is_now).then(pl.col(figures)).name.keep(),
                pl.when(~is_now).then(pl.col(figures)).name.prefix("earlier_"),
            )
        )
    return pl.concat(rows).collect()


def totals(compared: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """`scale` turns the earlier months into the usual one, where that is what is compared with."""
    sums = own.group_by("place").agg(pl.sum("spend", "earlier_spend", "orders", "earlier_orders"))
    ratio = pl.when(pl.col("earlier_spend") > 0).then(_float("usual_spend") / _float("earlier_spend"))
    scale = pl.when(pl.col("usual_spend").is_null()).then(1.0).otherwise(ratio.fill_null(0.0))
    earlier = pl.coalesce("usual_spend", "earlier_spend")
    return compared.join(sums, on="place").with_columns(
        scale=scale,
        earlier_spend=earlier,
        earlier_orders=pl.col("earlier_orders") * scale,
        change=pl.col("spend") - earlier,
    )


def parts(changes: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """Each breakdown ends with what its other parts leave of the change, so it adds up exactly."""
    spend, scales = pl.sum("spend", "earlier_spend"), changes.lazy().select("place", "scale")
    articles = (
        own.group_by("place", "article", "unit", "is_priced")
        .agg(pl.min("description"), spend, pl.sum("quantity", "earlier_quantity"))
        .lazy()
    )
    items = articles.group_by("place", "article").agg(spend, item=pl.min("description"))
    by_name = (
        pl.concat(
            rows.group_by("place", part=name).agg(spend).with_columns(breakdown=pl.lit(name))
            for name, rows in {"who": own.lazy(), "category": own.lazy(), "item": items}.items()
        )
        .join(scales, on="place")
        .select("place", "breakdown", pl.col("part").cast(pl.String), change=scaled_change())
        .collect()
        .lazy()
    )
    group, part = ["place", "breakdown"], pl.col("part")
    how = _how(changes.lazy(), articles.join(scales, on="place"))
    named = (
        pl.concat([by_name.filter(~part.is_in([UNKNOWN, UNCLASSIFIED])), how], how="diagonal")
        .sort(-_CHANGE.abs(), "part")
        .filter(pl.int_range(pl.len()).over(group) < NAMED_PARTS)
        .collect()
        .lazy()
    )
    rest = (
        by_name.select(group)
        .unique()
        .join(changes.lazy().select("place", "change"), on="place")
        .join(named.group_by(group).agg(named=_CHANGE.sum()), on=group, how="left")
        .select(*group, change=_CHANGE - pl.col("named").fill_null(0))
    )
    return (
        pl.concat([named, rest], how="diagonal")
        .filter(_CHANGE != 0)
        .sort(part.is_null(), -_CHANGE.abs(), "part")
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over(group))
        .join(changes.lazy().select("place", *CHANGE_KEY), on="place")
        .collect()
    )


def _how(changes: pl.LazyFrame, articles: pl.LazyFrame) -> pl.LazyFrame:
    """Price against quantity where most spend has both, and otherwise the number of orders against their size."""
    units, earlier_units = _float("quantity"), _float("earlier_quantity")
    in_both = pl.all_horizontal(pl.col("quantity", "earlier_quantity", "spend", "earlier_spend") > 0)
    price = _money(_float("spend") - units * _float("earlier_spend") / earlier_units)
    weight = pl.col("spend").abs() + pl.col("earlier_spend").abs()
    priced = (
        articles.with_columns(
            price=pl.when(in_both).then(price), matched=pl.when(in_both).then(scaled_change())
        )
        .group_by("place")
        .agg(pl.sum("price", "matched"), has_prices=weight.filter("is_priced").sum() * 2 > weight.sum())
    )
    orders, earlier_orders, has_prices = pl.col("orders"), pl.col("earlier_orders"), pl.col("has_prices")
    by_number = (
        pl.when(orders > 0, earlier_orders > 0)
        .then(_money((orders - earlier_orders) * _float("earlier_spend") / earlier_orders))
        .otherwise(_CHANGE)
    )
    effects = {
        PRICE: pl.when(has_prices).then("price"),
        UNITS: pl.when(has_prices).then(pl.col("matched") - pl.col("price")),
        OTHER_ITEMS: pl.when(has_prices).then(_CHANGE - pl.col("matched")),
        ORDER_COUNT: pl.when(~has_prices).then(by_number),
        ORDER_SIZE: pl.when(~has_prices).then(_CHANGE - by_number),
    }
    return (
        changes.join(priced, on="place")
        .select("place", **effects)
        .unpivot(list(effects), index="place", variable_name="part", value_name="change")
        .drop_nulls("change")
        .with_columns(breakdown=pl.lit("how"))
    )
