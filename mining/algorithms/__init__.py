"""Arrays in, arrays out. Nothing here knows of purchasing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .imports import IMPORTING

if TYPE_CHECKING:
    from .clustering.classics import EMClustering, KMeansClustering
    from .clustering.estimators import UFPONC, FuzzyCMeans
    from .clustering.neighbours import KNNClustering
    from .itemsets import frequent_itemsets
    from .maps import NeuralGasMap, RoughSetMap, SelfOrganizingMap
    from .rough_sets import reducts
    from .rule_classifiers.estimators import CBAClassifier, LCClassifier

__all__ = [
    "UFPONC",
    "CBAClassifier",
    "EMClustering",
    "FuzzyCMeans",
    "KMeansClustering",
    "KNNClustering",
    "LCClassifier",
    "NeuralGasMap",
    "RoughSetMap",
    "SelfOrganizingMap",
    "frequent_itemsets",
    "reducts",
]

# Imported on first use: scikit-learn takes a second to load, and most months never need it.
_MODULES = {
    "UFPONC": ".clustering.estimators",
    "CBAClassifier": ".rule_classifiers.estimators",
    "EMClustering": ".clustering.classics",
    "FuzzyCMeans": ".clustering.estimators",
    "KMeansClustering": ".clustering.classics",
    "KNNClustering": ".clustering.neighbours",
    "LCClassifier": ".rule_classifiers.estimators",
    "NeuralGasMap": ".maps",
    "RoughSetMap": ".maps",
    "SelfOrganizingMap": ".maps",
    "frequent_itemsets": ".itemsets",
    "reducts": ".rough_sets",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with IMPORTING:
        return getattr(import_module(_MODULES[name], __name__), name)
