"""Gathers records into groups, one for each entity, and never joins two that must stay apart."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

Link = tuple[str, str, str]
"""Two records and the evidence."""


class _Facts(NamedTuple):
    ids: frozenset[str | None]
    """The sources in which a group has an id."""
    registrations: frozenset[str | None]
    is_aliased: bool


class Groups:
    """A union-find. A group that is only a name has no facts."""

    def __init__(self, facts: Iterable[tuple[str, str | None, str | None, str | None]] = ()) -> None:
        """Each fact is a record with the source of its id, its registration and its alias."""
        self._parents: dict[str, str] = {}
        self._facts: dict[str, _Facts] = {}
        self._evidence: dict[str, Link] = {}
        for record, source, registration, alias in facts:
            self._add(
                record, _Facts(frozenset({source} - {None}), frozenset({registration} - {None}), bool(alias))
            )

    def evidence(self) -> pl.DataFrame:
        """For each `record` that was joined: `to` which, and the `evidence`."""
        columns = {"record": str, "to": str, "evidence": str}
        return pl.DataFrame(list(self._evidence.values()), columns, orient="row")

    def roots(self) -> pl.DataFrame:
        """For each `record` that was merged into another's group, the `root` that stands for that group."""
        records = list(self._parents)
        return pl.DataFrame(
            [records, list(map(self._root, records))], {"record": str, "root": str}, orient="col"
        )

    def force(self, records: list[str], evidence: str) -> None:
        """On the user's word."""
        for record in records[1:]:
            self._merge(record, records[0], evidence)

    def are_named_apart(self, records: list[str]) -> bool:
        """By the aliases file."""
        return sum(facts.is_aliased for facts in self._facts_of(records)) > 1

    def join(self, records: list[str], evidence: str) -> bool:
        """Unless two must stay apart: the others could then belong to either, so none are joined."""
        if agree := self._agree(records):
            self.force(records, evidence)
        return agree

    def link(self, links: Iterable[Link]) -> None:
        """Where linked records conflict, only bare names are joined."""
        others = []
        for link in links:
            if self._facts and (self._root(link[0]) in self._facts or self._root(link[1]) in self._facts):
                others.append(link)
            else:
                self._merge(*link)
        for component in self._components(others):
            if self._agree(record for one, other, _ in component for record in (one, other)):
                for link in component:
                    self._merge(*link)

    def _components(self, links: list[Link]) -> Iterable[list[Link]]:
        """The links, gathered by the group that they would make."""
        trial, found = Groups(), defaultdict(list)
        for one, other, evidence in links:
            trial._merge(self._root(one), self._root(other), evidence)
        for link in links:
            found[trial._root(self._root(link[0]))].append(link)
        return found.values()

    def _root(self, record: str) -> str:
        parents = self._parents
        while record in parents:
            parent = parents[record]
            parents[record] = record = parents.get(parent, parent)  # Halves the path.
        return record

    def _facts_of(self, records: Iterable[str]) -> list[_Facts]:
        return [self._facts[root] for root in self._facts.keys() & {*map(self._root, records)}]

    def _agree(self, records: Iterable[str]) -> bool:
        facts = self._facts_of(records)
        sources = [source for own in facts for source in own.ids]
        registrations = [own.registrations for own in facts if own.registrations]
        return (
            len(sources) == len(set(sources))
            and (not registrations or bool(frozenset.intersection(*registrations)))
            and sum(own.is_aliased for own in facts) <= 1
        )

    def _merge(self, record: str, target: str, evidence: str) -> None:
        if (root := self._root(record)) == (new_root := self._root(target)):
            return
        self._parents[root] = new_root
        joined, to = (target, record) if record in self._evidence else (record, target)
        self._evidence.setdefault(joined, (joined, to, evidence))
        if root in self._facts:
            self._add(new_root, self._facts.pop(root))

    def _add(self, root: str, new: _Facts) -> None:
        old = self._facts.get(root, new)
        self._facts[root] = _Facts(
            old.ids | new.ids, old.registrations | new.registrations, old.is_aliased or new.is_aliased
        )
