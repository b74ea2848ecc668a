"""Orders that repeat another, graded by the evidence that the two are one purchase."""

import polars as pl

from ....schemas.month import Month
from ....schemas.tables.columns import UNKNOWN
from .credits import uncredited
from .likeness import IN_TIME, ORDER, PRICE, SAME, dimension, plain, with_references
from .tables import DOUBLED, HABIT, MEDIUM, STRONG, WEAK

# The same order on this many days of a year is a standing one.
RECURRING_DAYS = 3
# An invoice with more equal orders in a row, or beside another with several, collects deliveries.
MOST_PAYMENTS = 3
# An invoice number that returns within this many days is too early for a monthly charge.
EARLY_DAYS = 21
# An amount that a supplier has charged this often in a year is a price on its list.
LIST_PRICE_ORDERS = 4
# A company that repeats amounts at a supplier in this many months of a year books rooms or seats.
HABIT_MONTHS = 3
# A day is doubled if most of its orders have a twin, at this many suppliers.
DOUBLED_SUPPLIERS = 10
# The dimensions over which one invoice may be divided.
ALLOCATIONS = ("account", "cost_centre", "project", "location")

_PAIR = ("company_id", "supplier_id")
_REFERENCE = pl.col("reference")
_EARLIER = ("source", "order_id", "order_date", "buyer_id", "stated", "reference", "dimensions")


def graded_duplicates(
    month: Month,
    orders: pl.DataFrame,
    copies: pl.DataFrame,
    invoiced: pl.DataFrame,
    year: pl.DataFrame,
    flagged: pl.DataFrame,
    days: int,
) -> pl.DataFrame:
    """The month's repeats among `orders`, and its doubled days' `copies`. `flagged` are those of earlier months.

    The invoices of marketplace orders are not among `orders`, but one that is keyed again repeats the `invoiced`.
    """
    is_now = pl.col("order_date") >= month.first_day
    equal = orders.filter(pl.len().over(SAME) > 1).filter(is_now.any().over(SAME)).sort(IN_TIME)
    repeats = pl.concat([_invoiced_again(orders, invoiced, days), _repeats(equal, days)])
    repeats = uncredited(repeats.unique(ORDER, keep="first").sort(IN_TIME), orders, invoiced)
    repeats = pl.concat([repeats, copies], how="diagonal").filter(is_now)
    is_alike = pl.col("original_total").is_in(repeats["original_total"].implode())
    alike = year.filter(is_alike).cast({pl.Categorical: pl.String})
    habits = flagged.filter(pl.col("grade") != DOUBLED).group_by(_PAIR).agg(months=pl.n_unique("month"))
    evidence = (
        repeats.join(alike.group_by(SAME).agg(days=pl.n_unique("order_date")), on=SAME, how="left")
        .join(alike.group_by(PRICE).len("like_orders"), on=PRICE, how="left")
        .join(habits, on=_PAIR, how="left")
        .filter(pl.col("is_copy") | pl.col("is_billed_once") | (pl.col("days") < RECURRING_DAYS))
        .with_columns(pl.col("like_orders").fill_null(0))
    )
    is_habit = (pl.col("like_orders") >= LIST_PRICE_ORDERS) | (pl.col("months") + 1 >= HABIT_MONTHS)
    is_named = (pl.col("buyer_id") != UNKNOWN) & (pl.col("earlier_buyer_id") != UNKNOWN)
    return evidence.with_columns(
        is_same_buyer=pl.when(is_named).then(pl.col("buyer_id") == pl.col("earlier_buyer_id"))
    ).with_columns(
        grade=pl.when("is_copy")
        .then(pl.lit(DOUBLED))
        .when("is_same_reference", ~pl.any_horizontal("is_shared", "is_overlap"))
        .then(pl.lit(STRONG))
        .when(is_habit)
        .then(pl.lit(HABIT))
        .when("is_same_buyer", pl.col("is_same_reference").is_null(), ~pl.col("is_overlap"))
        .then(pl.lit(MEDIUM))
        .otherwise(pl.lit(WEAK))
    )


def apart_from_copies(orders: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The orders that stand, and the copies: every second of identical orders on a doubled day, credits too."""
    day = ("source", "order_date")
    twin = (*day, "buyer_id", *SAME)
    equal = orders.filter(pl.len().over(twin) > 1, pl.col("total") != 0).sort(IN_TIME)
    copies = equal.with_columns(
        pl.col("source", "order_date", "buyer_id").name.prefix("earlier_"),
        earlier_order_id=pl.col("order_id").shift().over(twin),
        is_copy=pl.int_range(pl.len()).over(twin) % 2 == 1,
    ).filter("is_copy")
    doubled = (
        copies.group_by(day)
        .agg(twins=2 * pl.len(), suppliers=pl.n_unique("supplier_id"))
        .join(orders.group_by(day).len(), on=day)
        .filter(2 * pl.col("twins") > pl.col("len"), pl.col("suppliers") >= DOUBLED_SUPPLIERS)
    )
    copies = copies.join(doubled, on=day, how="semi")
    return orders.join(copies, on=ORDER, how="anti"), copies


def _repeats(orders: pl.DataFrame, days: int) -> pl.DataFrame:
    """Each with the last equal order under its reference, or else the last equal one within `days`."""
    is_booked_apart = pl.any_horizontal(
        dimension(name) != dimension(name, "earlier_dimensions") for name in ALLOCATIONS
    )
    equal = with_references(orders.filter(pl.col("total") > 0)).lazy()
    before = pl.col("place").shift()
    by_reference = pl.coalesce(
        pl.when(pl.col(name).is_not_null()).then(before.over(*SAME, name)) for name in ("stated", "number")
    )
    gap = (pl.col("order_date") - pl.col("earlier_order_date")).dt.total_days()
    is_close, is_same_invoice = gap <= days, plain(dimension("invoice")) == pl.col("earlier_stated")
    in_a_row = (pl.col("order_date").diff().dt.total_days() > days).fill_null(False).cum_sum()
    steps = pl.col("step")
    # Equal steps, or the same number of weeks give or take a day, as when a holiday puts a payment off.
    weeks = (steps / 7).round()
    is_weekly = (weeks.min() == weeks.max()) & ((steps - 7 * weeks).abs().max() <= 1) & (weeks.min() > 0)
    is_even = (steps.count() > 1) & (steps.min() > 0) & ((steps.min() == steps.max()) | is_weekly)
    return (
        equal.pipe(_with_collective_invoices, "is_collective", in_a_row.over(*SAME, _REFERENCE))
        .pipe(_with_collective_invoices, "is_standing", pl.lit(0))
        .with_columns(step=pl.col("order_date").diff().dt.total_days().over(*SAME, _REFERENCE))
        .with_columns(
            # A number that has come back after a month is a standing one, however early the next payment.
            is_standing=pl.col("is_standing") | (steps.max().over(*SAME, _REFERENCE) > EARLY_DAYS),
            is_instalment=(is_even.over(*SAME, _REFERENCE) & _REFERENCE.is_not_null()).fill_null(False),
        )
        .with_row_index("place")
        .with_columns(earlier=by_reference)
        .with_columns(
            pl.col(_EARLIER).gather(pl.coalesce("earlier", before.over(SAME))).name.prefix("earlier_"),
            is_matched=pl.col("earlier").is_not_null(),
        )
        .filter(pl.col("is_matched") | is_close)
        .with_columns(
            is_same_reference=pl.coalesce(
                pl.col("stated") == pl.col("earlier_stated"), pl.when("is_matched").then(True)
            ),
            # One invoice may be booked in equal parts, to several accounts, or paid in instalments.
            is_shared=((gap == 0) & is_booked_apart).fill_null(False) | pl.col("is_instalment"),
            # A standing order may keep its reference, and even its invoice from month to month.
            is_billed_once=(
                ~pl.col("is_collective")
                & ((pl.col("is_matched") & (gap == 0)) | (is_close & is_same_invoice))
            )
            | (~pl.col("is_standing") & (gap <= EARLY_DAYS) & is_same_invoice),
        )
        .collect()
    )


def _with_collective_invoices(orders: pl.LazyFrame, name: str, run: pl.Expr) -> pl.LazyFrame:
    """Marks as `name` the equal orders whose invoice or reference seems to cover several deliveries in one `run`."""
    bill, sharing = pl.struct(_REFERENCE, "run"), pl.col("sharing")
    is_habit = bill.filter(sharing > 1).n_unique().over(SAME) > 1
    return (
        orders.with_columns(run=run)
        .with_columns(sharing=_REFERENCE.count().over(*SAME, bill))
        .with_columns(((sharing > MOST_PAYMENTS) | is_habit).alias(name))
    )


def _invoiced_again(orders: pl.DataFrame, invoiced: pl.DataFrame, days: int) -> pl.DataFrame:
    again = orders.join(invoiced, on=("source", *SAME), how="semi")
    both = pl.concat([invoiced.join(again, on=("source", *SAME), how="semi"), again])
    return _repeats(both.sort("order_date", maintain_order=True), days).join(again, on=ORDER, how="semi")
