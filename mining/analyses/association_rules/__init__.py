"""Which items, categories and suppliers go together."""

from ....schemas.analysis import Analysis
from .step import association_rules
from .views import bought_together

ANALYSIS = Analysis([association_rules], views=[bought_together])
