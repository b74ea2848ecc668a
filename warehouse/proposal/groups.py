"""Files with like headers, and the one mapping that reads them all."""

import re
from dataclasses import dataclass, field

from ..reading.headers import header_key
from .guesses import Guess
from .vocabulary import KNOWN, term

_SHARED_HEADERS = 0.75
"""Of the narrower file's headers, for two files to be the same export."""


@dataclass(eq=False)
class Group:
    files: list[Guess]
    role: str = ""
    patterns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [file.sample.path.name for file in self.files]

    @property
    def columns(self) -> dict[str, list[str]]:
        """Each field's headers, the best first. A last `""` is for files that have none of them."""
        return {
            name: headers + [""] * (not self.has(name)) for name in KNOWN if (headers := self.headers(name))
        }

    def headers(self, name: str) -> list[str]:
        found = {header_key(header): header for file in self.files if (header := file.columns.get(name))}
        ranks = {known: rank for rank, known in enumerate(KNOWN["amount"] * (name == "total") + KNOWN[name])}
        return sorted(found.values(), key=lambda header: ranks.get(term(header), len(ranks)))

    def has(self, *fields: str) -> bool:
        """Whether every file has one of the fields."""
        return all(file.columns.keys() & fields for file in self.files)

    def values(self, name: str) -> set[str]:
        columns = (file.sample.cells[file.columns[name]] for file in self.files if name in file.columns)
        return {value for cells in columns for value in cells.drop_nulls().unique()}

    def unmapped(self, pattern: str, like: str) -> list[str]:
        """The headers left over that match `pattern`, and whose cells would suit the field `like`."""
        mapped = {header for file in self.files for header in file.columns.values()}
        found = (
            header
            for file in self.files
            for header in file.sample.cells.columns
            if header not in mapped and re.search(pattern, term(header)) and file.sample.holds(header, like)
        )
        return list(dict.fromkeys(found))

    def drop(self, *fields: str) -> None:
        for file in self.files:
            for name in fields:
                file.columns.pop(name, None)

    def rename(self, old: str, new: str) -> None:
        for file in self.files:
            if old in file.columns:
                file.columns[new] = file.columns.pop(old)


def grouped(files: list[Guess]) -> list[Group]:
    groups: list[Group] = []
    for file in files:
        if home := next(
            (group for group in groups if any(_alike(file, other) for other in group.files)), None
        ):
            home.files.append(file)
        else:
            groups.append(Group([file]))
    return groups


def _alike(one: Guess, other: Guess) -> bool:
    ours, theirs = (set(map(term, file.sample.cells.columns)) for file in (one, other))
    shared = len(ours & theirs)
    return (
        _kind(one) == _kind(other)
        and shared >= _SHARED_HEADERS * min(len(ours), len(theirs))
        and 2 * shared >= max(len(ours), len(theirs))
    )


def _kind(file: Guess) -> tuple[object, ...]:
    # Masters under different keys, such as categories and subcategories, would mix their ids.
    key = file.master and (file.master, term(file.sample.cells.columns[0]))
    return key, "order_date" in file.columns, file.is_priced, file.header_currencies
