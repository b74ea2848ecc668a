"""A made-up marketplace with planted answers, for the demo, tests and benchmarks."""

from .simulation import simulate
from .truth import Truth

__all__ = ["Truth", "simulate"]
