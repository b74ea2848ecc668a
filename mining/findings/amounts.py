"""How findings speak of their amounts."""

from decimal import Decimal

# A month or two says too little to be multiplied up in full.
_FEWEST_MONTHS = 3


def in_a_year(amount: Decimal, months: int) -> Decimal:
    return amount * 12 / max(months, _FEWEST_MONTHS)


def before_credits(part: Decimal, whole: Decimal | float) -> str:
    """Amounts are net of credits, so a part can be larger than its whole. These words then follow it."""
    return ", before credits elsewhere" if part > whole else ""
