"""The choices for mining rules from any table, on the command line and in Prefect's form."""

from pydantic import ConfigDict, Field

from .section import Section


class RuleOptions(Section):
    model_config = ConfigDict(use_attribute_docstrings=True)

    min_support: float = Field(default=0.05, gt=0, le=1)
    """The least share of rows that a rule must hold in."""
    max_support: float = Field(default=1.0, gt=0, le=1)
    """The greatest share; lower it to skip what nearly every row has."""
    min_confidence: float = Field(default=0.6, ge=0, le=1)
    """The least share of rows with the condition that have the outcome too."""
    min_lift: float = Field(default=1.0, ge=0)
    """The least ratio of that share to the outcome's share of all rows."""
    min_length: int = Field(default=2, ge=2)
    """The fewest items in a rule, counting its outcome."""
    max_length: int = Field(default=4, ge=2)
    """The most items in a rule."""
    granularity: int = Field(default=5, ge=2)
    """How many ranges a numeric column is cut into."""
    threshold: int = Field(default=10, ge=0)
    """A numeric column with fewer distinct values than this is not cut."""
    keep_redundant: bool = False
    """Keep rules that are no more confident than a shorter one."""
    basket: str = ""
    """For a table with a row for each item bought: the column that identifies the basket."""
    item: str = ""
    """For such a table: the column that names the item."""

    @property
    def codes(self) -> list[str]:
        """The columns that are text even if they look like numbers."""
        return [name for name in (self.basket, self.item) if name]
