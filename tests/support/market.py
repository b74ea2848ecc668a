"""Hand-written orders as the core tables that steps read."""

from datetime import date
from decimal import Decimal

import polars as pl
from spendtide.schemas.month import Month
from spendtide.schemas.tables.core import COVERAGE, ENTITY_TABLES, ITEMS, ORDER_LINES, ORDERS
from support.steps import make_settings, run_steps

_CHANNELS = {"market": "marketplace", "new market": "marketplace", "invoices": "outside"}


def order(
    day,
    total=100,
    supplier="Acme",
    company="Co",
    buyer="ann",
    source="market",
    item=None,
    category="unclassified",
    **more,
):
    day = date.fromisoformat(day) if isinstance(day, str) else day
    return {
        "source": source,
        "channel": _CHANNELS[source],
        "order_date": day,
        "month": day.replace(day=1),
        "buyer_id": buyer,
        "company_id": company,
        "supplier_id": supplier,
        "total": Decimal(str(total)),
        "item_id": item and f"{supplier}/{item}",
        "description": item,
        "category": category,
    } | more


def core_tables(orders, through=None):
    """And the months. An order has one line, a source covers all months from its first, and ids are names."""
    types = ORDER_LINES.schema | ORDERS.schema
    names = dict.fromkeys(["dimensions", "not_spend_reason", *(name for row in orders for name in row)])
    rows = pl.DataFrame(orders, schema={name: types[name] for name in names})
    rows = rows.with_columns(
        order_id=pl.coalesce(pl.col("^order_id$"), pl.int_range(pl.len()).cast(pl.String)),
        amount="total",
        remainder=pl.lit(0, pl.Decimal(38, 6)),
        lines=1,
        is_allocated=False,
        is_spend=pl.coalesce(pl.col("^is_spend$"), True),
    ).with_columns(is_activity=pl.col("is_spend") & (pl.col("total") >= 0))
    months = Month.of(rows["month"].min()).through(
        Month.parse(through) if through else Month.of(rows["month"].max())
    )
    starts = rows.group_by("source", "channel").agg(start=pl.col("month").min())
    coverage = starts.join(pl.DataFrame({"month": [month.first_day for month in months]}), how="cross")
    items = (
        rows.drop_nulls("item_id")
        .group_by("item_id", "supplier_id", "description")
        .agg(first_month=pl.min("month"))
        .with_columns(name="description")
    )
    tables = {
        ORDERS: rows,
        ORDER_LINES: rows,
        ITEMS: items.with_columns(item_number=pl.lit(None, pl.String)),
        COVERAGE: coverage.filter(pl.col("month") >= pl.col("start")),
    }
    for entity, table in ENTITY_TABLES.items():
        firsts = rows.group_by(f"{entity}_id").agg(first_month=pl.min("month"))
        tables[table] = table.conform(firsts.with_columns(name=f"{entity}_id"))
    return tables, months


def analysed(steps, orders, through=None, **settings):
    """The last month's rows of what `steps` write."""
    tables, months = core_tables(orders, through)
    outputs = run_steps(steps, tables, months, make_settings(**settings))
    return {
        table: rows.filter(month=months[-1].first_day)
        for table, rows in outputs.items()
        if table not in tables
    }
