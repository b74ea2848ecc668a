"""Orders worth a second look."""

from ....schemas.analysis import Analysis
from .findings import FINDERS
from .step import order_controls
from .views import controls

ANALYSIS = Analysis([order_controls], FINDERS, [controls])
