"""A change in spend divided by who, what and how, and matched with whoever had the trade before or after."""

import polars as pl

from ....schemas.month import Month
from ....schemas.table import Type
from ....schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from .tables import CHANGE_KEY, ORDER_COUNT, ORDER_SIZE, OTHER_ITEMS, PRICE, UNITS

NAMED_PARTS = 5
# Whoever has had no spend for this many months has stopped.
STOPPED_MONTHS = 3

_PERIODS = ("sources", "first_month", "earlier_first", "earlier_last")
_IS_NOW = pl.col("month") >= pl.col("first_month")
_IS_COMPARED = pl.col("sources").list.contains(pl.col("source")) & (
    _IS_NOW | pl.col("month").is_between("earlier_first", "earlier_last")
)
_CHANGE = pl.col("change")


def _float(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Float64)


def _money(amount: pl.Expr) -> pl.Expr:
    return amount.round(2).cast(Type.DECIMAL.polars)


def _split(name: str) -> list[pl.Expr]:
    return [pl.when(_IS_NOW).then(name).alias(name), pl.when(~_IS_NOW).then(name).alias(f"earlier_{name}")]


def _scaled_change() -> pl.Expr:
    return _money(_float("spend") - _float("earlier_spend") * pl.col("scale"))


def sides(volumes: pl.DataFrame) -> pl.DataFrame:
    """Each row twice: as its company's and as its supplier's, with the other one as `who`."""
    return pl.concat(
        volumes.rename({f"{entity}_id": "entity_id", f"{other}_id": "who"})
        .select("entity_id", "who", pl.exclude("entity_id", "who"))
        .with_columns(entity=pl.lit(entity))
        for entity, other in (("company", "supplier"), ("supplier", "company"))
    )


def own_rows(compared: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """What each compared entity traded, with the two periods side by side."""
    figures = ("spend", "quantity", "orders")
    return (
        compared.lazy()
        .select(*CHANGE_KEY, *_PERIODS)
        .join(rows.lazy(), on=("entity", "entity_id"))
        .filter(_IS_COMPARED)
        .with_columns(
            *(side for name in figures for side in _split(name)), is_priced=pl.col("quantity").is_not_null()
        )
        .group_by(*CHANGE_KEY, "who", "category", "article", "unit", "is_priced")
        .agg(pl.min("description"), pl.sum(*figures, *(f"earlier_{name}" for name in figures)))
        .collect()
    )


def totals(compared: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """`scale` turns the earlier months into the usual one, where that is what is compared with."""
    sums = own.group_by(CHANGE_KEY).agg(pl.sum("spend", "earlier_spend", "orders", "earlier_orders"))
    ratio = pl.when(pl.col("earlier_spend") > 0).then(_float("usual_spend") / _float("earlier_spend"))
    scale = pl.when(pl.col("usual_spend").is_null()).then(1.0).otherwise(ratio.fill_null(0.0))
    earlier = pl.coalesce("usual_spend", "earlier_spend")
    return compared.join(sums, on=CHANGE_KEY).with_columns(
        scale=scale,
        earlier_spend=earlier,
        earlier_orders=pl.col("earlier_orders") * scale,
        change=pl.col("spend") - earlier,
    )


def parts(changes: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """Each breakdown ends with what its other parts leave of the change, so it adds up exactly."""
    rows = own.lazy().join(changes.lazy().select(*CHANGE_KEY, "scale"), on=CHANGE_KEY)
    rows = rows.with_columns(item=pl.min("description").over(*CHANGE_KEY, "article"))
    by_name = (
        rows.unpivot(
            ["who", "category", "item"],
            index=[*CHANGE_KEY, "scale", "spend", "earlier_spend"],
            variable_name="breakdown",
            value_name="part",
        )
        .group_by(*CHANGE_KEY, "breakdown", "part")
        .agg(pl.sum("spend", "earlier_spend"), pl.first("scale"))
        .select(*CHANGE_KEY, "breakdown", "part", change=_scaled_change())
    )
    group, part = [*CHANGE_KEY, "breakdown"], pl.col("part")
    named = (
        pl.concat(
            [by_name.filter(~part.is_in([UNKNOWN, UNCLASSIFIED])), _how(changes.lazy(), rows)], how="diagonal"
        )
        .sort(-_CHANGE.abs(), "part")
        .filter(pl.int_range(pl.len()).over(group) < NAMED_PARTS)
    )
    rest = (
        by_name.select(group)
        .unique()
        .join(changes.lazy().select(*CHANGE_KEY, "change"), on=CHANGE_KEY)
        .join(named.group_by(group).agg(named=_CHANGE.sum()), on=group, how="left")
        .select(*group, change=_CHANGE - pl.col("named").fill_null(0))
    )
    return (
        pl.concat([named, rest], how="diagonal")
        .filter(_CHANGE != 0)
        .sort(part.is_null(), -_CHANGE.abs(), "part")
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over(group))
        .collect()
    )


def _how(changes: pl.LazyFrame, rows: pl.LazyFrame) -> pl.LazyFrame:
    """Price against quantity where most spend has both, and otherwise the number of orders against their size."""
    units, earlier_units = _float("quantity"), _float("earlier_quantity")
    in_both = pl.all_horizontal(pl.col("quantity", "earlier_quantity", "spend", "earlier_spend") > 0)
    price = _money(_float("spend") - units * _float("earlier_spend") / earlier_units)
    weight = pl.col("spend").abs() + pl.col("earlier_spend").abs()
    articles = (
        rows.group_by(*CHANGE_KEY, "article", "unit", "is_priced")
        .agg(pl.sum("spend", "earlier_spend", "quantity", "earlier_quantity"), pl.first("scale"))
        .with_columns(price=pl.when(in_both).then(price), matched=pl.when(in_both).then(_scaled_change()))
        .group_by(CHANGE_KEY)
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
        changes.join(articles, on=CHANGE_KEY)
        .select(*CHANGE_KEY, **effects)
        .unpivot(list(effects), index=CHANGE_KEY, variable_name="part", value_name="change")
        .drop_nulls("change")
        .with_columns(breakdown=pl.lit("how"))
    )


def counterparts(changes: pl.DataFrame, own: pl.DataFrame, rows: pl.DataFrame, month: Month) -> pl.DataFrame:
    """Whose opposite change, with the same partners in the same categories, offsets over half of a change.

    The one that lost the trade must have stopped, as an old name does.
    """
    cell = ("who", "category")
    trade = rows.lazy().filter(pl.col("spend") != 0, pl.col("entity_id") != UNKNOWN)
    cells = (
        own.lazy()
        .group_by(*CHANGE_KEY, *cell)
        .agg(pl.sum("spend", "earlier_spend"))
        .join(changes.lazy().select(*CHANGE_KEY, *_PERIODS, "scale", whole="change"), on=CHANGE_KEY)
        .with_columns(own=_scaled_change())
        .drop("spend", "earlier_spend")
    )
    has_grown = pl.col("whole") > 0
    way = pl.when(has_grown).then(1).otherwise(-1)
    loser_ends = pl.when(has_grown).then("end_peer").otherwise("end")
    winner_starts = pl.when(has_grown).then("start").otherwise("start_peer")
    cells = cells.filter(pl.col("own") * way > 0).collect().lazy()
    peers = (
        trade.join(cells, on=("entity", *cell), how="semi")
        .group_by("entity", *cell, "source", "month", counterpart_id="entity_id")
        .agg(pl.sum("spend"))
    )
    offsets = (
        cells.join(peers, on=("entity", *cell))
        .filter(_IS_COMPARED)
        .with_columns(_split("spend"))
        .group_by(*CHANGE_KEY, *cell, "counterpart_id")
        .agg(pl.sum("spend", "earlier_spend"), pl.first("scale", "own", "whole"))
        .with_columns(offset=pl.min_horizontal(pl.col("own") * way, -_scaled_change() * way))
        .filter(pl.col("offset") > 0)
        .group_by(*CHANGE_KEY, "counterpart_id")
        .agg(pl.sum("offset"), pl.first("whole"))
        .filter(pl.col("offset") * 2 > pl.col("whole").abs())
        .collect()
    )
    spans = (
        trade.filter(pl.col("entity_id").is_in([*offsets["entity_id"], *offsets["counterpart_id"]]))
        .group_by("entity", "entity_id")
        .agg(start=pl.min("month"), end=pl.max("month"))
    )
    return (
        offsets.lazy()
        .join(spans, on=("entity", "entity_id"))
        .join(spans, left_on=("entity", "counterpart_id"), right_on=("entity", "entity_id"), suffix="_peer")
        .filter((loser_ends <= (month - STOPPED_MONTHS).first_day) | (loser_ends <= winner_starts))
        .group_by(CHANGE_KEY)
        .agg(pl.col("counterpart_id").sort_by(-pl.col("offset"), "counterpart_id").first())
        .collect()
    )
