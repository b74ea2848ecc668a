import json

import great_expectations as gx
import pytest
from great_expectations.core.expectation_validation_result import expectationSuiteValidationResultSchema
from spendtide.flows import runner
from spendtide.mining.features.descriptions import descriptions
from spendtide.schemas.errors import SettingsError
from support.projects import ingest, run
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

pytestmark = pytest.mark.system

SOURCES = STATEMENTS + '[gate]\nexpectations = "suite.json"'
OWN = "SELECT month(month), check_name, outcome, value FROM meta.checks WHERE source = 'all' ORDER BY ALL"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "steps_of", lambda analyses: [descriptions])
    shop = Shop(tmp_path, SOURCES)
    shop.drop(
        "a.csv", STATEMENT_HEADER, "2024-01-02,10,A", "2024-01-30,20,A", "2024-02-01,10,A", "2024-02-28,60,A"
    )
    return shop


def at_most(limit, column="total", **more):
    return {
        "type": "expect_column_values_to_be_between",
        "kwargs": {"column": column, "max_value": limit},
        **more,
    }


def suite(*expectations):
    return json.dumps({"expectations": expectations})


def test_a_critical_expectation_blocks_until_the_suite_or_the_month_changes(shop):
    shop.write("suite.json", suite(at_most(50, meta={"name": "small"})))
    assert (
        "2024-02 is blocked, and later months wait for it. small: 1 of 2 orders fail, such as 60.0"
        in run(shop.folder).problem
    )
    assert shop.rows(OWN) == [(1, "small", "passed", 0), (2, "small", "blocked", 0.5)]

    shop.configure(SOURCES, 'accept_months = ["2024-02"]')
    assert run(shop.folder).problem is None
    assert shop.rows(OWN) == [(1, "small", "passed", 0), (2, "small", "accepted", 0.5)]

    mean = gx.expectations.ExpectColumnMeanToBeBetween(column="total", min_value=20, severity="warning")
    shop.write("suite.json", json.dumps(gx.ExpectationSuite("mine", [mean]).to_json_dict()))
    run(shop.folder)
    name = "expect_column_mean_to_be_between(total)"
    assert shop.rows(OWN) == [(1, name, "warned", 15), (2, name, "passed", 35)]

    shop.configure(STATEMENTS)
    run(shop.folder)
    assert shop.rows(OWN) == [] and shop.rows("SELECT suite_name FROM meta.validations") == [("month gate",)]


def test_great_expectations_reads_the_stored_suites_and_results(shop):
    shop.write("suite.json", suite(at_most(50), at_most(100)))
    run(shop.folder)
    stored = shop.rows("SELECT suite, result FROM meta.validations ORDER BY suite_name, month")
    assert [len(gx.ExpectationSuite(**json.loads(text)).expectations) for text, _ in stored] == [15, 2, 2]
    results = [expectationSuiteValidationResultSchema.loads(text) for _, text in stored]
    assert [result.success for result in results] == [True, True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "Cannot read suite.json"),
        ("{", "suite.json is not a valid"),
        ("[]", "suite.json is not an expectation suite"),
        (suite({"type": "expect_luck", "kwargs": {}}), "expect_luck"),
        (suite(at_most(1, severity="fatal")), "fatal"),
        (suite(at_most(None)), "suite.json is not a valid"),
        (suite(at_most(1, column="totl")), "totl.* cannot be checked in 2024-01"),
    ],
)
def test_a_broken_suite_is_one_message_and_does_not_stop_loading(shop, text, message):
    if text:
        shop.write("suite.json", text)
    ingest(shop.folder)
    with pytest.raises(SettingsError, match=message):
        run(shop.folder)


def test_a_date_is_a_bound_on_the_order_date(shop):
    shop.write("suite.json", suite(at_most("2024-02-01", "order_date", meta={"name": "early"})))
    run(shop.folder)
    assert shop.rows(OWN) == [(1, "early", "passed", 0), (2, "early", "blocked", 0.5)]
