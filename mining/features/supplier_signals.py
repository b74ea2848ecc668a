"""What the loss model knows of each current supplier. It is stored, to be learnt from once outcomes are in."""

from functools import reduce
from operator import or_

import polars as pl

from ...schemas.month import Month
from ...schemas.settings.supplier_loss import SupplierLossSettings
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from ...schemas.tables.core import ORDERS
from ...schemas.tables.features import TRADE
from ...schemas.tables.suppliers import SUPPLIER_HISTORY, SUPPLIER_SIGNALS
from .ages import months_since
from .supplier_history import KNOWN_SUPPLIER, ON_MARKETPLACE

QUARTER, HALF_YEAR, YEAR = 3, 6, 12
MONTHLY_FADE = 0.85
"""What an order still says about demand, a month later."""
MIN_PURCHASES = 10
"""The fewest purchases that a loyalty figure rests on."""

_AGE = pl.col("age")
_KNOWN_BUYER = pl.col("buyer_id") != UNKNOWN


@step(
    reads={
        "history": Read(SUPPLIER_HISTORY, where="is_observed"),
        "orders": Read(
            ORDERS,
            ("month", "channel", "supplier_id", "buyer_id", "company_id", "order_date", "total"),
            months=YEAR,
            where="is_activity",
            coded=True,
        ),
        "trade": Read(
            TRADE, ("month", "channel", "supplier_id", "category", "lines"), months=YEAR, coded=True
        ),
    },
    writes=[SUPPLIER_SIGNALS],
    settings=("supplier_loss",),
)
def supplier_signals(
    month: Month,
    supplier_loss: SupplierLossSettings,
    history: pl.DataFrame,
    orders: pl.DataFrame,
    trade: pl.DataFrame,
) -> Outputs:
    orders, trade = _aged(orders, month), _aged(trade.filter(pl.col("lines") > 0), month)
    purchases = orders.filter(_KNOWN_BUYER).select("supplier_id", "buyer_id", "age").unique()
    current = history.filter(
        pl.col("order_days") >= supplier_loss.min_order_days,
        pl.col("silent_days") <= supplier_loss.silence_days,
    ).with_columns(
        pl.col("supplier_id").cast(pl.Categorical),
        gaps_overdue=pl.col("silent_days") / pl.col("usual_gap_days"),
        longest_gap_days=pl.col("gap_lengths").list.max(),
        tenure_days=(month.last_day - pl.col("first_order_date")).dt.total_days(),
    )
    return {
        SUPPLIER_SIGNALS: current.join(_own_orders(orders), on="supplier_id")
        .join(_demand(purchases), on="supplier_id", how="left")
        .join(_loyalty(purchases, "buyer_id", "buyer_loyalty"), on="supplier_id", how="left")
        .join(_loyalty(_main_categories(trade), "category", "category_loyalty"), on="supplier_id", how="left")
        .with_columns(pl.col("buyers_12m", "active_buyers", "live_demand").fill_null(0))
    }


def _aged(rows: pl.DataFrame, month: Month) -> pl.DataFrame:
    """The marketplace's rows, each with its `age` in months."""
    own = rows.filter(ON_MARKETPLACE, KNOWN_SUPPLIER).drop("channel")
    return own.with_columns(age=months_since("month", month))


def _own_orders(orders: pl.DataFrame) -> pl.DataFrame:
    date, company = pl.col("order_date"), pl.col("company_id")
    return orders.group_by("supplier_id").agg(
        first_order_in_month=date.filter(_AGE == 0).min(),
        order_days_3m=date.filter(_AGE < QUARTER).n_unique(),
        order_days_12m=date.n_unique(),
        order_days_last_season=date.filter(_AGE >= YEAR - QUARTER).n_unique(),
        active_months_6m=_AGE.filter(_AGE < HALF_YEAR).n_unique(),
        active_months_12m=_AGE.n_unique(),
        companies_12m=company.filter(company != UNKNOWN).n_unique(),
        typical_order=pl.col("total").cast(pl.Float64).median(),
    )


def _demand(purchases: pl.DataFrame) -> pl.DataFrame:
    """Orders from a buyer who has since gone quiet promise little."""
    faded = (MONTHLY_FADE**_AGE * 0.5 ** pl.col("buyer_silence")).sort().sum()
    return (
        purchases.with_columns(buyer_silence=_AGE.min().over("buyer_id"))
        .group_by("supplier_id")
        .agg(
            buyers_12m=pl.col("buyer_id").n_unique(),
            active_buyers=pl.col("buyer_id").filter(pl.col("buyer_silence") == 0).n_unique(),
            live_demand=faded,
        )
    )


def _main_categories(trade: pl.DataFrame) -> pl.DataFrame:
    """The months in which each supplier sold, under the category of most of its lines."""
    main = (
        trade.filter(pl.col("category") != UNCLASSIFIED)
        .group_by("supplier_id", "category")
        .agg(pl.col("lines").sum())
        .group_by("supplier_id")
        .agg(pl.col("category").sort_by("lines", "category").last())
    )
    return trade.select("supplier_id", "age").unique().join(main, on="supplier_id")


def _loyalty(purchases: pl.DataFrame, group: str, name: str) -> pl.DataFrame:
    """The share of months with a purchase that another followed within a quarter.

    It is taken over the other suppliers in each supplier's groups, and over quarters that have ended.
    """
    # Bit n of `months` stands for a purchase n months ago.
    months = pl.col("months")
    settled = months & -(2**QUARTER)
    followed = reduce(or_, (months * 2**gap for gap in range(1, QUARTER + 1)))
    own = (
        purchases.group_by("supplier_id", group)
        .agg(months=(2**_AGE).bitwise_or())
        .with_columns(cases=settled.bitwise_count_ones(), repeats=(settled & followed).bitwise_count_ones())
    )
    tallies, cases = pl.col("cases", "repeats"), pl.col("cases").sum()
    return (
        own.with_columns(tallies.sum().over(group) - tallies)
        .group_by("supplier_id")
        .agg(pl.when(cases >= MIN_PURCHASES).then(pl.col("repeats").sum() / cases).alias(name))
    )
