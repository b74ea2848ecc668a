"""The checks as a Great Expectations suite. Its import takes seconds, so only a month that changed pays."""

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.expectations.core.expect_column_values_to_be_between import (
    ExpectColumnValuesToBeBetween,
)
from great_expectations.expectations.metadata_types import FailureSeverity

from .checks import Check
from .figures import Figures


def failures(figures: list[Figures], checks: list[Check]) -> dict[tuple[int, str], bool]:
    """For each index into `figures` and name of a check that it fails, whether that is critical."""
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    frame = pd.DataFrame(
        {check.name: [row.get(check.figure) for row in figures] for check in checks}, dtype=float
    )
    expectations = [
        ExpectColumnValuesToBeBetween(
            column=check.name,
            min_value=check.low,
            max_value=check.high,
            severity=FailureSeverity.CRITICAL if check.blocks else FailureSeverity.WARNING,
            catch_exceptions=False,
        )
        for check in checks
    ]
    batch = context.data_sources.add_pandas("months").read_dataframe(frame)
    validation = batch.validate(gx.ExpectationSuite("month gate", expectations), result_format="COMPLETE")
    return {
        (index, expectation.kwargs["column"]): expectation.severity == FailureSeverity.CRITICAL
        for result in validation.results
        if (expectation := result.expectation_config)
        for index in result.result["unexpected_index_list"]
    }
