"""Runs the gate's suites, and turns their results into rows of meta.checks and meta.validations."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from ...schemas.errors import SettingsError
from ...schemas.month import Month
from ...schemas.settings.project import Settings
from ...schemas.tables.columns import ALL_SOURCES
from ...schemas.tables.core import LINEAGE, ORDERS
from ..store import Store
from .checks import Check
from .expectations import Json, gate_suite, parse_suite, validate
from .figures import Figures

Row = dict[str, Any]
Judgement = tuple[list[Row], list[Row]]
"""Rows for meta.checks, and rows for meta.validations."""

_EXAMPLES = 3


def judge_figures(figures: list[Figures], checks: list[Check], settings: Settings) -> Judgement:
    """Validate all months as one batch, which costs about as much as one month does."""
    suite = gate_suite(checks)
    frame = pl.DataFrame(
        {
            "month": [str(Month.of(row["month"])) for row in figures],
            "source": [row["source"] for row in figures],
        }
    ).with_columns(
        pl.Series(check.name, [row.get(check.figure) for row in figures], pl.Float64) for check in checks
    )
    result = validate(
        suite, frame, {"result_format": "COMPLETE", "unexpected_index_column_names": ["month", "source"]}
    )
    failed = {
        (case["month"], case["source"], one["expectation_config"]["meta"]["name"])
        for one in result["results"]
        for case in one["result"].get("unexpected_index_list", ())
    }
    rows = []
    for row in figures:
        month = Month.of(row["month"])
        for check in checks:
            if (value := row.get(check.figure)) is not None:
                passed = (str(month), row["source"], check.name) not in failed
                rows.append(
                    {
                        "month": row["month"],
                        "source": row["source"],
                        "check_name": check.name,
                        "outcome": _outcome(passed, check.blocks, month, settings),
                        "value": value,
                        "low": check.low,
                        "high": check.high,
                        "detail": None if passed else check.says.format(**row),
                    }
                )
    return rows, [_validation(Month.of(figures[-1]["month"]), suite.to_json_dict(), result)]


def judge_orders(store: Store, months: Sequence[Month], content: bytes, settings: Settings) -> Judgement:
    """Validate each month's orders against the project's own suite, whose JSON is `content`."""
    path = str(settings.gate.expectations)
    suite = parse_suite(content, path)
    query = f"SELECT * EXCLUDE ({', '.join(LINEAGE)}) FROM {ORDERS.name} WHERE month = ? ORDER BY source, order_id"
    rows, validations = [], []
    for month in months:
        orders = store.sql(query, month.first_day).with_columns(pl.col(pl.Decimal).cast(pl.Float64))
        result = validate(suite, orders, {"result_format": "SUMMARY", "partial_unexpected_count": 20})
        for one in result["results"]:
            config = one["expectation_config"]
            name = config["meta"]["name"]
            if problem := next(_exceptions(one.get("exception_info") or {}), None):
                raise SettingsError(
                    f"{path}: {name} cannot be checked in {month}: {problem.rstrip('.')}. "
                    f"Make it fit the columns of {ORDERS.name}."
                )
            value, detail = _measured(one["result"])
            rows.append(
                {
                    "month": month.first_day,
                    "source": ALL_SOURCES,
                    "check_name": name,
                    "outcome": _outcome(one["success"], config["severity"] == "critical", month, settings),
                    "value": value,
                    "detail": None if one["success"] else f"{config.get('description') or name}: {detail}",
                }
            )
        validations.append(_validation(month, suite.to_json_dict(), result))
    return rows, validations


def _outcome(passed: bool, is_critical: bool, month: Month, settings: Settings) -> str:
    if passed or not is_critical:
        return "passed" if passed else "warned"
    return "accepted" if month in settings.accept_months else "blocked"


def _exceptions(info: Json) -> Iterator[str]:
    """Great Expectations gives one record, or one for each metric that raised."""
    for record in [info] if "raised_exception" in info else info.values():
        if record["raised_exception"]:
            yield record["exception_message"]


def _measured(result: Json) -> tuple[float | None, str]:
    """The share of unexpected rows or the observed number, and the same in words."""
    if "unexpected_count" in result:
        examples = list(
            dict.fromkeys(str(v) for v in result.get("partial_unexpected_list", ()) if v is not None)
        )
        such_as = f", such as {', '.join(examples[:_EXAMPLES])}" if examples else ""
        words = f"{result['unexpected_count']:,} of {result['element_count']:,} orders fail{such_as}"
        return (result.get("unexpected_percent") or 0) / 100, words
    observed = result.get("observed_value")
    words = "not met" if observed is None else f"found {observed}"
    return float(observed) if isinstance(observed, int | float) else None, words


def _validation(month: Month, suite: Json, result: Json) -> Row:
    return {
        "month": month.first_day,
        "suite_name": suite["name"],
        "success": result["success"],
        "suite": json.dumps(suite, sort_keys=True),
        "result": json.dumps(result, sort_keys=True),
    }
