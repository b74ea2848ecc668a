"""A row a month for every buyer, company and supplier.

Totals over all history are carried forward from last month's row, so a month costs the same however long
the history is.
"""

from dataclasses import replace
from functools import partial

import polars as pl

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, Step
from ...schemas.tables.columns import ALL_SOURCES, UNCLASSIFIED, UNKNOWN
from ...schemas.tables.core import COVERAGE, ORDERS
from ...schemas.tables.features import PANELS, TRADE
from .ages import months_since
from .shares import hhi

_COUNTERPARTY = {"buyer": "supplier_id", "company": "supplier_id", "supplier": "buyer_id"}
_CARRIED = ("orders", "spend", "lines", "active_months")
_DATES = ("first_order_date", "last_order_date")
_CHANGES = {"spend_change": 1, "spend_change_yoy": 12}


def panel(
    entity: str,
    month: Month,
    orders: pl.DataFrame,
    trade: pl.DataFrame,
    coverage: pl.DataFrame,
    previous: pl.DataFrame,
) -> Outputs:
    key = ["source", f"{entity}_id"]
    other = _COUNTERPARTY[entity]
    year_trade = _scoped(trade.filter(_last(12, month)), coverage)
    earlier = previous.lazy().rename(
        {name: f"earlier_{name}" for name in previous.columns if name not in key}
    )
    covered = [ALL_SOURCES, *coverage.filter(month=month.first_day)["source"]]
    rows = (
        earlier.join(_trade_features(year_trade, key, month), on=key, how="full", coalesce=True)
        .filter(pl.col("source").is_in(covered))
        .join(_order_features(_scoped(orders, coverage), key, other, month), on=key, how="left")
        .join(_concentration(year_trade, key, other), on=key, how="left")
    )
    for name, lag in _CHANGES.items():
        rows = _with_change(rows, trade, coverage, key, (month - lag, month), name)
    counts = [column.name for column in PANELS[entity].columns[3:] if not column.nullable]
    rows = rows.with_columns(pl.col(name).fill_null(0) for name in counts if not name.endswith("_total"))
    return {PANELS[entity]: _with_history(rows, month).collect()}


def _last(months: int, month: Month) -> pl.Expr:
    return pl.col("month") > (month - months).first_day


def _scoped(rows: pl.DataFrame, coverage: pl.DataFrame) -> pl.LazyFrame:
    """Each row once for all sources together, and once for its own if that covers its month."""
    own = rows.lazy().join(coverage.lazy(), on=["month", "source"], how="semi")
    return pl.concat([own, rows.lazy().with_columns(source=pl.lit(ALL_SOURCES, pl.Categorical))])


def _order_features(orders: pl.LazyFrame, key: list[str], other: str, month: Month) -> pl.LazyFrame:
    now, known = _last(1, month), pl.col(other) != UNKNOWN
    total = pl.col("total").cast(pl.Float64)
    return orders.group_by(key).agg(
        orders=now.sum(),
        orders_3m=_last(3, month).sum(),
        orders_12m=pl.len(),
        active_months_12m=pl.col("month").n_unique(),
        typical_order=total.filter(now).median(),
        typical_order_12m=total.median(),
        counterparties=pl.col(other).filter(now & known).n_unique(),
        counterparties_12m=pl.col(other).filter(known).n_unique(),
        first_order_date=pl.col("order_date").min(),
        last_order_date=pl.col("order_date").max(),
    )


def _trade_features(trade: pl.LazyFrame, key: list[str], month: Month) -> pl.LazyFrame:
    now, classified = _last(1, month), (pl.col("category") != UNCLASSIFIED) & (pl.col("lines") > 0)
    return trade.group_by(key).agg(
        spend=pl.col("spend").filter(now).sum(),
        spend_3m=pl.col("spend").filter(_last(3, month)).sum(),
        spend_12m=pl.col("spend").sum(),
        lines=pl.col("lines").filter(now).sum(),
        lines_12m=pl.col("lines").sum(),
        categories=pl.col("category").filter(now & classified).n_unique(),
        categories_12m=pl.col("category").filter(classified).n_unique(),
    )


def _concentration(trade: pl.LazyFrame, key: list[str], other: str) -> pl.LazyFrame:
    pairs = trade.filter(pl.col(other) != UNKNOWN).group_by(*key, other).agg(pl.col("spend").sum())
    spend = pl.col("spend").cast(pl.Float64)
    totals = pairs.filter(pl.col("spend") > 0).group_by(key)
    whole = pl.col("spend").sum().cast(pl.Float64)
    return totals.agg(top_counterparty_share=spend.max() / whole, hhi=hhi(pl.col("spend")))


def _with_change(
    rows: pl.LazyFrame,
    trade: pl.DataFrame,
    coverage: pl.DataFrame,
    key: list[str],
    months: tuple[Month, Month],
    name: str,
) -> pl.LazyFrame:
    """Like for like: a source that covers only one of the two months is neither growth nor decline."""
    days = [month.first_day for month in months]
    both = coverage.filter(pl.col("month").is_in(days)).filter(pl.len().over("source") == 2)
    signed = pl.when(month=days[1]).then("spend").otherwise(-pl.col("spend"))
    comparable = trade.join(both, on=["month", "source"], how="semi")
    changes = _scoped(comparable, both).group_by(key).agg(signed.sum().alias(name))
    scopes = [*both["source"], ALL_SOURCES] if both.height else []
    change = pl.when(pl.col("source").is_in(scopes)).then(pl.col(name).fill_null(0))
    return rows.join(changes, on=key, how="left").with_columns(change.alias(name))


def _with_history(rows: pl.LazyFrame, month: Month) -> pl.LazyFrame:
    first, last = pl.col("first_order_date"), pl.col("last_order_date")
    return (
        rows.with_columns(active_months=(pl.col("orders") > 0).cast(pl.Int64))
        .with_columns(
            **{
                f"{name}_total": pl.col(name) + pl.col(f"earlier_{name}_total").fill_null(0)
                for name in _CARRIED
            },
            first_order_date=pl.coalesce("earlier_first_order_date", first),
            last_order_date=pl.coalesce(last, "earlier_last_order_date"),
        )
        .with_columns(
            recency_days=(pl.lit(month.last_day) - last).dt.total_days(),
            tenure_months=months_since("first_order_date", month),
        )
    )


def _panel_step(entity: str) -> Step:
    key = ("source", f"{entity}_id")
    shared = ("month", *key, _COUNTERPARTY[entity])
    reads = {
        "orders": Read(ORDERS, (*shared, "order_date", "total"), months=12, where="is_activity"),
        "trade": Read(TRADE, (*shared, "category", "lines", "spend"), months=13),
        "coverage": Read(COVERAGE, ("month", "source"), months=13),
        "previous": Read(
            PANELS[entity], (*key, *_DATES, *(f"{name}_total" for name in _CARRIED)), before=True
        ),
    }
    reads = {name: replace(read, coded=True) for name, read in reads.items()}
    return Step(f"{entity}_features", partial(panel, entity), 0, reads, [PANELS[entity]])


PANEL_STEPS = [_panel_step(entity) for entity in PANELS]
