"""Stored months kept at hand, since each is read by many steps, and again for every window that holds it."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from tempfile import TemporaryFile
from typing import IO

import polars as pl

from ..schemas.month import EARLIEST, Month
from ..schemas.step import Read, Step
from ..schemas.table import Table
from .store import Store

# Plain text that does not fit is read from the database each time.
MOST_BYTES = 150_000_000
# A larger month of codes goes to a file. That is read five times as fast as the database, whose text must be coded.
SPILLED_BYTES = 3_000_000
# polars' own estimate leaves out the 16 bytes that point to each text.
_WIDTHS = {pl.String: 24, pl.List: 48, pl.Decimal: 16, pl.Categorical: 4, pl.Date: 4, pl.Boolean: 1}
_COPIES = {
    pl.String(): pl.col(pl.String) + "",
    pl.List(pl.String): pl.col(pl.List(pl.String)).list.eval(pl.element() + ""),
}

Window = Callable[[Read, Month], tuple[Month, Month]]
"""The first and last month that a read takes, for the month that is analysed."""


class _Spilled:
    """Rows at the end of a file, as compressed Arrow with codes in place of categories."""

    def __init__(self, rows: pl.DataFrame, file: IO[bytes]) -> None:
        # polars forgets what the codes stand for once no column has their type.
        self._empty = rows.clear()
        content = rows.with_columns(pl.col(pl.Categorical).to_physical()).write_ipc(None, compression="lz4")
        self._file, self._start, self._size = file, file.seek(0, os.SEEK_END), file.write(content.getbuffer())

    def __getitem__(self, columns: list[str]) -> pl.DataFrame:
        self._file.seek(self._start)
        codes = pl.read_ipc(self._file.read(self._size), columns=columns)[columns]
        coded = self._empty[columns].select(pl.col(pl.Categorical)).columns
        return codes.with_columns(pl.col(coded).cat.to(pl.Categorical))


@dataclass
class _Entry:
    """The months of one table, as all its `reads` with the same filter and coding take them."""

    reads: list[Read] = field(default_factory=list)
    needed_from: dict[tuple[str, str], Month] = field(default_factory=dict)
    """By step and input, the first month that it may still read."""
    months: dict[Month, pl.DataFrame | _Spilled] = field(default_factory=dict)

    @cached_property
    def union(self) -> Read:
        """One read with the columns of all."""
        table = self.reads[0].table
        wanted = {name for read in self.reads for name in read.columns or table.column_names}
        return replace(self.reads[0], columns=sorted({table.partition, *wanted}))

    @cached_property
    def row_bytes(self) -> int:
        columns = self.union.as_handed(self.union.table.empty()[self.union.columns])
        return sum(_WIDTHS.get(dtype.base_type(), 8) for dtype in columns.dtypes)


class MonthCache:
    """While it is in use, it must be told of every write to a table that it holds."""

    def __init__(self, store: Store, steps: Sequence[Step], window: Window, file: IO[bytes]) -> None:
        self._store, self._window, self._file, self._bytes = store, window, file, 0
        self._entries: dict[str, dict[tuple[str, bool], _Entry]] = defaultdict(lambda: defaultdict(_Entry))
        for step in steps:
            for name, read in step.reads.items():
                self._entry(read).reads.append(read)
                self._entry(read).needed_from[step.name, name] = EARLIEST

    def read(self, read: Read, month: Month) -> pl.DataFrame:
        entry, (first, last) = self._entry(read), self._window(read, month)
        months = [
            month for month in self._store.ledger.months("rows", read.table.name) if first <= month <= last
        ]
        self._fetch(entry, [month for month in months if month not in entry.months])
        columns = list(read.columns or read.table.column_names)
        parts = [entry.months[month][columns] for month in months if month in entry.months]
        rows = pl.concat(parts) if parts else read.as_handed(read.table.empty()[columns])
        missing = [month for month in months if month not in entry.months]
        return rows.vstack(self._store.read(read, missing)[columns]) if missing else rows

    def write(self, table: Table, month: Month, rows: pl.DataFrame) -> None:
        for entry in self._entries[table.name].values():
            self._drop(entry, month)
            if (read := entry.union).coded or self._has_room(entry, rows.height):
                wanted = rows.filter(pl.sql_expr(read.where)) if read.where else rows
                self._keep(entry, month, _with_own_text(read.as_handed(wanted[read.columns])))

    def release(self, step: Step, month: Month) -> None:
        """The step has read all that it will for `month`. Drops what no step needs for a later one."""
        for name, read in step.reads.items():
            entry = self._entry(read)
            entry.needed_from[step.name, name], _ = self._window(read, month + 1)
            first = min(entry.needed_from.values())
            for old in [held for held in entry.months if held < first]:
                self._drop(entry, old)

    def _entry(self, read: Read) -> _Entry:
        return self._entries[read.table.name][read.where, read.coded]

    def _has_room(self, entry: _Entry, rows: int) -> bool:
        return self._bytes + rows * entry.row_bytes <= MOST_BYTES

    def _fetch(self, entry: _Entry, months: list[Month]) -> None:
        if months and self._has_room(entry, self._store.count(entry.union.table, months)):
            rows = self._store.read(entry.union, months)
            parts = rows.partition_by(entry.union.table.partition, as_dict=True)
            for month in months:
                self._keep(entry, month, parts.get((month.first_day,), rows.clear()))
        elif entry.union.coded:
            for month in months:
                self._keep(entry, month, self._store.read(entry.union, [month]))

    def _keep(self, entry: _Entry, month: Month, rows: pl.DataFrame) -> None:
        size = rows.height * entry.row_bytes
        if entry.union.coded and (size > SPILLED_BYTES or not self._has_room(entry, rows.height)):
            entry.months[month] = _Spilled(rows, self._file)
        else:
            entry.months[month] = rows
            self._bytes += size

    def _drop(self, entry: _Entry, month: Month) -> None:
        if isinstance(rows := entry.months.pop(month, None), pl.DataFrame):
            self._bytes -= rows.height * entry.row_bytes


def _with_own_text(rows: pl.DataFrame) -> pl.DataFrame:
    """A step's text points into its inputs, which a few rows would otherwise keep alive for months."""
    copies = [copy for dtype, copy in _COPIES.items() if rows.height and dtype in rows.dtypes]
    return rows.with_columns(copies) if copies else rows


@contextmanager
def open_cache(store: Store, steps: Sequence[Step], window: Window) -> Iterator[MonthCache]:
    """Its file lies beside the database, since the system's folder for such files may be in memory."""
    with TemporaryFile(dir=store.file.parent) as file:
        yield MonthCache(store, steps, window, file)
