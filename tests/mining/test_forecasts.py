import numpy as np
import polars as pl
import pytest
from spendtide.mining.algorithms.forecasting import Backtest
from spendtide.mining.analyses.forecasts.step import forecasts
from spendtide.mining.analyses.forecasts.tables import FISCAL_YEAR_FORECASTS, FORECASTS
from spendtide.schemas.month import Month
from spendtide.schemas.tables.core import COVERAGE
from spendtide.schemas.tables.features import TRADE
from spendtide.schemas.tables.shared import MODEL_SCORES, NOTES
from support.steps import make_settings, run_steps


def forecast(spend, covered=True, **settings):
    """`spend` has each source's months from January 2024, with None where it covers none and 0 for no orders."""
    cells = [
        {"month": (Month(2024, 1) + number).first_day, "source": source, "spend": amount}
        for source, amounts in spend.items()
        for number, amount in enumerate(amounts)
        if amount is not None
    ]
    rows = pl.DataFrame(cells).with_columns(
        company_id="source", category=pl.lit("paper"), channel=pl.lit("marketplace")
    )
    trade = rows.filter(pl.col("spend") != 0).cast({"spend": TRADE.schema["spend"]})
    months = Month(2024, 1).through(Month.of(rows["month"].max()))
    tables = run_steps(
        [forecasts], {TRADE: trade, COVERAGE: rows.filter(covered)}, months, make_settings(**settings)
    )
    return {table: rows.filter(month=months[-1].first_day) for table, rows in tables.items()}


def blended(spend):
    """The method, one number at a time."""

    def smoothed(values, speed):
        return np.average(values[::-1], weights=[(1 - speed) ** age for age in range(len(values))])

    def error(speed):
        return smoothed([abs(spend[n] - smoothed(spend[:n], speed)) for n in range(1, len(spend))], 0.1)

    speeds = (0.1, 0.3, 0.5, 0.7, 0.9)
    return np.average([smoothed(spend, s) for s in speeds], weights=[error(s) ** -12 for s in speeds])


def test_months_to_the_years_end_and_their_sum():
    found = forecast({"a": [150, 0, 300, 150]})
    months = found[FORECASTS].filter(level="total")
    assert months["target_month"].dt.month().to_list() == list(range(5, 13))
    expected = blended([150, 0, 300, 150])
    assert {float(spend) for spend in months["spend"]} == {round(expected, 2)}
    year = found[FISCAL_YEAR_FORECASTS].filter(level="total").row(0, named=True)
    assert (year["fiscal_year"], year["spend_to_date"]) == (2024, 600)
    assert float(year["spend"]) == round(600 + 8 * expected, 2)
    assert 600 <= year["low"] < year["spend"] < year["high"] < 600 + months["high"].sum()


@pytest.mark.parametrize(
    ("start", "months", "year"), [(5, 12, [(2025, 0, 1200)]), (3, 10, [(2025, 200, 1200)]), (6, 3, [])]
)
def test_the_fiscal_year_is_next_months_and_has_no_total_if_its_start_is_unknown(start, months, year):
    found = forecast({"a": [100] * 4}, fiscal_year_start=start)
    assert found[FORECASTS].filter(level="company").height == months
    totals = found[FISCAL_YEAR_FORECASTS].filter(level="total")
    assert totals.select("fiscal_year", "spend_to_date", "spend").rows() == year
    assert found[NOTES]["state"].to_list() == ([] if year else ["could not look"])


def test_a_month_that_a_source_does_not_cover_is_not_zero():
    found = forecast({"old": [100] * 6, "new": [None, None, 50, 50, 50, 50], "ended": [7] * 5})
    assert set(found[FORECASTS].filter(level="total").select("spend", "low", "high").rows()) == {(150,) * 3}
    assert found[NOTES]["note"].to_list() == [
        "Spend is known in full only from 2024-03, and the fiscal year began in 2024-01.",
        "The coming months leave out ended, whose data does not cover 2024-06.",
    ]


def test_a_source_that_started_within_the_month_is_said_to_be_left_out():
    found = forecast({"old": [100] * 4, "new": [None, None, None, 900]}, covered=pl.col("source") == "old")
    assert (
        found[NOTES]["note"].item() == "The coming months leave out new, whose data does not cover 2024-04."
    )


def test_the_year_holds_what_a_closed_source_has_spent():
    year = forecast({"cards": [10] * 6, "closed": [500] * 3})[FISCAL_YEAR_FORECASTS]
    assert year.filter(level="total").select("spend_to_date", "spend", "low").row(0) == (1560, 1620, 1620)
    assert dict(year.filter(level="company").select("company_id", "spend").rows()) == {
        "cards": 120,
        "closed": 1500,
    }


def test_three_months_are_too_few():
    found = forecast({"a": [100] * 3})
    assert found[FORECASTS].is_empty() and set(found[NOTES]["state"]) == {"could not look"}


def test_scores_by_hand():
    scores = forecast({"a": [150, 0, 300, 150, 200]})[MODEL_SCORES].filter(metric="error_in_total")
    own = pytest.approx(1 - blended([150, 0, 300, 150]) / 200, abs=1e-6)
    assert scores.select("value", "baseline", "baseline_value", "cases").rows() == [
        (own, "last month", 50 / 200, 1),
        (own, "twelve-month mean", 50 / 200, 1),
    ]


def test_a_drifting_series_is_followed_and_a_lumpy_one_beside_it_is_averaged():
    drifting, lumpy = np.arange(10, 110, 10), np.tile([0, 100], 5)
    made = Backtest(np.column_stack([drifting, lumpy]).astype(float)).monthly(1)
    assert made.value[0] == pytest.approx([100, 50], abs=8)


@pytest.mark.parametrize(("later", "monthly"), [([], 1000), ([-12_000], 0), ([0, 0, 12_120], 2000)])
def test_the_large_months_of_an_uneven_series_are_spread_over_a_year(later, monthly):
    history = np.array([100, 0, 0, 120, 0, 90, 0, 12_120, *later], dtype=float)[:, None]
    assert monthly < Backtest(history).monthly(1).value.item() < monthly + 120


def test_the_backtest_takes_month_effects_only_where_there_are_some():
    noise = np.random.default_rng(0).normal(100, 5, (47, 20))
    seasonal = Backtest(noise * np.where(np.arange(47) % 12 == 11, 4, 1)[:, None])
    december, january = seasonal.monthly(2).value.mean(axis=1)
    assert seasonal.method == "smoothing with month effects" and december > 2.5 * january
    assert Backtest(noise).method in ("smoothing", "twelve-month mean")


@pytest.mark.parametrize("known", [5, 36])
def test_intervals_hold_about_four_in_five_outcomes(known):
    random = np.random.default_rng(0)
    spend = (
        1000 + random.normal(0, 20, (known + 6, 500)) + random.normal(0, 15, (known + 6, 500)).cumsum(axis=0)
    )
    backtest = Backtest(spend[:known])
    for made, actual in (backtest.monthly(6), spend[known:]), (backtest.total(6), spend[known:].sum(axis=0)):
        assert 0.72 < np.mean((made.low <= actual) & (actual <= made.high)) < 0.88


def test_a_company_with_only_a_credit_has_no_forecast():
    found = forecast({"a": [100] * 4, "b": [0, 0, 0, -50]})
    assert set(found[FORECASTS].filter(level="company")["company_id"]) == {"a"}


@pytest.mark.parametrize(("known", "bills"), [(13, [0, 12]), (20, [19]), (30, [29])])
def test_one_large_bill_is_expected_again_about_once_a_year_and_not_every_month(known, bills):
    spend = np.random.default_rng(0).normal(10_800, 500, (known, 1))
    spend[bills] += 120_000
    made = Backtest(spend).total(11)
    assert made.low < 11 * 10_800 < made.value < 11 * 10_800 + 120_000


def test_a_large_bill_that_is_credited_leaves_the_level():
    spend = np.array([[1000.0]] * 6 + [[13_000], [-11_000]])
    assert Backtest(spend).monthly(1).value[0] == pytest.approx([1000])


@pytest.mark.parametrize("seed", range(4))
def test_one_step_in_spend_leaves_the_intervals_of_a_sensible_width(seed):
    history = np.repeat([50.0, 75.0], [18, 6]) * np.random.default_rng(seed).normal(1, 0.03, 24)
    coming = Backtest(history[:, None]).monthly(3)
    assert (coming.low < 75).all() and (coming.high > 75).all() and coming.high.max() < 110


WINTER = [0] * 7 + [60] * 5
PREMIUM = [0, 120] + [0] * 10
MAY = [0] * 4 + [120] + [0] * 7
RISEN = [(70 if month < 14 else 76) + 120 * (month in (4, 16, 26)) for month in range(29)]
WITH_PREMIUM = [9, 129] + [9] * 10
SUMMER = [0] * 4 + [60] * 5 + [0] * 3
YEAR_END_PEAK = [100] * 11 + [900]
QUARTERLY = [300, 0, 0] * 4


REPEATING = {
    "a season, before it": (WINTER * 2 + [0] * 6, 300),
    "a season, within it": (WINTER * 2 + WINTER[:9], 180),
    "a season that has halved": ([2 * month for month in WINTER] + WINTER + [0] * 6, 300),
    "a season that starts higher": (WINTER * 2 + [0] * 7 + [80] * 2, 240),
    "a season that has stopped": (WINTER * 2 + [0] * 9, 0),
    "a season two months early": (WINTER * 2 + [0] * 5 + [60] * 2, 300),
    "a season two months early, with an end": (SUMMER * 2 + [0, 0, 60, 60], 300),
    "a season two months early, at half": (SUMMER * 2 + [0, 0, 30, 30], 300),
    "a season two months early, among other spend": ([n + 10 for n in SUMMER * 2 + [0, 0, 60, 60]], 380),
    "a season a month late": (SUMMER * 2 + [0] * 5, 240),
    "a season that ended a month early": (WINTER * 2 + WINTER[:11] + [0] * 3, 240),
    "closed three months ago": (YEAR_END_PEAK * 2 + [100] * 6 + [0] * 3, 0),
    "closed six months ago": (YEAR_END_PEAK * 2 + [100] * 3 + [0] * 6, 0),
    "a quarterly lease that has ended": (QUARTERLY * 2 + [300] + [0] * 5, 0),
    "a quarterly bill that is a month overdue": (QUARTERLY * 2 + [300, 0, 0, 0], 600),
    "a quarterly lease, after an early bill": (QUARTERLY * 2 + [300, 0, 300, 0, 0, 0], 600),
    "a quarterly bill that is two months overdue": (QUARTERLY * 2 + [300, 0, 0, 0, 0], 0),
    "new spend beside a bill": (PREMIUM * 2 + PREMIUM[:4] + [9] * 2, 54),
    "a second bill, just paid": (PREMIUM + PREMIUM[:2], 0),
    "a second bill, paid a month late": ([*PREMIUM, 0, 0, 120], 0),
    "a bill, paid a month early": (MAY * 2 + [0, 0, 0, 130], 0),
    "a bill, paid two months early": (MAY * 2 + [0, 0, 110], 0),
    "a bill, paid two months early, once its month has passed": (MAY * 2 + [0, 0, 120, 0, 0], 0),
    "a bill, paid two months late": (MAY * 2 + [0] * 6 + [120], 0),
    "a bill among other spend, paid early": ([n + 9 for n in MAY * 2 + [0, 0, 120, 0]], 72),
    "an early bill, after other spend rose": (RISEN[:27], 9 * 76),
    "the same, once its month has passed": (RISEN, 7 * 76),
    "a bill to come, after a small purchase": (MAY * 2 + [0, 0, 0, 40], 120),
    "a bill to come, three months after its like": (MAY * 2 + [0, 120, 0, 0], 120),
    "a bill to come, after a lasting rise of its size": (MAY * 2 + [0, 120, 120], 120),
    "a season a month early": (SUMMER * 2 + [0, 0, 0, 60], 300),
    "a quarterly bill, paid early": (QUARTERLY * 2 + [300, 0, 300], 600),
    "a quarterly bill, paid late": (QUARTERLY * 2 + [300, 0, 0, 0, 300], 600),
    "a bill, to come": (PREMIUM * 2, 120),
    "a bill among other spend, just paid": (WITH_PREMIUM + WITH_PREMIUM[:2], 90),
    "a bill among other spend, to come": (WITH_PREMIUM * 2, 228),
    "other spend that has doubled": (WITH_PREMIUM * 2 + WITH_PREMIUM[:4] + [18] * 2, 108),
    "other spend that doubled last year": (WITH_PREMIUM + WITH_PREMIUM[:6] + [18] * 6, 336),
    "other spend that has stopped": (WITH_PREMIUM * 2 + WITH_PREMIUM[:4] + [0] * 2, 0),
}


@pytest.mark.parametrize(("spend", "rest_of_year"), REPEATING.values(), ids=REPEATING)
def test_a_year_that_repeats_is_expected_again(spend, rest_of_year):
    made = Backtest(np.array(spend, dtype=float)[:, None]).total(12 - len(spend) % 12)
    assert made.value[0] == pytest.approx(rest_of_year, abs=1)


def test_growth_a_collapse_and_a_single_project_are_no_season():
    months = np.arange(36)
    history = np.column_stack([1.08**months, months < 20, (months >= 7) & (months < 12), months == 15])
    assert not Backtest(history).repeats.any()


def test_only_the_series_that_repeats_is_forecast_by_last_year():
    found = forecast({"roads": WINTER * 2 + [0] * 6, "office": [50] * 30})
    years = found[FISCAL_YEAR_FORECASTS].filter(level="company").sort("company_id")
    assert years["spend"].to_list() == [600, 300]
    assert [method == "same month last year" for method in years["method"]] == [False, True]
