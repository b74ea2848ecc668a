"""Spend in the coming months, and at the fiscal year's end."""

from ....schemas.analysis import Analysis, Model
from .step import MODEL, forecasts
from .tables import COMING_MONTHS
from .views import coming_spend

ANALYSIS = Analysis(
    [forecasts], views=[coming_spend], models=[Model(MODEL, "Spend forecasts", "forecast", [COMING_MONTHS])]
)
