"""What spend can be sliced by."""

from dataclasses import dataclass

from ...schemas.tables.columns import UNCLASSIFIED, UNKNOWN
from ...schemas.tables.core import ENTITY_TABLES, ITEMS, SPEND_LINES
from ...warehouse.database import literal, quoted

NONE = "(none)"


@dataclass(frozen=True)
class Facet:
    key: str
    """As addresses spell it."""
    label: str
    column: str
    """Of core.spend."""
    blank: str = NONE
    """Its value on lines that have none."""
    names: str = ""
    """The table that has a name for each value, if the values are ids."""

    @property
    def selected(self) -> str:
        return f"coalesce({quoted(self.column)}, {literal(self.blank)}) AS {quoted(self.column)}"


def _entity(entity: str) -> Facet:
    return Facet(entity, entity.title(), f"{entity}_id", UNKNOWN, ENTITY_TABLES[entity].name)


ITEM = Facet("item", "Item", "item_id", names=ITEMS.name)
_BUILT_IN = (
    _entity("company"),
    _entity("supplier"),
    Facet("group", "Supplier group", "supplier_group"),
    Facet("parent", "Top category", "top_category", UNCLASSIFIED),
    Facet("category", "Category", "category", UNCLASSIFIED),
    _entity("buyer"),
    ITEM,
    Facet("source", "Source", "source"),
)


def facets_of(spend_columns: list[str]) -> dict[str, Facet]:
    """The columns that core.spend has beyond its own are the user's dimensions."""
    dimensions = (
        Facet(f"by.{name}", name.replace("_", " ").capitalize(), name)
        for name in spend_columns
        if name not in SPEND_LINES.column_names
    )
    return {facet.key: facet for facet in (*_BUILT_IN, *dimensions)}
