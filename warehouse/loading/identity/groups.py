"""Gathers records into groups, one for each entity, and never joins two that must stay apart."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl


@dataclass(eq=False)
class _Group:
    records: list[str]
    ids: set[str] = field(default_factory=set)
    """The sources in which it has an id."""
    registrations: set[str] = field(default_factory=set)
    is_aliased: bool = False

    @property
    def is_only_a_name(self) -> bool:
        return not (self.ids or self.registrations or self.is_aliased)


class Groups:
    def __init__(self, mentions: pl.DataFrame) -> None:
        """`mentions` come oldest first, each with its record, source, id, registration and alias."""
        self._age = {
            record: place for place, record in enumerate(mentions["record"].unique(maintain_order=True))
        }
        self._groups: dict[str, _Group] = {}
        facts = mentions.select(
            "record", pl.when(pl.col("id").is_not_null()).then("source"), "registration", "alias"
        )
        for record, source, registration, alias in facts.filter(
            pl.any_horizontal(pl.exclude("record").is_not_null())
        ).iter_rows():
            group = self._of(record)
            group.ids |= {source} - {None}
            group.registrations |= {registration} - {None}
            group.is_aliased |= alias is not None
        self.evidence: dict[str, tuple[str, str]] = {}
        """For each record that was joined: why, and to which."""

    def leaders(self) -> dict[str, str]:
        """For the records that were looked at, the oldest in their group."""
        oldest = {group: min(group.records, key=self._age.__getitem__) for group in {*self._groups.values()}}
        return {record: oldest[group] for record, group in self._groups.items()}

    def force(self, records: list[str], evidence: str) -> None:
        """On the user's word."""
        for record in records[1:]:
            self._merge(record, records[0], evidence)

    def join(self, records: list[str], evidence: str) -> bool:
        """Unless two must stay apart: the others could then belong to either, so none are joined."""
        if agree := self._agree(records):
            self.force(records, evidence)
        return agree

    def link(self, links: list[tuple[str, str, str]]) -> None:
        """Each link is two records and the evidence. Where linked records conflict, only bare names are joined."""
        for component in _components(links):
            agree = self._agree(record for one, other, _ in component for record in (one, other))
            for one, other, evidence in component:
                if agree or (self._of(one).is_only_a_name and self._of(other).is_only_a_name):
                    self._merge(one, other, evidence)

    def _of(self, record: str) -> _Group:
        return self._groups.get(record) or self._groups.setdefault(record, _Group([record]))

    def _agree(self, records: Iterable[str]) -> bool:
        groups = {self._of(record) for record in records}
        sources = [source for group in groups for source in group.ids]
        registrations = [group.registrations for group in groups if group.registrations]
        return (
            len(sources) == len(set(sources))
            and (not registrations or bool(set.intersection(*registrations)))
            and sum(group.is_aliased for group in groups) <= 1
        )

    def _merge(self, record: str, target: str, evidence: str) -> None:
        small, large = sorted((self._of(record), self._of(target)), key=lambda group: len(group.records))
        if small is large:
            return
        joined, to = (target, record) if record in self.evidence else (record, target)
        self.evidence.setdefault(joined, (evidence, to))
        large.records += small.records
        large.ids |= small.ids
        large.registrations |= small.registrations
        large.is_aliased |= small.is_aliased
        self._groups.update(dict.fromkeys(small.records, large))


def _components(links: list[tuple[str, str, str]]) -> Iterator[list[tuple[str, str, str]]]:
    if not links:
        return
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(record for one, other, _ in links for record in (one, other))
    for one, other, _ in links:
        sets.merge(one, other)
    found: dict[str, list[tuple[str, str, str]]] = {}
    for link in links:
        found.setdefault(sets[link[0]], []).append(link)
    yield from found.values()
