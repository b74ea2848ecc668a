"""The months that can be analysed, and the sources that cover each."""

from datetime import UTC, datetime

import polars as pl

from ..schemas.month import Month
from ..schemas.project import Project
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
    settings = project.settings
    current = project.month_at(datetime.now(UTC))
    daily = store.sql("SELECT source, order_date, count(*) AS orders FROM core.orders GROUP BY ALL")
    spans = {}
    for name, source in settings.sources.items():
        orders = dict(daily.filter(source=name).select("order_date", "orders").iter_rows())
        months = sorted({Month.of(day) for day in orders})
        first, last = complete_span(orders, current) or (None, None)
        # The user's word makes partial months complete, but cannot stretch a source beyond its orders.
        if settings.first_month:
            first = min((month for month in months if month >= settings.first_month), default=None)
        if limits := [limit for limit in (settings.complete_through, source.last_month) if limit]:
            last = max((month for month in months if month <= min(limits)), default=None)
        if (first or last) and (first := first or last) and (last := last or first) and first <= last:
            spans[name] = (first, last)
    return spans
