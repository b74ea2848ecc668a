"""`[controls]`"""

from pydantic import Field

from .section import Section


class ControlSettings(Section):
    duplicate_days: int = Field(default=7, ge=0, le=28)
    """Equal orders this many days apart, or fewer, are likely duplicates. One reference matches further apart."""
    approval_limit: float | None = Field(default=None, gt=0)
    """The order total above which approval is needed. Without it, split orders are not looked for."""
    split_days: int = Field(default=3, ge=0, le=28)
    """Orders this many days apart, or fewer, may be one split purchase."""
