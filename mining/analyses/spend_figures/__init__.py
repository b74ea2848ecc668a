"""The figures that every spend analyst expects."""

from ....schemas.analysis import Analysis
from .step import spend_figures
from .views import spend, summary

ANALYSIS = Analysis([spend_figures], views=[summary, spend])
