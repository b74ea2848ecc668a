"""A row a month for every buyer, company and supplier.

Totals over all history are carried forward from last month's row, so a month costs the same however long
the history is. The year is summed once for each buyer and supplier, and the three panels roll that up.
"""

import polars as pl
from polars.lazyframe.group_by import LazyGroupBy

from ...schemas.month import Month
from ...schemas.step import Outputs, Read, step
from ...schemas.tables.columns import ALL_SOURCES, UNCLASSIFIED, UNKNOWN
from ...schemas.tables.core import ORDERS
from ...schemas.tables.features import PANELS, SOURCE_MONTHS, TRADE
from .ages import months_since
from .coverage import comparable_with, without_gaps
from .shares import hhi

_WHO = ("source", "company_id", "buyer_id", "supplier_id")
_COUNTERPARTY = {"buyer": "supplier_id", "company": "supplier_id", "supplier": "buyer_id"}
_CARRIED = ("orders", "spend", "lines", "active_months")
_HISTORY = ("first_order_date", "last_order_date", *(f"{name}_total" for name in _CARRIED))
_CHANGES = {"spend_change": 1, "spend_change_yoy": 12}


@step(
    reads={
        "orders": Read(ORDERS, ("month", *_WHO, "order_date", "total"), 12, where="is_activity", coded=True),
        "trade": Read(TRADE, ("month", *_WHO, "category", "lines", "spend"), 13, coded=True),
        "coverage": Read(SOURCE_MONTHS, months=13),
        **{
            entity: Read(table, ("source", f"{entity}_id", *_HISTORY), before=True, coded=True)
            for entity, table in PANELS.items()
        },
    },
    writes=list(PANELS.values()),
)
def panels(
    month: Month, orders: pl.DataFrame, trade: pl.DataFrame, coverage: pl.DataFrame, **previous: pl.DataFrame
) -> Outputs:
    # Like for like: a source that covers only one of two months is neither growth nor decline.
    alike = without_gaps(comparable_with(month, coverage))
    comparable = {name: _covering(alike, month, month - lag) for name, lag in _CHANGES.items()}
    # An order from a month that its source does not cover counts only for all sources together.
    source = pl.when(_is_covered(coverage)).then("source")
    placed = _placed(orders.with_columns(source, pl.col("total").cast(pl.Float64)), month)
    bought = _bought(trade.with_columns(source), month, comparable)
    covered = [ALL_SOURCES, *coverage.filter(month=month.first_day)["source"]]
    outputs = {}
    for entity, table in PANELS.items():
        key, other = ["source", f"{entity}_id"], _COUNTERPARTY[entity]
        rows = (
            previous[entity]
            .lazy()
            .rename({name: f"earlier_{name}" for name in _HISTORY})
            .join(_trade_features(bought, key), on=key, how="full", coalesce=True)
            .filter(pl.col("source").is_in(covered))
            .join(_order_features(placed, key, other), on=key, how="left")
            .join(_concentration(bought, key, other), on=key, how="left")
        )
        rows = rows.with_columns(
            _only_in(sources, pl.col(name).fill_null(0)) for name, sources in comparable.items()
        )
        counts = [column.name for column in table.columns[3:] if not column.nullable]
        rows = rows.with_columns(pl.col(name).fill_null(0) for name in counts if name not in _HISTORY)
        outputs[table] = _with_history(rows, month).collect()
    return outputs


def _last(months: int, month: Month) -> pl.Expr:
    return pl.col("month") > (month - months).first_day


def _is_covered(coverage: pl.DataFrame) -> pl.Expr:
    sources = coverage.group_by("source").agg("month").iter_rows()
    each = ((pl.col("source") == source) & pl.col("month").is_in(months) for source, months in sources)
    return pl.any_horizontal(False, *each)


def _covering(coverage: pl.DataFrame, *months: Month) -> list[str]:
    """The sources that cover each of `months` and, if there are any, all sources together."""
    sources = set.intersection(*(set(coverage.filter(month=month.first_day)["source"]) for month in months))
    return [ALL_SOURCES, *sources] if sources else []


def _only_in(sources: list[str], value: pl.Expr) -> pl.Expr:
    return pl.when(pl.col("source").is_in(sources)).then(value)


def _grouped(rows: pl.DataFrame, key: list[str]) -> LazyGroupBy:
    """Each row counts once for its own source, and once for all sources together."""
    together = rows.with_columns(source=pl.lit(ALL_SOURCES, pl.Categorical))
    return pl.concat([rows.lazy(), together.lazy()]).group_by(key)


def _placed(orders: pl.DataFrame, month: Month) -> pl.DataFrame:
    return orders.group_by(_WHO).agg(
        orders=_last(1, month).sum(),
        orders_3m=_last(3, month).sum(),
        orders_12m=pl.len(),
        first_order_date=pl.min("order_date"),
        last_order_date=pl.max("order_date"),
        months="month",
        totals=pl.col("total").filter(_last(1, month)),
        totals_12m="total",
    )


def _bought(trade: pl.DataFrame, month: Month, comparable: dict[str, list[str]]) -> pl.DataFrame:
    spend, figures = pl.col("spend"), pl.col("spend", "lines")
    sums = trade.group_by(*_WHO, "category").agg(
        figures.filter(_last(1, month)).sum(),
        figures.filter(_last(12, month)).sum().name.suffix("_12m"),
        spend_3m=spend.filter(_last(3, month)).sum(),
        **{name: spend.filter(month=(month - lag).first_day).sum() for name, lag in _CHANGES.items()},
    )
    return sums.with_columns(
        _only_in(sources, spend - pl.col(name)).alias(name) for name, sources in comparable.items()
    )


def _order_features(placed: pl.DataFrame, key: list[str], other: str) -> pl.LazyFrame:
    known = pl.col(other) != UNKNOWN
    return _grouped(placed, key).agg(
        pl.sum("orders", "orders_3m", "orders_12m"),
        pl.min("first_order_date"),
        pl.max("last_order_date"),
        active_months_12m=pl.col("months").explode().n_unique(),
        typical_order=pl.col("totals").explode().median(),
        typical_order_12m=pl.col("totals_12m").explode().median(),
        counterparties=pl.col(other).filter(known, pl.col("orders") > 0).n_unique(),
        counterparties_12m=pl.col(other).filter(known).n_unique(),
    )


def _trade_features(bought: pl.DataFrame, key: list[str]) -> pl.LazyFrame:
    category = pl.col("category")
    return _grouped(bought, key).agg(
        pl.sum("spend", "spend_3m", "spend_12m", "lines", "lines_12m", *_CHANGES),
        categories=category.filter(category != UNCLASSIFIED, pl.col("lines") > 0).n_unique(),
        categories_12m=category.filter(category != UNCLASSIFIED, pl.col("lines_12m") > 0).n_unique(),
    )


def _concentration(bought: pl.DataFrame, key: list[str], other: str) -> pl.LazyFrame:
    spend = pl.col("spend_12m")
    pairs = _grouped(bought, [*key, other]).agg(spend.sum()).filter(spend > 0, pl.col(other) != UNKNOWN)
    share = spend.cast(pl.Float64).max() / spend.sum().cast(pl.Float64)
    return pairs.group_by(key).agg(top_counterparty_share=share, hhi=hhi(spend))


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
