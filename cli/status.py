"""Where a project stands, and what its next run would do."""

from pathlib import Path

import polars as pl

from ..flows.pending import dry_run_copy, pending_work
from ..flows.request import Request
from ..flows.runner import run
from ..flows.tracker import Tracker
from ..schemas.month import Month
from ..schemas.project import Project
from ..schemas.wording import counted, listed
from ..warehouse.published import open_published
from .terminal import say, show

_SOURCES = """
    SELECT source, complete, files, orders, spend::BIGINT AS spend, rejected, waiting
    FROM (SELECT source, count(*) files, sum(rows_rejected)::BIGINT rejected FROM meta.loads GROUP BY 1)
    LEFT JOIN (
        SELECT source, count(*) orders, sum(total) FILTER (is_spend) spend FROM core.orders GROUP BY 1
    ) USING (source)
    LEFT JOIN (SELECT source, count(*) waiting FROM meta.waiting_orders GROUP BY 1) USING (source)
    LEFT JOIN (
        SELECT source, strftime(min(month), '%Y-%m to ') || strftime(max(month), '%Y-%m') complete
        FROM core.coverage GROUP BY 1
    ) USING (source)
    ORDER BY source
"""
_FILES_LISTED = 10


def show_status(folder: Path) -> None:
    project = Project.open(folder)
    ahead = pending_work(project)
    if project.warehouse.exists():
        with open_published(project) as warehouse:
            show(f"Sources, in {project.settings.currency}", warehouse.sql(_SOURCES))
        show("Months", _spans(ahead.months))
    else:
        say("Nothing is loaded yet.")
    if ahead.new_files:
        say(f"\n{counted(len(ahead.new_files), 'new file')}: {listed(ahead.new_files, _FILES_LISTED)}")
    if ahead.unmatched:
        say(f"\nNot loaded, since no source's `files` matches: {listed(ahead.unmatched, _FILES_LISTED)}")
    if ahead.reviews.height:
        blocking = ahead.reviews.filter("is_blocking").height
        say(
            f"\n{counted(ahead.reviews.height, 'open review')}, {blocking} holding files back: `spendtide review`"
        )
    if ahead.rederives and not ahead.reviews["is_blocking"].any():
        say(
            "\nSources, matching, aliases, rates, categories or contracts have changed, so the next run derives the "
            "orders again."
        )
    if ahead.rejudges:
        say("\nThe settings for months or the gate have changed, so the next run judges the months again.")
    for fault in ahead.faults:
        say(f"\nThe next run would stop: {fault}", style="yellow")


def show_dry_run(folder: Path, through: Month | None, *, admit: bool) -> None:
    with dry_run_copy(Project.open(folder)) as copy:
        summary = run(copy, Request(through, admit=admit, analyse=False, judge=True), Tracker())
        months = pending_work(copy).months
    say("A dry run: nothing is changed.", style="bold")
    for sentence in summary.sentences():
        say(sentence)
    if summary.problem:
        say(summary.problem)
    if through:
        months = months.filter(pl.col("month") <= max(through, summary.newest or through).first_day)
    show("Months; a run would compute the stale ones", _spans(months))


def _spans(months: pl.DataFrame) -> pl.DataFrame:
    """One row for each stretch of months in the same state."""
    first, last = (edge.dt.strftime("%Y-%m") for edge in (pl.col("month").min(), pl.col("month").max()))
    return (
        months.group_by(stretch=pl.struct("state", "reason").rle_id(), maintain_order=True)
        .agg(
            pl.when(pl.len() == 1).then(first).otherwise(first + " to " + last).alias("months"),
            pl.col("state").first(),
            pl.col("orders", "spend").sum(),
            pl.col("reason").first(),
        )
        .drop("stretch")
    )
