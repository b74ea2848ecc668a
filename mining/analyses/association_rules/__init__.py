"""Which items, categories and suppliers go together."""

from ....schemas.analysis import Analysis, Model
from .step import association_rules
from .tables import TOPICS
from .views import bought_together

ANALYSIS = Analysis(
    [association_rules],
    views=[bought_together],
    models=[Model(f"{level}_rules", topic.capitalize(), "rule", [topic]) for level, topic in TOPICS.items()],
)
