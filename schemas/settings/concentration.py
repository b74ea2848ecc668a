"""`[concentration]`"""

from pydantic import Field

from .section import Section


class ConcentrationSettings(Section):
    top_share: float = Field(default=0.7, gt=0, le=1)
    """The share of a company's orders that its top few buyers must place."""
    rise: float = Field(default=0.2, ge=0, le=1)
    """How far that share must have risen."""
    volume: float = Field(default=0.7, ge=0)
    """The share of its earlier orders that the company must still place."""
    min_buyers: int = Field(default=4, ge=3)
    """The fewest buyers that it must have had."""
    min_orders: int = Field(default=20, ge=1)
    """The fewest orders in a quarter by which a company is judged."""
