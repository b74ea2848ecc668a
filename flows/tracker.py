"""How a run is watched, and what it reports."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import polars as pl

from ..schemas.month import Month
from ..schemas.tables.columns import ALL_SOURCES
from ..schemas.tables.meta import CHECKS
from ..schemas.wording import counted, listed
from ..warehouse.loading.ingest import Ingested

_WARNINGS_TOLD = 3

Result = TypeVar("Result")


@dataclass
class Summary:
    ingested: Ingested = field(default_factory=Ingested)
    currency: str = ""
    computed: dict[Month, list[str]] = field(default_factory=dict)
    """The steps that ran, in each month that had any."""
    newest: Month | None = None
    """The newest analysed month."""
    checks: pl.DataFrame = field(default_factory=CHECKS.empty)
    """The rows of meta.checks that did not pass."""
    earlier_checks: pl.DataFrame = field(default_factory=CHECKS.empty)
    """The same before the run."""
    notices: list[str] = field(default_factory=list)
    """What the user should know, though it stops nothing."""
    report: Path | None = None
    """The last report written."""
    problem: str | None = None
    """Why new files were held back, or the month asked for was not reached. The rest is published."""

    @property
    def loads(self) -> pl.DataFrame:
        """The rows of meta.loads for files that were new."""
        return self.ingested.loads

    def sentences(self) -> list[str]:
        report = [f"The report is {self.report}"] if self.report else []
        loading = [
            *self._loading(),
            *self._rejections(),
            *self._left_out(),
            *self._changes(),
            *self._open_matters(),
        ]
        return [*loading, *self.notices, *self._warnings(), *self._analysis(), *report]

    def _loading(self) -> list[str]:
        if self.loads.is_empty():
            return [
                "New files wait for a review."
                if self.ingested.reviews["is_blocking"].any()
                else "No new files."
            ]
        rows = self.loads.select(pl.col("^rows_.*$").sum()).row(0, named=True)
        overlap = (
            f"{counted(rows['rows_overlapping'], 'row')} without an id also stood in an earlier file. "
            "They are kept, and marked is_overlap in core.orders."
        )
        return [
            f"Read {counted(rows['rows_read'], 'row')} from {counted(self.loads.height, 'new file')}: "
            f"{rows['rows_loaded']:,} loaded, {rows['rows_known']:,} already known, "
            f"{rows['rows_rejected']:,} rejected, {rows['rows_skipped']:,} not data.",
            *[overlap] * (rows["rows_overlapping"] > 0),
        ]

    def _rejections(self) -> list[str]:
        rejecting = pl.concat([self.ingested.reread, self.loads]).filter(pl.col("rows_rejected") > 0)
        return [
            f"{file}: {counted(rows, 'row')} rejected{'' if amount is None else f', worth {amount:,.2f}'}; "
            "see meta.rejected_rows."
            for file, rows, amount in rejecting.select("file", "rows_rejected", "amount_rejected").iter_rows()
        ]

    def _left_out(self) -> Iterator[str]:
        if (skipping := self.loads.drop_nulls("amount_skipped")).height:
            yield (
                f"Rows worth {skipping['amount_skipped'].sum():,.2f} in {listed(skipping['file'].to_list(), most=3)} "
                "are totals or notes, and are left out; see meta.skipped_rows."
            )
        for reason, orders, total in self.ingested.not_spend:
            yield f"Not spend ({reason}): {counted(orders, 'order')}, worth {self.currency} {total:,.2f}."

    def _changes(self) -> list[str]:
        sentences = []
        for change in self.ingested.changes:
            before, after = change.spend_before, change.spend_after
            outcome = "is divided differently" if after == before else f"is now {after:,.2f}"
            sentences.append(
                f"{Month.of(change.month)} changed: spend of {self.currency} {before:,.2f} {outcome}, "
                f"in {counted(change.orders_after, 'order')} ({change.cause})."
            )
        return sentences

    def _open_matters(self) -> Iterator[str]:
        if unmatched := self.ingested.unmatched:
            yield f"Not loaded, since no source's `files` matches: {listed(unmatched, most=20)}."
        if unused := self.ingested.unused_aliases:
            yield f"These aliases take no name or id in the orders: {listed(unused, most=10)}."
        if unknown := self.ingested.unknown_rule_suppliers:
            yield f"These suppliers in the categories file match none in the orders: {listed(unknown, most=10)}."
        if unknown := self.ingested.unknown_in_contracts:
            yield f"No order has these, so their rows in the contracts file cover nothing: {listed(unknown, most=10)}."
        if (small := self.ingested.reviews.filter(~pl.col("is_blocking"))).height:
            yield (
                f"{counted(small.height, 'open review')}, about {self.currency} {small['amount'].sum():,.2f} in all, "
                f"{'hold' if small.height > 1 else 'holds'} nothing back; `spendtide review` has the details."
            )

    def _warnings(self) -> list[str]:
        """New warnings, and those of the months just computed; earlier runs reported the others."""
        known = self.earlier_checks.filter(
            ~pl.col("month").is_in([month.first_day for month in self.computed])
        )
        new = self.checks.join(known, on=CHECKS.key, how="anti", maintain_order="left")
        warned = new.filter(outcome="warned").select("month", "source", "detail").rows()
        told = [
            f"Warning for {day:%Y-%m}{'' if source == ALL_SOURCES else f' in {source}'}: {detail}."
            for day, source, detail in warned
        ]
        earlier = len(told) - _WARNINGS_TOLD
        return [f"{counted(earlier, 'earlier warning')} in meta.checks."] * (earlier > 0) + told[
            -_WARNINGS_TOLD:
        ]

    def _analysis(self) -> list[str]:
        if not self.computed:
            return [f"Nothing was computed. Results run through {self.newest}."] if self.newest else []
        steps = counted(sum(map(len, self.computed.values())), "step")
        months = counted(len(self.computed), "month")
        return [
            f"Computed {steps} in {months}, from {min(self.computed)}. Results run through {self.newest}."
        ]


class Tracker:
    """Receives a run's progress and ignores it. The terminal's and Prefect's trackers override what they need."""

    def task(self, name: str, work: Callable[[], Result]) -> Result:
        """Does one unit of work, such as `ingest` or `analyse 2024-03`."""
        return work()

    def step(self, name: str, work: Callable[[], None]) -> None:
        """Does a part of one, such as `segments 2024-03`. A Prefect task would cost more than most steps do."""
        try:
            work()
        except Exception as error:
            error.add_note(f"In the step {name}.")
            raise

    def progress(self, activity: str, done: int, total: int) -> None:
        """Called as a long activity advances."""

    def finished(self, summary: Summary) -> None:
        """Called once the warehouse is published."""
