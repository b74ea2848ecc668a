"""The page of a slice of spend: its total against the year before, its trend, its parts and its orders."""

from collections import defaultdict
from dataclasses import replace
from decimal import Decimal
from typing import Any

from ...schemas.month import Month
from ...schemas.tables.columns import UNKNOWN
from ...schemas.tables.core import ENTITY_TABLES
from ...schemas.view import Listing
from ...warehouse.database import quoted
from .address import Address
from .facets import ITEM, Facet
from .findings import findings_about
from .grid import Tabulation
from .page import AMOUNT, Page
from .periods import Period
from .slices import SEGMENT, Slice, slice_at
from .snapshot import Snapshot
from .subjects import remarks_on, tables_on

TREND_MONTHS = 24
_MONEY = ("Spend", "Year before", "Change")
_ORDER_FACETS = ("company", "supplier", "buyer", "source", SEGMENT)


def spend_page(at: Address, snapshot: Snapshot) -> Page:
    part = slice_at(at, snapshot)
    period, subject = part.period, part.filters[-1] if part.filters else None
    monthly, sources = defaultdict[Month, Decimal](Decimal), defaultdict[Month, set[str]](set)
    for day, source, amount in snapshot.sql(
        f"SELECT month, source, sum(amount) FROM {part.table()} WHERE {part.condition} GROUP BY ALL"
    ).iter_rows():
        monthly[Month.of(day)] += amount
        sources[Month.of(day)].add(source)
    now, before = (
        sum((monthly.get(month, 0) for month in span.first.through(span.last)), Decimal(0))
        for span in (period, period.year_before)
    )
    caveat = _why_not_comparable(period, sources, snapshot)
    members = subject.value.partition(":")[0] if subject and subject.key == SEGMENT else None
    tables = {
        facet.key: _breakdown(facet, part, compares=not caveat)
        for facet in sorted(snapshot.facets.values(), key=lambda facet: facet.key != members)
        if _is_shown(facet, part, snapshot)
    }
    lists_orders = bool(subject or at.get("show") == "orders")
    values = {
        "slice": part,
        "subject": subject,
        "periods": snapshot.periods.values(),
        "crumbs": [
            (one, replace(part, filters=[o for o in part.filters if o != one]).address)
            for one in part.filters
        ],
        "now": now,
        "before": before,
        "doubt": _why_not_whole(period, sources, snapshot),
        "caveat": caveat,
        "trend": _trend(part, monthly, snapshot),
        "remarks": remarks_on(subject, snapshot.results) if subject else [],
        "findings": findings_about(subject, snapshot),
        "breakdowns": list(tables),
        "lists_orders": lists_orders,
    }
    tables |= tables_on(subject, period) if subject else {}
    tables |= {"orders": _orders(part)} if lists_orders else {}
    return Page("spend.html", subject.name if subject else "All spend", values, tables)


def _why_not_whole(period: Period, sources: dict[Month, set[str]], snapshot: Snapshot) -> str | None:
    """`sources` are those with some of the slice's spend, by month."""
    if blocked := snapshot.sql(
        f"SELECT min(month) FROM meta.checks WHERE outcome = 'blocked' AND ({period.sql} OR {period.year_before.sql})"
    ).item():
        return f"{blocked:%B %Y} failed its checks, so its spend may be wrong. `spendtide status` says why."
    for month in reversed(period.first.through(period.last)):
        if partial := sources[month] - snapshot.covered.get(month, set()):
            return f"The source {min(partial)} covers only part of {month.in_words}."
        in_use = set().union(*(sources[month - back] for back in range(1, 13)))
        for name in sorted(in_use - snapshot.covered.get(month, set())):
            if (source := snapshot.project.settings.sources.get(name)) and source.is_expected_in(month):
                return f"The source {name} has delivered nothing for {month.in_words}."
    return None


def _why_not_comparable(period: Period, sources: dict[Month, set[str]], snapshot: Snapshot) -> str | None:
    """A source that starts is not growth, and a month that it does not cover is not zero."""
    own = set().union(*sources.values())
    for month in period.first.through(period.last):
        now, before = (snapshot.covered.get(one, set()) for one in (month, month - 12))
        if now and not before:
            return f"There are no complete figures for {(month - 12).in_words}."
        present = (now | before) & own | sources[month] | sources[month - 12]
        if lacking := present - (now & before):
            return f"The source {min(lacking)} does not cover both years. Choose another below to compare."
        if present and (now.isdisjoint(snapshot.marketplaces) != before.isdisjoint(snapshot.marketplaces)):
            return "The marketplace covers only one of the years, and invoices for its orders are not spend."
        for one in (month, month - 12):
            if late := [name for name in present if (name, one) in snapshot.unmatched]:
                return (
                    f"In {one.in_words}, the source {min(late)} has invoices whose orders seem to be missing."
                )
    return None


def _is_shown(facet: Facet, part: Slice, snapshot: Snapshot) -> bool:
    # All items of all suppliers say little, and take long to add up.
    is_too_fine = facet == ITEM and not part.filters and "supplier" in snapshot.telling
    return facet.key in snapshot.telling and not part.has(facet.key) and not is_too_fine


def _breakdown(facet: Facet, part: Slice, *, compares: bool) -> Tabulation:
    column, now = quoted(facet.column), part.period.sql
    before = part.period.year_before.sql if compares else "false"
    name = (
        f"coalesce((SELECT name FROM {facet.names} WHERE {column} = value_id), value_id)"
        if facet.names
        else "value_id"
    )
    comparison = ', earlier "Year before", spend - earlier "Change"' * compares
    query = f"""
        SELECT value_id, {name} "Name", spend "Spend" {comparison} FROM (
            SELECT {column} AS value_id, coalesce(sum(amount) FILTER ({now}), 0) AS spend,
                coalesce(sum(amount) FILTER ({before}), 0) AS earlier
            FROM {part.table(facet)} WHERE {part.condition} AND ({now} OR {before}) GROUP BY 1
        ) ORDER BY spend DESC, earlier DESC, value_id"""
    formats = dict.fromkeys(_MONEY, AMOUNT) | {"Change": f"+{AMOUNT}"}
    return Tabulation(
        Listing(f"By {facet.label.lower()}", query, formats=formats),
        _MONEY,
        lambda row: part.address.with_({facet.key: row["value_id"]}),
        is_optional=True,
    )


def _orders(part: Slice) -> Tabulation:
    """Under a filter on lines, such as a category, an order counts with those lines alone."""
    is_whole = all(one.key in _ORDER_FACETS for one in part.filters)
    table = "(SELECT *, total AS amount FROM core.orders WHERE is_spend)" if is_whole else part.lines
    named = [entity for entity in ("company", "supplier", "buyer") if not part.has(entity)]
    names = "".join(
        f"{entity}_id, nullif({entity}.name, '{UNKNOWN}') \"{entity.title()}\", " for entity in named
    )
    joins = " ".join(
        f"LEFT JOIN {ENTITY_TABLES[entity].name} {entity} USING ({entity}_id)" for entity in named
    )
    query = f"""
        SELECT source AS source_id, order_id "Order", order_date "Date", amount "Spend", {names} FROM (
            SELECT source, order_id, order_date, company_id, supplier_id, buyer_id, sum(amount) AS amount
            FROM {table} WHERE {part.condition} AND {part.period.sql} GROUP BY ALL
        ) {joins} ORDER BY amount DESC, source, order_id"""
    title = "Orders" if is_whole else "Orders, with the part of each that is in this selection"
    return Tabulation(Listing(title, query, formats={"Spend": AMOUNT}, most=10), ["Spend"])


def _trend(part: Slice, monthly: dict[Month, Decimal], snapshot: Snapshot) -> list[dict[str, Any]]:
    last = min(
        max(snapshot.covered),
        part.period.last + (TREND_MONTHS // 2) * (part.period.first == part.period.last),
    )
    months = max(min(snapshot.covered), last - (TREND_MONTHS - 1)).through(last)
    highest = max(abs(monthly.get(month, 0)) for month in months) or 1
    return [
        {
            "month": month.first_day,
            "amount": (amount := monthly.get(month, Decimal(0))),
            "height": round(100 * abs(amount) / highest, 1),
            "is_chosen": part.period.first <= month <= part.period.last,
            "link": part.address.with_({"period": month}),
        }
        for month in months
    ]
