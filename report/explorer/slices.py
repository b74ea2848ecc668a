"""A slice of spend: a period, narrowed by the filters in an address."""

from dataclasses import dataclass, replace

from ...schemas.month import EARLIEST, Month
from ...schemas.tables.columns import ENTITIES
from ...warehouse.database import literal, quoted
from .address import Address, NotFoundError
from .facets import ITEM, Facet
from .periods import Period
from .snapshot import CUBE, LINES, Snapshot

SEGMENT = "segment"


@dataclass(frozen=True)
class Filter:
    key: str
    label: str
    value: str
    name: str
    sql: str


@dataclass(frozen=True)
class Slice:
    period: Period
    filters: list[Filter]
    """In the order in which they were applied. The last is what the page is about."""
    analysed: Month
    """The month whose results go with it."""
    lines: str = LINES
    """A table that has at least its lines."""

    @property
    def address(self) -> Address:
        return Address("/", {"period": self.period.key} | {one.key: one.value for one in self.filters})

    @property
    def condition(self) -> str:
        return " AND ".join(one.sql for one in self.filters) or "true"

    def has(self, key: str) -> bool:
        return any(one.key == key for one in self.filters)

    def table(self, by: Facet | None = None) -> str:
        return self.lines if by == ITEM or self.has(ITEM.key) else CUBE


def slice_at(address: Address, snapshot: Snapshot) -> Slice:
    if not snapshot.periods:
        raise NotFoundError("No month has all its orders yet. `spendtide status` says why.")
    key = address.get("period", str(max(snapshot.covered)))
    if not (period := snapshot.periods.get(key)):
        raise NotFoundError(
            f"{key} is no period within {min(snapshot.covered)} to {max(snapshot.covered)}, the complete months."
        )
    analysed = max((month for month in snapshot.analysed if month <= period.last), default=EARLIEST)
    snapshot.results.turn_to(analysed)
    filters = [
        _segment(value, snapshot) if key == SEGMENT else _filter(snapshot.facets[key], value, snapshot)
        for key, value in address.parameters.items()
        if key == SEGMENT or key in snapshot.facets
    ]
    if unknown := [key for key in address.parameters if key.startswith("by.") and key not in snapshot.facets]:
        raise NotFoundError(f"There is no dimension {unknown[0].removeprefix('by.')}.")
    part = Slice(period, filters, analysed)
    if part.has(ITEM.key):
        return replace(part, lines=snapshot.set_aside(f"FROM {LINES} WHERE {part.condition}"))
    return part


def _filter(facet: Facet, value: str, snapshot: Snapshot) -> Filter:
    name = value
    if facet.names and value != facet.blank:
        # An address that was shared before two ids were merged still leads somewhere.
        merged = " OR list_contains(former_ids, $1)" * (facet.key in ENTITIES)
        found = snapshot.sql(
            f"SELECT {facet.column}, name FROM {facet.names} WHERE {facet.column} = $1{merged}", value
        )
        if found.is_empty():
            raise NotFoundError(f"There is no {facet.label.lower()} {value}.")
        value, name = found.row(0)
    return Filter(facet.key, facet.label, value, name, f"{quoted(facet.column)} = {literal(value)}")


def _segment(value: str, snapshot: Snapshot) -> Filter:
    """`value` is the entity and the segment's id. Its members are those at the period's end."""
    entity = value.partition(":")[0]
    which = f"month = this_month() AND basis = 'monthly' AND entity || ':' || segment_id = {literal(value)}"
    if entity not in ENTITIES or not (
        row := snapshot.results.row(f"SELECT name FROM results.segments WHERE {which}")
    ):
        raise NotFoundError("There is no such segment at the end of this period.")
    members = f"{entity}_id IN (SELECT entity_id FROM results.segment_members WHERE {which})"
    return Filter(SEGMENT, f"{entity.title()} segment", value, row["name"], members)
