"""Self-organizing maps, clustered by k-means over their units."""

from .estimators import SelfOrganizingMap
from .variants import NeuralGasMap, RoughSetMap

__all__ = ["NeuralGasMap", "RoughSetMap", "SelfOrganizingMap"]
