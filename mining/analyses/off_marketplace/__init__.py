"""What is bought outside the marketplace, and why."""

from ....schemas.analysis import Analysis
from .findings import FINDERS
from .step import off_marketplace
from .views import outside

ANALYSIS = Analysis([off_marketplace], FINDERS, [outside])
