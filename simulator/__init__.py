"""A made-up marketplace with planted answers, for the demo, tests and benchmarks.

`customers` and `sellers` fill the `world`, `trade` makes its months, and `scenarios.plot` merges in scripted orders.
"""

from .simulation import simulate
from .truth import Truth

__all__ = ["Truth", "simulate"]
