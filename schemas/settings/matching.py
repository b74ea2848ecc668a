"""`[matching]`"""

from datetime import timedelta

from pydantic import Field, PositiveFloat

from ..month import Month
from .section import Section

_STANDARD_VAT = {
    "AUD": (0.1,),
    "CHF": (0.077, 0.081),
    "CZK": (0.21,),
    "DKK": (0.25,),
    "EUR": (0.19, 0.2, 0.21, 0.22, 0.23, 0.24, 0.255),
    "GBP": (0.2,),
    "NOK": (0.25,),
    "NZD": (0.15,),
    "PLN": (0.23,),
    "SEK": (0.25,),
}


class MatchingSettings(Section):
    days_after: int = Field(default=45, ge=0, le=366)
    """How long after a marketplace order its invoice may be dated."""
    days_before: int = Field(default=3, ge=0, le=31)
    """How long before, within the same month."""
    tolerance: float = Field(default=0.05, ge=0, le=1)
    """How much the two amounts may differ by rounding."""
    vat_rates: tuple[PositiveFloat, ...] | None = None
    """Rates, such as `[0.25]`, that one system may include and the other not. By default, the currencies' usual,
    of which USD and CAD have none."""

    def reach(self, month: Month) -> list[Month]:
        """The earlier months whose orders an invoice of `month` may match."""
        return Month.of(month.first_day - timedelta(days=self.days_after)).through(month - 1)

    def rates(self, currency: str) -> tuple[float, ...]:
        return _STANDARD_VAT.get(currency, ()) if self.vat_rates is None else self.vat_rates

    def factors(self, currency: str) -> list[float]:
        """What an order's amount may be multiplied by on its invoice."""
        rates = self.rates(currency)
        return [1.0, *(1 + rate for rate in rates), *(1 / (1 + rate) for rate in rates)]
