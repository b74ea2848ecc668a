"""Named segments of buyers, companies and suppliers that last from month to month."""

from .step import segments

__all__ = ["segments"]
