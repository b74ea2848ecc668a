"""`[gate]`"""

from pydantic import Field

from .section import Section


class GateSettings(Section):
    collapse: float = Field(default=0.25, ge=0, le=1)
    """Block a month with fewer than this share of a steady source's usual orders."""
    rejected: float = Field(default=0.1, ge=0, le=1)
    """Block a month with more than this share of its rows rejected."""
    swing: float = Field(default=2.5, gt=1)
    """Warn when orders or spend are this many times above or below the usual."""
    unknown: float = Field(default=0.2, ge=0, le=1)
    """Warn when more than this share of orders lack a buyer, company or supplier that the source maps."""
    unreconciled: float = Field(default=0.02, ge=0)
    """Warn when lines and headers differ by more than this share of the totals."""
    expectations: str | None = None
    """A Great Expectations suite, as a JSON file, that each month's orders must meet."""
