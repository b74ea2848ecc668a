"""Builds and runs Great Expectations suites. Its import takes seconds, so only a month that changed pays."""

import json
import re
from collections import Counter
from typing import Any, cast

import great_expectations as gx
import polars as pl
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.exceptions.exceptions import GreatExpectationsError
from great_expectations.expectations.core.expect_column_values_to_be_between import (
    ExpectColumnValuesToBeBetween,
)
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
from great_expectations.expectations.metadata_types import FailureSeverity

from ...schemas.errors import SettingsError
from ...schemas.tables.core import ORDERS
from .checks import GATE_SUITE, Check

Json = dict[str, Any]

_DATES = [name for name, kind in ORDERS.schema.items() if kind == pl.Date]


def gate_suite(checks: list[Check]) -> gx.ExpectationSuite:
    """The built-in checks, on a frame with a column for each check and a row for each source and month."""
    expectations = [
        ExpectColumnValuesToBeBetween(
            column=check.name,
            min_value=check.low,
            max_value=check.high,
            severity=FailureSeverity.CRITICAL if check.blocks else FailureSeverity.WARNING,
            catch_exceptions=False,
            meta={"name": check.name},
        )
        for check in checks
    ]
    return gx.ExpectationSuite(GATE_SUITE, expectations)


def parse_suite(content: bytes, path: str) -> gx.ExpectationSuite:
    """Read a suite's JSON, and give each expectation a distinct `meta.name`."""
    try:
        expectations = json.loads(content)["expectations"]
        seen: Counter[str] = Counter()
        for expectation in expectations:
            meta, column = expectation.get("meta") or {}, expectation["kwargs"].get("column")
            name = str(meta.get("name") or expectation["type"] + (f"({column})" if column else ""))
            seen[name] += 1
            expectation["meta"] = meta | {"name": name if seen[name] == 1 else f"{name} #{seen[name]}"}
            expectation.pop("id", None)
            if column in _DATES:
                expectation["kwargs"] = {key: _as_time(value) for key, value in expectation["kwargs"].items()}
        # Built one by one: given dicts, ExpectationSuite logs an invalid expectation and leaves it out.
        built = [ExpectationConfiguration(**expectation).to_domain_obj() for expectation in expectations]
        return gx.ExpectationSuite(path, built)
    except (KeyError, TypeError, AttributeError) as error:
        form = '{"expectations": [{"type": "expect_...", "kwargs": {...}}]}'
        raise SettingsError(f"{path} is not an expectation suite. Write it as {form}.") from error
    except (ValueError, GreatExpectationsError) as error:
        raise SettingsError(f"{path} is not a valid expectation suite: {error}") from error


def _as_time(value: Any) -> Any:
    """pandas holds a date as a time, and compares that with no plain date."""
    return (
        f"{value}T00:00:00" if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value) else value
    )


def validate(suite: gx.ExpectationSuite, rows: pl.DataFrame, result_format: Any) -> Json:
    """The validation result as JSON, without the ids and times that differ from run to run."""
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    batch = context.data_sources.add_pandas("spendtide").read_dataframe(rows.to_pandas())
    result = cast(Json, batch.validate(suite, result_format=result_format).to_json_dict())
    for one in result["results"]:
        one["expectation_config"]["kwargs"].pop("batch_id", None)
    result["results"].sort(key=lambda one: one["expectation_config"]["meta"]["name"])
    return result | {"meta": {}}
