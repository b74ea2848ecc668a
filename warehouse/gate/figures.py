"""The figures that a month is judged by. Only earlier months serve as its history."""

from statistics import median, quantiles
from typing import Any

from ...schemas.month import Month
from ...schemas.settings.project import Settings
from ...schemas.settings.sources import SourceSettings
from ...schemas.tables.columns import ALL_SOURCES, ENTITIES
from ..store import Store
from .shifts import shifted_columns

HISTORY_MONTHS = 6
# Below these, a quiet month or a bad row or two say nothing about the data as a whole.
STEADY_MONTHLY_ORDERS = 30
STEADY_HISTORY_ORDERS = 100
MANY_REJECTED_ROWS = 5
MANY_CREDITS = 10

Figures = dict[str, Any]

_ORDERS = """
    SELECT
        source, month, count(*) AS orders, sum(lines)::BIGINT AS lines,
        coalesce(sum(total) FILTER (is_spend), 0)::DOUBLE AS spend,
        count(*) FILTER (is_spend AND total > 0) AS charges, count(*) FILTER (is_spend AND total < 0) AS credits,
        avg((lines = 0)::INT) AS without_lines,
        sum(abs(remainder)) / nullif(sum(abs(total)), 0) AS unreconciled,
        avg((buyer_id = '(unknown)')::INT) AS buyer,
        avg((company_id = '(unknown)')::INT) AS company,
        avg((supplier_id = '(unknown)')::INT) AS supplier
    FROM core.orders GROUP BY ALL
"""

_SILENCES = """
    SELECT source, month, max(order_date - before - 1), last_day(month) - max(order_date)
    FROM (
        SELECT *, lag(order_date, 1, month - 1) OVER (PARTITION BY source, month ORDER BY order_date) AS before
        FROM (SELECT DISTINCT source, month, order_date FROM core.orders)
    ) GROUP BY source, month
"""

# Overlapping files reject the same row once. Rows without a date are spread over their file's months.
# Once a file is mostly replaced, its rows count only if their ids show them unmended, in months that it still has.
_REJECTED = """
    WITH faulty AS (FROM meta.loads WHERE rows_rejected > 0 AND role IN ('orders', 'lines')),
    shares AS (
        SELECT load_id, month, count(*) / sum(count(*)) OVER (PARTITION BY load_id) AS share
        FROM (SELECT load_id, month FROM core.orders UNION ALL SELECT load_id, month FROM core.order_lines)
        SEMI JOIN faulty USING (load_id) GROUP BY load_id, month
    ),
    rejected AS (
        SELECT faulty.source, role, load_id, order_date, count(*) AS rows, coalesce(order_id, content) AS row_key
        FROM meta.rejected_rows JOIN faulty USING (load_id)
        WHERE 2 * rows_in_use >= rows_loaded + rows_known OR order_id IS NOT NULL AND (
            order_date IS NULL
            OR (load_id, date_trunc('month', order_date)::DATE) IN (SELECT (load_id, month) FROM shares)
        )
        GROUP BY ALL
    ),
    once AS (
        FROM rejected
        QUALIFY row_number() OVER (PARTITION BY source, role, order_date, row_key ORDER BY rows DESC, load_id DESC) = 1
    )
    SELECT source, coalesce(date_trunc('month', order_date)::DATE, month), role,
        round(sum(rows * coalesce(share, 1)))::BIGINT AS total
    FROM once LEFT JOIN shares ON shares.load_id = once.load_id AND order_date IS NULL GROUP BY ALL HAVING total > 0
"""

_NO_ORDERS = {
    "orders": 0,
    "lines": 0,
    "charges": 0,
    "credits": 0,
    "spend": 0.0,
    "without_lines": None,
    "unreconciled": None,
}


def month_figures(store: Store, settings: Settings, months: list[Month]) -> list[Figures]:
    """For each source in each month from its first complete one, unless it has closed."""
    measured = {(row["source"], Month.of(row["month"])): row for row in store.sql(_ORDERS).to_dicts()}
    for name, day, within, at_end in store.sql(_SILENCES).iter_rows():
        has_closed = name in settings.sources and settings.sources[name].last_month == Month.of(day)
        measured[name, Month.of(day)]["silence"] = within if has_closed else max(within, at_end)
    rejected: dict[tuple[str, Month], dict[str, int]] = {}
    for name, day, role, rows in store.sql(_REJECTED).drop_nulls().iter_rows():
        rejected.setdefault((name, Month.of(day)), {})[role] = rows
    spans = store.sql(
        "SELECT source, min(month), max(month) FROM core.coverage GROUP BY source ORDER BY source"
    )
    figures, shifts = [], shifted_columns(store)
    for name, first, last in spans.iter_rows():
        source = settings.sources[name]
        history: list[Figures] = []
        if (eve := Month.of(first) - 1) in months and (now := measured.get((name, eve))):
            figures.append({"source": name, "month": eve.first_day, "early_orders": now["orders"]})
        for month in Month.of(first).through(min(months[-1], source.last_month or months[-1])):
            now = measured.get((name, month), _NO_ORDERS)
            row = {"source": name, "month": month.first_day, "orders": now["orders"], "spend": now["spend"]}
            if month.first_day <= last:
                rejections = _rejections(now, rejected.get((name, month), {}))
                figures.append(
                    row
                    | _against([] if month in source.quiet_months else history, now)
                    | _soundness(source, now)
                    | rejections
                    | shifts.get((name, month), {})
                )
                history.append(now)
            else:
                figures.append(
                    row | {"delivered": 0.0, "steady_delivered": 0.0 if _is_steady(history) else None}
                )
    covered = {Month.of(day) for day in store.sql("SELECT DISTINCT month FROM core.coverage").to_series()}
    unchecked = set(months) - covered - {Month.of(row["month"]) for row in figures if "delivered" in row}
    return figures + [
        {"source": ALL_SOURCES, "month": month.first_day, "covered": 0} for month in sorted(unchecked)
    ]


def _is_steady(history: list[Figures]) -> bool:
    orders = [month["orders"] for month in history[-HISTORY_MONTHS:]]
    if sum(orders) < STEADY_HISTORY_ORDERS or median(orders) < STEADY_MONTHLY_ORDERS:
        return False
    return len(orders) == 1 or quantiles(orders, method="inclusive")[0] >= median(orders) / 2


def _against(history: list[Figures], now: Figures) -> Figures:
    figures: Figures = {"delivered": 1.0}
    for measure in ("orders", "spend") if history else ():
        usual = [median(month[measure] for month in history[-HISTORY_MONTHS:])]
        usual += [history[-12][measure]] if len(history) >= 12 else []
        # Whichever explains the month better: the recent level, or the same month last year.
        nearest = min(usual, key=lambda level: abs(level - now[measure]))
        figures |= {
            f"usual_{measure}": nearest,
            f"{measure}_ratio": now[measure] / nearest if nearest > 0 else None,
        }
    if _is_steady(history):
        figures["steady_orders_ratio"] = figures["orders_ratio"]
        figures |= _silence(history, now)
    if history and (history[-1]["without_lines"] or 0) < 0.5:
        figures["newly_without_lines"] = now["without_lines"]
    if history and history[-1]["credits"] <= history[-1]["charges"] and now["credits"] >= MANY_CREDITS:
        figures["newly_credits"] = now["credits"] / (now["credits"] + now["charges"])
    return figures


def _silence(history: list[Figures], now: Figures) -> Figures:
    """The most days in a row without an order. Holidays empty the same month every year."""
    if not now["orders"]:
        return {}
    lengths = [month.get("silence", 0) for month in history]
    usual = max([median(lengths[-HISTORY_MONTHS:]), *lengths[-12:-11]])
    return {"silence": now["silence"], "usual_silence": usual, "more_silence": now["silence"] - usual}


def _soundness(source: SourceSettings, now: Figures) -> Figures:
    headers = source.orders or source.lines
    mapped = {field.split("_")[0] for field in headers.columns} if headers else set()
    unknown = max(
        ((now.get(entity) or 0.0, entity) for entity in ENTITIES if entity in mapped), default=(None, None)
    )
    return {"unknown_share": unknown[0], "unknown_entity": unknown[1], "unreconciled": now["unreconciled"]}


def _rejections(now: Figures, rejected: dict[str, int]) -> Figures:
    share, rows = max(
        ((rows / (rows + now[role]), rows) for role, rows in rejected.items()), default=(0.0, 0)
    )
    return {
        "rejected_rows": rows,
        "rejected_share": share,
        "many_rejected_share": share if rows >= MANY_REJECTED_ROWS else None,
    }
