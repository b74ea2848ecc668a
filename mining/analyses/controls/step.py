"""Orders worth a second look: likely duplicates, and purchases split to stay under an approval limit."""

from datetime import date

import polars as pl

from ....schemas.month import Month
from ....schemas.settings.controls import ControlSettings
from ....schemas.step import Outputs, Read, notes, step
from ....schemas.tables.columns import UNKNOWN
from ....schemas.tables.core import ORDERS
from .tables import LIKELY_DUPLICATES, SPLIT_ORDERS, SPLITS

# The same order on this many days of a year is a habit.
RECURRING_DAYS = 3

_SAME = ("company_id", "supplier_id", "total")
_SPLITTER = ("source", "buyer_id", "supplier_id")


@step(
    reads={
        "recent": Read(
            ORDERS, ("source", "order_id", "order_date", "buyer_id", *_SAME), months=2, where="is_spend"
        ),
        "year": Read(ORDERS, ("order_date", *_SAME), months=12, where="is_activity"),
    },
    writes=[LIKELY_DUPLICATES, SPLIT_ORDERS],
    settings=["controls"],
)
def order_controls(
    month: Month, controls: ControlSettings, recent: pl.DataFrame, year: pl.DataFrame
) -> Outputs:
    orders = recent.filter(pl.col("supplier_id") != UNKNOWN).sort("order_date", "source", "order_id")
    duplicates = _duplicates(orders, year, controls.duplicate_days).filter(
        pl.col("order_date") >= month.first_day
    )
    if controls.approval_limit is None:
        why = "Set approval_limit under [controls] to look for them."
        return {LIKELY_DUPLICATES: duplicates} | notes({SPLITS: why})
    splits = _splits(orders, controls.approval_limit, controls.split_days)
    return {
        LIKELY_DUPLICATES: duplicates,
        SPLIT_ORDERS: splits.filter(pl.col("last_order_date") >= month.first_day),
    }


def _duplicates(orders: pl.DataFrame, year: pl.DataFrame, days: int) -> pl.DataFrame:
    """Find repeated payments, except recurring or credited ones."""
    earlier = {
        f"earlier_{name}": pl.col(name).shift().over(_SAME) for name in ("source", "order_id", "order_date")
    }
    repeats = (
        orders.filter(pl.col("total") > 0, pl.struct(_SAME).is_duplicated())
        .with_columns(**earlier)
        .filter((pl.col("order_date") - pl.col("earlier_order_date")).dt.total_days() <= days)
    )
    recurring = (
        year.join(repeats, on=_SAME, how="semi")
        .unique()
        .group_by(_SAME)
        .len()
        .filter(pl.col("len") >= RECURRING_DAYS)
    )
    credited = orders.filter(pl.col("total") < 0).with_columns(-pl.col("total"))
    return repeats.join(recurring, on=_SAME, how="anti").join(credited, on=_SAME, how="anti")


def _splits(orders: pl.DataFrame, limit: float, days: int) -> pl.DataFrame:
    small = orders.filter(pl.col("buyer_id") != UNKNOWN, pl.col("total") > 0, pl.col("total") <= limit)
    windows = (
        small.rolling(
            "order_date",
            period=f"{days}d" if days else "1d",
            closed="both" if days else "right",
            group_by=_SPLITTER,
        )
        .agg(
            pl.col("company_id").last(),
            pl.col("total").sum(),
            first_order_date=pl.col("order_date").min(),
            order_ids="order_id",
        )
        .filter(pl.col("total") > limit)
        .rename({"order_date": "last_order_date"})
        .sort("last_order_date", *_SPLITTER)
    )
    # Each order belongs to one split at most.
    taken: list[int] = []
    busy_until: dict[tuple[str, ...], date] = {}
    for index, (first, last, *who) in enumerate(
        windows["first_order_date", "last_order_date", *_SPLITTER].iter_rows()
    ):
        if first > busy_until.get(tuple(who), date.min):
            busy_until[tuple(who)] = last
            taken.append(index)
    return windows[taken]
