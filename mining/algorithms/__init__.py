"""Arrays in, arrays out. Nothing here knows of purchasing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .clustering.estimators import UFPONC, FuzzyCMeans
    from .itemsets import frequent_itemsets

__all__ = ["UFPONC", "FuzzyCMeans", "frequent_itemsets"]

# Imported on first use: scikit-learn takes a second to load, and most months never need it.
_MODULES = {
    "UFPONC": ".clustering.estimators",
    "FuzzyCMeans": ".clustering.estimators",
    "frequent_itemsets": ".itemsets",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
