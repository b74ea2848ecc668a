"""What credits undo: goods that were returned, and prices that were corrected."""

import polars as pl

from ...features.credits import is_correction
from .prices import GOODS, among

_DEALINGS = ("company_id", "supplier_id", *GOODS)


def is_undone(purchases: pl.DataFrame) -> pl.Expr:
    """The rows at a price at which all that was bought was credited. Other prices stand."""
    return _marked(
        purchases, _near_credits(purchases).filter("is_undone").select("row").collect(engine="streaming")
    )


def net_of_credits(purchases: pl.DataFrame, period: pl.Expr) -> pl.DataFrame:
    """Without what was undone. A credit at up to half the price paid corrects the period's purchases before it."""
    quantity, price, undone = pl.col("quantity"), pl.col("price"), pl.col("is_undone")
    near = _near_credits(purchases, period).collect(engine="streaming")
    purchases = purchases.with_columns(is_undone=_marked(purchases, near.filter(undone)))
    key, corrects, is_corrected = (*_DEALINGS, period), pl.col("corrects"), pl.col("is_corrected")

    def total(value: pl.Expr, where: pl.Expr) -> pl.Expr:
        return pl.when(where).then(value).sum().over(key)

    credited_on = pl.when(corrects).then("last_day").max().over(key)
    corrected = (
        near.lazy()
        .with_columns(corrects=undone & is_correction(price, pl.when(~undone).then(price).min().over(key)))
        .with_columns(is_corrected=~undone & (pl.col("first_day") <= credited_on))
        .with_columns(credit=total(-quantity * price, corrects))
        .filter(is_corrected, pl.col("credit") > 0, total(quantity, is_corrected) > 0)
        .collect()
    )
    standing = purchases.filter(among("article", corrected), ~undone, price > 0)
    # What would take the price below any that was paid is for an earlier period.
    excess = total(quantity * (price - pl.col("lowest")), is_corrected).clip(0)
    corrected = (
        corrected.join(standing.group_by(GOODS).agg(lowest=price.min()), on=GOODS)
        .with_columns(net=price - pl.min_horizontal("credit", excess) / total(quantity, is_corrected))
        .select("row", spend=pl.col("spend") * pl.col("net") / price, price="net")
    )
    changed = (purchases[name].scatter(corrected["row"], corrected[name]) for name in ("price", "spend"))
    return purchases.with_columns(changed).remove(undone).drop("is_undone")


def _near_credits(purchases: pl.DataFrame, *periods: pl.Expr) -> pl.LazyFrame:
    """Each `row` of an article that has a credit, and whether it `is_undone`. Few have, so this is quick."""
    priced = purchases.lazy().with_row_index("row").drop_nulls("price")
    near = priced.join(priced.filter(pl.col("quantity") < 0), on=("company_id", "article"), how="semi")
    return near.with_columns(is_undone=pl.sum("quantity").over(*_DEALINGS, "price", *periods) <= 0)


def _marked(purchases: pl.DataFrame, rows: pl.DataFrame) -> pl.Expr:
    return pl.lit(pl.repeat(False, purchases.height, eager=True).scatter(rows["row"], True))
