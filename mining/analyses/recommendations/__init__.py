"""What each buyer should be shown next, and how last month's lists did."""

from ....schemas.analysis import Analysis, Model
from .findings import FINDERS
from .step import recommendations
from .tables import LISTS, SCORES
from .views import next_purchases

ANALYSIS = Analysis(
    [recommendations],
    FINDERS,
    [next_purchases],
    [Model("recommendations", "Recommendations", "buyer", [SCORES, LISTS])],
)
