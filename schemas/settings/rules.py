"""`[rules]`"""

from pydantic import Field

from .section import Section


class RuleSettings(Section):
    window_months: int = Field(default=12, ge=1)
    """How many months of baskets a month's rules are mined from, counting that month."""
    min_baskets: int = Field(default=5, ge=2)
    """The fewest baskets that must bear a rule out. On large data the step asks for more."""
    min_buyers: int = Field(default=3, ge=1)
    """The fewest buyers whose baskets must bear a rule out."""
    max_buyer_share: float = Field(default=0.5, gt=0, le=1)
    """The largest share of those baskets that may come from one buyer."""
    min_month_share: float = Field(default=0.66, ge=0, le=1)
    """The lowest share of the window's months with baskets, and of their last three, that must bear a rule out."""
    false_discovery_rate: float = Field(default=0.05, gt=0, le=1)
    """The share of the significant rules that may be chance, given how many rules were tried."""
    min_confidence: float = Field(default=0.25, ge=0, le=1)
    """The lowest share of baskets with the antecedent that also hold the consequent."""
    min_lift: float = Field(default=1.2, ge=1)
    """How many times likelier the antecedent must make the consequent."""
    max_length: int = Field(default=3, ge=2, le=3)
    """The most items, categories or suppliers in a rule, counting the consequent: 2 or 3."""
    max_rules: int = Field(default=200, ge=1)
    """How many of the best rules to keep at each level."""
    max_per_consequent: int = Field(default=2, ge=1)
    """How many of them may have the same consequent, so that one product family cannot fill the list."""
