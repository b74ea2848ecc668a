"""The months that can be analysed, and the sources that cover each."""

from datetime import UTC, datetime

import polars as pl

from ..schemas.month import Month
from ..schemas.project import Project
from ..schemas.settings.project import Settings
from ..schemas.tables.core import COVERAGE
from .completeness import complete_span
from .store import Store


def monthly_totals(store: Store) -> pl.DataFrame:
    return store.sql("""
        SELECT month, count(*) FILTER (is_activity) AS orders,
            coalesce(sum(total) FILTER (is_spend), 0) AS spend
        FROM core.orders GROUP BY month
    """)


def settle_coverage(project: Project, store: Store) -> list[Month]:
    """Writes core.coverage, and returns the months from the first complete one to the last."""
    spans = _source_spans(project, store)
    firsts, lasts = [first for first, _ in spans.values()], [last for _, last in spans.values()]
    months = min(firsts).through(max(lasts)) if spans else []
    rows = [
        (month.first_day, name, project.settings.sources[name].channel)
        for name, (first, last) in spans.items()
        for month in first.through(last)
    ]
    store.replace(COVERAGE, pl.DataFrame(rows, schema=COVERAGE.schema, orient="row"))
    return months


def _source_spans(project: Project, store: Store) -> dict[str, tuple[Month, Month]]:
    current = project.month_at(datetime.now(UTC))
    daily = store.sql("SELECT source, order_date, count(*) AS orders FROM core.orders GROUP BY ALL")
    spans = {}
    for name in project.settings.sources:
        orders = dict(daily.filter(source=name).select("order_date", "orders").iter_rows())
        with_orders = sorted({Month.of(day) for day in orders})
        judged = complete_span(orders, current)
        if months := _overruled(with_orders, judged, project.settings, name):
            spans[name] = (months[0], months[-1])
    return spans


def _overruled(
    with_orders: list[Month], judged: tuple[Month, Month] | None, settings: Settings, source: str
) -> list[Month]:
    """The user's word makes a partial month complete, but cannot stretch a source beyond its orders."""
    first, last = judged or (None, None)
    if start := settings.first_month:
        first = start if start in with_orders or not first else max(first, start)
    if ends := [end for end in (settings.complete_through, settings.sources[source].last_month) if end]:
        last = min(ends)
    return [month for month in with_orders if last and (first or month) <= month <= last]
