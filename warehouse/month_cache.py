"""Stored months kept in memory, since each is read by many steps, and again for every window that holds it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

import polars as pl

from ..schemas.month import Month
from ..schemas.step import Read
from ..schemas.table import Table
from .store import Store

# About 400 MB. What does not fit is read from the database each time.
MOST_CELLS = 30_000_000


@dataclass
class _Entry:
    """The months of one table, as all its `reads` with the same filter and coding take them."""

    reads: list[Read] = field(default_factory=list)
    months: dict[Month, pl.DataFrame] = field(default_factory=dict)

    @cached_property
    def union(self) -> Read:
        """One read with the columns of all."""
        table = self.reads[0].table
        wanted = {name for read in self.reads for name in read.columns or table.column_names}
        return replace(self.reads[0], columns=sorted({table.partition, *wanted}))


class MonthCache:
    """While it is in use, it must be told of every write to a table that it holds."""

    def __init__(self, store: Store, reads: Sequence[Read]) -> None:
        self._store, self._cells = store, 0
        self._entries: dict[str, dict[tuple[str, bool], _Entry]] = defaultdict(lambda: defaultdict(_Entry))
        for read in reads:
            self._entry(read).reads.append(read)

    def read(self, read: Read, first: Month, last: Month) -> pl.DataFrame:
        entry, stored = self._entry(read), self._store.ledger.months("rows", read.table.name)
        months = [month for month in stored if first <= month <= last]
        self._fetch(entry, [month for month in months if month not in entry.months])
        parts = [entry.months[month] for month in months if month in entry.months]
        columns = list(read.columns or read.table.column_names)
        rows = pl.concat(parts)[columns] if parts else read.as_handed(read.table.empty()[columns])
        missing = [month for month in months if month not in entry.months]
        return rows.vstack(self._store.read(read, missing)[columns]) if missing else rows

    def write(self, table: Table, month: Month, rows: pl.DataFrame) -> None:
        for entry in self._entries[table.name].values():
            self._drop(entry, month)
            if self._has_room(entry, rows.height):
                read = entry.union
                wanted = rows.filter(pl.sql_expr(read.where)) if read.where else rows
                self._keep(entry, month, read.as_handed(wanted[read.columns]))

    def keep_only(self, window: Callable[[Read], tuple[Month, Month]]) -> None:
        """Drops the months that come before every read's window."""
        for entry in (entry for entries in self._entries.values() for entry in entries.values()):
            first = min(window(read)[0] for read in entry.reads)
            for month in [month for month in entry.months if month < first]:
                self._drop(entry, month)

    def _entry(self, read: Read) -> _Entry:
        return self._entries[read.table.name][read.where, read.coded]

    def _has_room(self, entry: _Entry, rows: int) -> bool:
        return self._cells + rows * len(entry.union.columns) <= MOST_CELLS

    def _fetch(self, entry: _Entry, months: list[Month]) -> None:
        if months and self._has_room(entry, self._store.count(entry.union.table, months)):
            rows = self._store.read(entry.union, months)
            parts = rows.partition_by(entry.union.table.partition, as_dict=True)
            for month in months:
                self._keep(entry, month, parts.get((month.first_day,), rows.clear()))

    def _keep(self, entry: _Entry, month: Month, rows: pl.DataFrame) -> None:
        entry.months[month] = rows
        self._cells += prod(rows.shape)

    def _drop(self, entry: _Entry, month: Month) -> None:
        if month in entry.months:
            self._cells -= prod(entry.months.pop(month).shape)
