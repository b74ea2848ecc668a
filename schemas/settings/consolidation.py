"""`[consolidation]`"""

from typing import Self

from pydantic import Field, model_validator

from .section import Section


class ConsolidationSettings(Section):
    window_months: int = Field(default=12, ge=1)
    """How many months of purchases are looked at, counting the month itself."""
    recent_months: int = Field(default=6, ge=1)
    """For how many of those months a price counts as current."""
    min_companies: int = Field(default=3, ge=2)
    """The fewest companies whose prices are averaged before another company is shown the average."""
    min_volume_share: float = Field(default=0.1, ge=0, le=1)
    """How much must have been bought at a benchmark price, as a share of the quantity it is applied to."""
    max_price_ratio: float = Field(default=3, gt=1)
    """A price this many times off its benchmark or its article's median is left out, as a gift or another pack. That
    median is the middle of three: by distinct price, by row of `features.purchases`, and by money."""

    @model_validator(mode="after")
    def _recent_within_window(self) -> Self:
        if self.recent_months > self.window_months:
            raise ValueError("recent_months is more than window_months. Lower it.")
        return self
