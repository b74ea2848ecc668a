"""Whose trade is channelled through a few buyers."""

from ....schemas.analysis import Analysis
from .findings import FINDERS
from .step import buyer_concentration
from .views import few_buyers

ANALYSIS = Analysis([buyer_concentration], FINDERS, [few_buyers])
