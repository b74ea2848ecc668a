"""Files with like headers, and the one mapping that reads them all."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from ..reading.headers import header_key
from ..reading.mapping import MONEY
from .guesses import Guess
from .ranking import rank
from .vocabulary import KNOWN, term

_SHARED_HEADERS = 0.75
"""Of the narrower file's headers, for two files to be the same export."""


@dataclass(eq=False)
class Group:
    files: list[Guess]
    role: str = ""
    patterns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    """Doubts that would change the total or the suppliers. The amount stays unmapped until the user settles them."""
    expressions: dict[str, str] = field(default_factory=dict)
    """SQL for the fields that no one column holds."""
    not_spend: dict[str, str] = field(default_factory=dict)
    offers: dict[str, str] = field(default_factory=dict)
    """Conditions for `not_spend` that hang on a question."""
    optional: set[str] = field(default_factory=set)
    """The fields that a later file may lack, though these have them."""
    dimensions: dict[str, list[str]] = field(default_factory=dict)
    flags: list[pl.Expr] = field(default_factory=list)
    """Conditions on `cells` that mark a row as not spend."""

    @cached_property
    def cells(self) -> pl.DataFrame:
        """The purchases of all the files, by header."""
        return pl.concat((file.purchases for file in self.files), how="diagonal")

    @property
    def fill_down(self) -> list[str]:
        return [name for name in self.columns if any(name in file.fill_down for file in self.files)]

    @property
    def money(self) -> str | None:
        """The header of what a row is worth."""
        return next(iter(self.headers("amount") or self.headers("total")), None)

    def numbers(self, header: str) -> pl.Series:
        return pl.concat(file.spend_numbers(header) for file in self.files)

    def distinct(self, header: str) -> set[str]:
        return set(self.cells[header].drop_nulls().unique())

    def by_file(self, rows: pl.Series) -> list[tuple[Guess, pl.Series]]:
        """Each file with its part of a series that has a value for each row of `cells`."""
        parts = []
        for file in self.files:
            count = file.purchases.height
            parts.append((file, rows.head(count)))
            rows = rows.slice(count)
        return parts

    def exclude(self, rows: pl.Series) -> None:
        """Takes those rows of `cells` out of every later guess."""
        for file, own in self.by_file(rows):
            file.excluded = (
                own if file.excluded is None else file.excluded.scatter((~file.excluded).arg_true(), own)
            )
        del self.cells

    def rule_out(self, reason: str, sql: str, flag: pl.Expr) -> None:
        """Adds a condition to `not_spend`. `flag` is the same condition on `cells`."""
        self.not_spend[reason] = " OR ".join(filter(None, (self.not_spend.get(reason), sql)))
        self.flags.append(flag)

    def assign(self, name: str, header: str) -> None:
        for file in self.files:
            if header in file.sample.cells:
                file.columns[name] = header

    @property
    def names(self) -> list[str]:
        return [file.sample.path.name for file in self.files]

    @property
    def columns(self) -> dict[str, list[str]]:
        """Each field's headers, the best first. A last `""` is for files that have none of them."""
        return {
            name: headers + [""] * (name in self.optional or not self.has(name))
            for name in KNOWN
            if (headers := self.headers(name))
        }

    def headers(self, name: str) -> list[str]:
        found = {header_key(header): header for file in self.files if (header := file.columns.get(name))}
        fields = ("amount", "total") if name in ("amount", "total") else (name,)
        return sorted(found.values(), key=lambda h: next(filter(None, (rank(h, f) for f in fields)), (9, 0)))

    def has(self, *fields: str) -> bool:
        """Whether every file has one of the fields."""
        return all(file.columns.keys() & fields for file in self.files)

    def values(self, name: str) -> set[str]:
        columns = (file.purchases[file.columns[name]] for file in self.files if name in file.columns)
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
            groups.append(Group([file], expressions=dict(file.expressions)))
    for group in groups:
        _prefer_common_headers(group)
    return groups


def _prefer_common_headers(group: Group) -> None:
    """A field should mean the same in every file. Money is the exception: billed is better wherever it is."""
    counts = Counter(header_key(header) for file in group.files for header in file.sample.cells.columns)
    for file in group.files if len(group.files) > 1 and not group.files[0].master else ():
        for name in file.columns.keys() - {*MONEY, "currency", *file.fill_down}:
            free = [header for header in file.sample.candidates(name) if header not in file.columns.values()]
            file.columns[name] = max(
                [file.columns[name], *free], key=lambda header: counts[header_key(header)]
            )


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
    return key, "order_date" in file.columns, file.is_priced, file.header_currencies, file.credit
