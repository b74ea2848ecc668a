"""Categories for the lines that have none, learned from those that have one."""

from ....schemas.analysis import Analysis, Model
from .step import category_examples, learned_categories
from .tables import LEARNING, MODEL
from .views import categories

ANALYSIS = Analysis(
    [category_examples, learned_categories],
    views=[categories],
    models=[Model(MODEL, "Learned categories", "purchase", [LEARNING])],
)
