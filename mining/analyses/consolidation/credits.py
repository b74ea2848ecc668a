"""What credits undo: goods that were returned, and prices that were corrected."""

import polars as pl

from ...features.credits import HAS_NO_QUANTITY, is_correction
from .prices import GOODS, among

_DEALINGS = ("company_id", "supplier_id", *GOODS)
_PERIOD = (*_DEALINGS, "is_later")
_CENT = 0.01


def with_implied_quantities(purchases: pl.DataFrame) -> pl.DataFrame:
    """A credit without a quantity gets the units of the overcharge that it equals. Any other may be a return.

    That is what its month's or the last month's purchases at one price cost above another that the supplier charged.
    """
    quantity, price, lower, month = (pl.col(name) for name in ("quantity", "price", "lower", "month"))
    # Such a credit seldom has a unit.
    key = ("company_id", "supplier_id", "article", "currency")
    credits = (
        purchases.lazy()
        .with_row_index("row")
        .filter(pl.col("spend") < 0, HAS_NO_QUANTITY, pl.col("article").is_not_null())
        .select("row", *key, credit=-pl.col("spend"), day="last_day", own_unit="unit")
        .collect()
    )
    if credits.is_empty():
        return purchases
    bought = (
        purchases.lazy()
        .join(credits.lazy(), on=key, how="semi")
        .group_by(*_DEALINGS, "month", "price")
        .agg(pl.sum("quantity", "spend"), pl.min("first_day"))
        .filter(price > 0, quantity > 0)
        .collect()
    )
    each = price - lower
    excess = pl.col("spend").cast(pl.Float64) * each.cast(pl.Float64) / price.cast(pl.Float64)
    found = (
        credits.join(bought, on=key)
        .filter(
            pl.col("first_day") <= pl.col("day"),
            month >= pl.col("day").dt.month_start().dt.offset_by("-1mo"),
            (pl.col("own_unit") == "") | (pl.col("own_unit") == pl.col("unit")),
        )
        .join(bought.select(*_DEALINGS, lower="price").unique(), on=_DEALINGS)
        .filter(
            each > 0, is_correction(each, lower), (excess - pl.col("credit").cast(pl.Float64)).abs() < _CENT
        )
        .sort("month", "price", "unit")
        .unique("row", keep="last")
    )
    return _changed(purchases, found.select("row", "unit", quantity=-quantity, price=each))


def is_undone(purchases: pl.DataFrame) -> pl.Expr:
    """The rows at a price at which all that was bought was credited. Other prices stand."""
    return _marked(
        purchases, _near_credits(purchases).filter("is_undone").select("row").collect(engine="streaming")
    )


def net_of_credits(purchases: pl.DataFrame, is_later: pl.Expr) -> pl.DataFrame:
    """Without what was undone, and at corrected prices. `is_later` splits the purchases into two periods."""
    quantity, price, undone = pl.col("quantity"), pl.col("price"), pl.col("is_undone")
    near = _near_credits(purchases, is_later).collect(engine="streaming")
    purchases = purchases.with_columns(is_undone=_marked(purchases, near.filter(undone)))
    standing = purchases.filter(among("article", near), ~undone, price > 0)
    near = (
        near.with_columns(is_later=is_later)
        .with_columns(
            corrects=undone & is_correction(price, pl.when(~undone).then(price).min().over(_PERIOD))
        )
        .join(standing.group_by(GOODS).agg(lowest=price.min()), on=GOODS)
    )
    # What would take the price below any that was paid is for purchases before these.
    excess = (quantity * (price - pl.col("lowest"))).sum().over(_PERIOD).clip(0)
    corrected = (
        near.join(_corrections(near), on=_PERIOD)
        .filter(~undone, pl.col("first_day") <= pl.col("day"))
        .with_columns(net=price - pl.min_horizontal("credit", excess) / quantity.sum().over(_PERIOD))
        .select("row", spend=pl.col("spend") * pl.col("net") / price, price="net")
    )
    return _changed(purchases, corrected).remove(undone).drop("is_undone")


def _corrections(near: pl.DataFrame) -> pl.DataFrame:
    """Each period's `credit`, and the `day` of the last.

    A credit goes first to what is owed for the last month with a purchase before its period, if it has that month's
    units, or more than its own period could have been overcharged for. Of two that fit, the dearer or older has it.
    """
    quantity, price, each, units = (pl.col(name) for name in ("quantity", "price", "each", "units"))
    credits = (
        near.filter("corrects")
        .group_by(*_DEALINGS, period="is_later", each="price")
        .agg(units=-quantity.sum(), day=pl.max("last_day"))
        .filter(units > 0)
    )
    stands, is_earlier = ~pl.col("is_undone"), pl.col("period") & ~pl.col("is_later")
    is_own = stands & (pl.col("is_later") == pl.col("period")) & (pl.col("first_day") <= pl.col("day"))
    is_dear = stands & (price - each >= pl.col("lowest"))
    last_month = pl.col("month").filter(is_earlier, stands, quantity > 0).max()
    is_last = is_dear & (pl.col("month") == last_month)
    top = price.filter(is_own).max()
    uncredited = quantity.filter(is_earlier, is_dear | pl.col("corrects")).sum()
    fitted = (
        credits.join(near, on=_DEALINGS)
        .group_by(credits.columns)
        .agg(
            own=quantity.filter(is_own).sum(),
            dear=quantity.filter(is_own, is_dear).sum(),
            dearest=quantity.filter(is_own, price == top).sum(),
            is_dearer=top > price.filter(is_last).max(),
            owed=pl.min_horizontal(quantity.filter(is_last).sum(), uncredited),
        )
    )
    owed = pl.col("owed").clip(0)
    is_late = (
        pl.when(units == pl.col("dearest"))
        .then((units == owed) & ~pl.col("is_dearer"))
        .otherwise((units == owed) | (units > pl.col("dear")))
    )
    late = pl.when(is_late).then(pl.min_horizontal(units, owed)).otherwise(0)
    parts = (
        fitted.with_columns(is_later=False, units=late),
        fitted.with_columns(is_later="period", units=pl.min_horizontal(units - late, "own")),
    )
    return (
        pl.concat(parts).filter(units > 0).group_by(_PERIOD).agg(pl.max("day"), credit=(units * each).sum())
    )


def _near_credits(purchases: pl.DataFrame, *periods: pl.Expr) -> pl.LazyFrame:
    """Each `row` of an article that has a credit, and whether it `is_undone`. Few have, so this is quick."""
    priced = purchases.lazy().with_row_index("row").drop_nulls("price")
    near = priced.join(priced.filter(pl.col("quantity") < 0), on=("company_id", "article"), how="semi")
    return near.with_columns(is_undone=pl.sum("quantity").over(*_DEALINGS, "price", *periods) <= 0)


def _marked(purchases: pl.DataFrame, rows: pl.DataFrame) -> pl.Expr:
    return pl.lit(pl.repeat(False, purchases.height, eager=True).scatter(rows["row"], True))


def _changed(purchases: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    return purchases.with_columns(purchases[new.name].scatter(rows["row"], new) for new in rows.drop("row"))
