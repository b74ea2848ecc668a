"""Could a company use fewer suppliers and pay less?"""

from .step import supplier_consolidation
from .variance import price_variance

__all__ = ["price_variance", "supplier_consolidation"]
