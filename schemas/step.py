"""A step: a pure function from a month's frames and settings to frames."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NewType

import polars as pl

from .month import EARLIEST, Month
from .settings.project import Settings
from .source_code import code_hash
from .table import Table
from .tables.shared import COULD_NOT_LOOK, LIMITED, NOTES
from .validation import validated

Inputs = Mapping[str, pl.DataFrame]
Outputs = dict[Table, pl.DataFrame]
Topic = NewType("Topic", str)
"""An answer that a step may have a note on. The step and its views share the constant."""


@dataclass(frozen=True)
class Read:
    """The part of a table that a step is handed. It never reaches past the step's month."""

    table: Table
    columns: Sequence[str] = ()
    """All of them, if empty."""
    months: int | Callable[[Settings], int] | None = 1
    """How many months, counting the last; None is all that are analysed."""
    before: bool = False
    """End with the month before, which is how a step reads its own earlier output."""
    where: str = ""
    """A boolean column that rows must have true, or a condition in the SQL that DuckDB and polars share."""
    coded: bool = False
    """Hand text over as Categorical, which takes a fraction of the memory and is quicker to group and join."""

    def as_handed(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.cast({pl.String: pl.Categorical}) if self.coded else rows

    def window(self, month: Month, first: Month, settings: Settings) -> tuple[Month, Month]:
        """The first and last month read for `month`, given the `first` one that is analysed."""
        last = month - 1 if self.before else month
        length = self.months(settings) if callable(self.months) else self.months
        # An entity first seen on a stray early order still needs its name.
        floor = first if self.table.partition == "month" else EARLIEST
        return (floor if length is None else max(floor, last - (length - 1))), last


@dataclass(frozen=True)
class Step:
    """`function` is called with `month`, each of `reads` and each of `settings`, all by name.

    It gets rows in no particular order. It may leave out the `month` column and any table that would be
    empty. A change to its code makes it stale; raise `version` if something that the code uses has changed.
    """

    name: str
    function: Callable[..., Outputs]
    version: int | str
    reads: Mapping[str, Read]
    writes: Sequence[Table]
    settings: Sequence[str] = ()
    calls: Sequence[Callable[..., Any]] = ()
    """Functions that it is handed, and so does not import."""

    @property
    def code(self) -> list[str]:
        return [code_hash(function) for function in (self.function, *self.calls)]

    @cached_property
    def definition(self) -> str:
        """All that its results depend on, but for its settings and the rows that it reads."""
        columns = [read.columns for read in self.reads.values()]
        return repr((self.version, self.code, columns, [(table.name, table.schema) for table in self.writes]))

    def chosen_settings(self, settings: Settings) -> dict[str, Any]:
        return {name: getattr(settings, name) for name in self.settings}

    def compute(self, month: Month, settings: Settings, inputs: Inputs) -> Outputs:
        """Every table that the step writes, and its notes, validated and in key order."""
        returned = self.function(month=month, **self.chosen_settings(settings), **inputs)
        outputs: Outputs = {}
        for table in (*self.writes, NOTES):
            frame = returned.get(table, table.empty())
            if not frame.is_empty():
                frame = frame.with_columns(month=pl.lit(month.first_day), step=pl.lit(self.name))
            rows = validated(table, frame)
            # As one struct, several columns sort twice as fast.
            outputs[table] = rows.sort(pl.struct(table.key)) if table.key and rows.height > 1 else rows
        return outputs


def step(
    *, reads: Mapping[str, Read], writes: Sequence[Table], settings: Sequence[str] = (), version: int = 0
) -> Callable[[Callable[..., Outputs]], Step]:
    """Declares the decorated function as a step of the same name."""
    return lambda function: Step(function.__name__, function, version, reads, writes, settings)


def notes(unanswered: Mapping[Topic, str], limited: Mapping[Topic, str] | None = None) -> Outputs:
    """The output that says, topic by topic, why the step could not look, or how far its answer is limited."""
    states = ((COULD_NOT_LOOK, unanswered), (LIMITED, limited or {}))
    rows = [(topic, state, note) for state, reasons in states for topic, note in reasons.items()]
    return {NOTES: pl.DataFrame(rows, schema=["topic", "state", "note"], orient="row")}
