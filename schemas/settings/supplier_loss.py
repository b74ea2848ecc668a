"""`[supplier_loss]`"""

from pydantic import Field

from .section import Section


class SupplierLossSettings(Section):
    min_order_days: int = Field(default=3, ge=2)
    """On how many days a supplier must have had orders before it can be lost, or get a risk figure."""
    silence_days: int = Field(default=90, ge=30, le=180)
    """The silence that a lost supplier has exceeded, and how far ahead `loss_risk` looks."""
    gap_multiple: float = Field(default=3, ge=1)
    """A lost supplier's silence also exceeds this many of its usual gaps between orders."""
    season_months: int = Field(default=3, ge=1, le=6)
    """A seasonal supplier's orders fall within this many neighbouring months, or in each of up to nine."""
    invoice_lag_days: int = Field(default=45, ge=0)
    """An outside invoice this soon after the last marketplace order may be for it, so it shows no move."""
    established_months: int = Field(default=5, ge=1, le=12)
    """Only a supplier with orders in this many of the last twelve months can be `at_risk`."""
    high_risk: float = Field(default=0.4, gt=0, le=1)
    """The `loss_risk` from which an established supplier is `at_risk`."""
    training_months: int = Field(default=36, ge=8)
    """How many months back the risk model learns from."""
    min_cases: int = Field(default=15, ge=1)
    """How many past cases of falling silent, and of carrying on, it needs to give a risk figure."""
