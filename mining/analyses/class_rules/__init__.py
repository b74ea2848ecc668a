"""Short rules that describe each segment, and the suppliers that fell silent."""

from ....schemas.analysis import Analysis
from .step import class_rules
from .views import patterns

ANALYSIS = Analysis([class_rules], views=[patterns])
