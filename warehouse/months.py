"""The months that can be analysed, and the sources that cover each."""

from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from ..schemas.month import Month
from ..schemas.project import Project
from ..schemas.settings.project import Settings
from ..schemas.tables.core import COVERAGE
from ..schemas.wording import counted
from .completeness import Completeness, judge_months
from .ledger import fingerprint
from .store import Store


@dataclass(frozen=True)
class Coverage:
    months: list[Month]
    """From the first month that a source covers to the last."""
    left_out: dict[Month, tuple[str, str]]
    """The state of each other month that has orders, and the reason for it."""
    notices: list[str]
    """A sentence for each setting that holds complete months back."""
    current: Month


def monthly_totals(store: Store) -> pl.DataFrame:
    return store.sql("""
        SELECT month, count(*) FILTER (is_activity) AS orders,
            coalesce(sum(total) FILTER (is_spend), 0) AS spend
        FROM core.orders GROUP BY month
    """)


def settle_coverage(project: Project, store: Store) -> Coverage:
    """Writes core.coverage: the months that are complete by their orders, as overruled by the settings."""
    settings, current = project.settings, project.month_at(datetime.now(UTC))
    daily = store.sql("SELECT source, order_date, count(*) AS orders FROM core.orders GROUP BY ALL")
    judged, with_orders = {}, {}
    for name in settings.sources:
        orders = dict(daily.filter(source=name).select("order_date", "orders").iter_rows())
        judged[name] = judge_months(orders, current)
        with_orders[name] = sorted({Month.of(day) for day in orders})
    complete = _span([month for source in judged.values() for month in source.complete])
    accepted = sorted(month for month in settings.accept_months if month < current)
    covered, reached = {}, [m for months in with_orders.values() for m in months if m < current]
    for name, source in judged.items():
        own = _with_accepted(source.complete, [m for m in accepted if m in with_orders[name]], complete)
        covered[name] = _overruled(own, with_orders[name], source.remote, settings, name, reached)
    rows = [
        (month.first_day, name, settings.sources[name].channel)
        for name, months in covered.items()
        for month in months
    ]
    store.replace(COVERAGE, pl.DataFrame(rows, schema=COVERAGE.schema, orient="row"))
    store.ledger.set("inputs", COVERAGE.name, None, month_rules(settings))
    months = _span([month for months in covered.values() for month in months])
    others = {month for months in with_orders.values() for month in months} - set(months)
    left_out = {month: _why_left_out(month, judged, settings) for month in others}
    return Coverage(months, left_out, _notices(judged, months, settings), current)


def month_rules(settings: Settings) -> str:
    """A fingerprint of the settings that say which months are complete, and which pass the gate."""
    ends = (settings.last_months, settings.quiet_months)
    return fingerprint(
        settings.first_month, settings.complete_through, settings.accept_months, settings.gate, ends
    )


def _span(months: list[Month]) -> list[Month]:
    return min(months).through(max(months)) if months else []


def _with_accepted(own: list[Month], accepted: list[Month], complete: list[Month]) -> list[Month]:
    """A month accepted for another source's sake must not stretch this one to its strays."""
    for month in accepted:
        if month not in complete or month - 1 in own:
            own = _span([*own, month])
    return own


def _overruled(
    own: list[Month],
    with_orders: list[Month],
    remote: set[Month],
    settings: Settings,
    source: str,
    reached: list[Month],
) -> list[Month]:
    """The user's word makes a partial month complete, but cannot stretch a source beyond its orders."""
    first, last = (own[0], own[-1]) if own else (None, None)
    if start := settings.first_month:
        first = start if start in with_orders or not first else max(first, start)
    if ends := [end for end in (settings.complete_through, settings.sources[source].last_month) if end]:
        # A month that the data has not reached is a plan, and says nothing of those before it.
        last = min(ends) if any(month >= min(ends) for month in reached) else last
    meant = [month for month in with_orders if month not in remote or month in (first, last, *own)]
    return _span([month for month in meant if last and (first or month) <= month <= last])


def _excluding_setting(month: Month, settings: Settings, source: str) -> str | None:
    """As the user wrote it."""
    if settings.first_month and month < settings.first_month:
        return f'first_month = "{settings.first_month}"'
    if settings.complete_through and month > settings.complete_through:
        return f'complete_through = "{settings.complete_through}"'
    if not (own := settings.sources[source]).is_expected_in(month):
        return f'last_month = "{own.last_month}" under [sources.{source}]'
    return None


def _why_left_out(month: Month, judged: dict[str, Completeness], settings: Settings) -> tuple[str, str]:
    for name, source in judged.items():
        if month in source.complete and (setting := _excluding_setting(month, settings, name)):
            return "held_back", f"{setting} leaves it out"
    reasons = {
        name: source.incomplete[month] for name, source in judged.items() if month in source.incomplete
    }
    named = [f"{name}: {reason}" if len(judged) > 1 else reason for name, reason in reasons.items()]
    return "incomplete", ". ".join(named)


def _notices(judged: dict[str, Completeness], months: list[Month], settings: Settings) -> list[str]:
    excluded: dict[str, set[Month]] = {}
    for name, source in judged.items():
        for month in source.complete:
            if setting := _excluding_setting(month, settings, name):
                excluded.setdefault(setting, set()).add(month)
    notices = []
    for setting, its_months in excluded.items():
        # Another source can keep a month open, and then this one's orders in it escape the gate.
        held = its_months - set(months)
        first, last = min(held or its_months), max(held or its_months)
        named = f"{counted(len(held or its_months), 'complete month')}, {first}" + f" to {last}" * (
            first < last
        )
        effect = "holds back" if held else "leaves that source unchecked in"
        notices.append(f"{setting} {effect} {named}. Remove it from spendtide.toml if that is not meant.")
    return notices
