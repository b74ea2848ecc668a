"""Classification by association rules."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .estimators import CBAClassifier, LCClassifier

__all__ = ["CBAClassifier", "LCClassifier"]


def __getattr__(name: str) -> Any:
    """Only the estimators need scikit-learn, which takes a second to load."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import estimators

    return getattr(estimators, name)
