"""Spend in the coming months, and at the fiscal year's end."""

from ....schemas.step import Topic
from ....schemas.table import Table
from ....schemas.tables.columns import CATEGORY, COMPANY_ID, MONTH, SOURCE, SPEND, count, day, money, text
from ...algorithms.forecasting import LAST_MONTH, LAST_YEAR, METHODS

COMING_MONTHS, YEAR_END = Topic("forecasts"), Topic("fiscal year forecasts")
LEVELS = ("total", "company", "category")

_SERIES = (
    text("level", "What the spend is of. The column of another level is NULL", *LEVELS),
    COMPANY_ID.optional(),
    CATEGORY.optional(),
)
SERIES = tuple(column.name for column in _SERIES)
_FORECAST = (
    money("low", "The lower end of an interval meant to hold 80% of outcomes"),
    money("high", "Its upper end"),
    text(
        "method",
        "The method that the backtest chose for the level, unless the series repeats its year",
        *(m for m in METHODS if m != LAST_MONTH),
        LAST_YEAR,
    ),
)

SPEND_SERIES = Table(
    "features.spend_series",
    "One source's spend in a month: in total, of one company or in one category.",
    key=("month", "source", *SERIES),
    columns=(MONTH, SOURCE, *_SERIES, SPEND),
)

FORECASTS = Table(
    "results.forecasts",
    "The spend expected in one coming month, in the sources that cover the month of the forecast.",
    key=("month", *SERIES, "target_month"),
    columns=(
        MONTH,
        *_SERIES,
        day("target_month", "The month that is forecast"),
        money("spend", "The spend expected"),
        *_FORECAST,
    ),
)

FISCAL_YEAR_FORECASTS = Table(
    "results.fiscal_year_forecasts",
    "The spend expected in the whole of next month's fiscal year.",
    key=("month", *SERIES),
    columns=(
        MONTH,
        *_SERIES,
        count("fiscal_year", "The calendar year in which it ends; see fiscal_year_start"),
        money("spend_to_date", "The spend in it so far, in all sources"),
        money("gap_estimate", "What its gaps so far are estimated to lack"),
        money("spend", "Those two, and the forecasts of its remaining months"),
        *_FORECAST,
    ),
)
