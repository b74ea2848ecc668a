"""Running steps over frames in memory, without a warehouse."""

import polars as pl
from spendtide.schemas.settings.project import Settings
from spendtide.schemas.tables.shared import NOTES

_SOURCE = {"orders": {"files": "*", "columns": {"order_date": "date", "total": "total"}}}


def make_settings(**given):
    return Settings.model_validate({"currency": "DKK", "sources": {"shop": _SOURCE}} | given)


def inputs_of(step, tables, month, first, settings):
    inputs = {}
    for name, read in step.reads.items():
        low, high = read.window(month, first, settings)
        rows = tables.get(read.table, read.table.empty())
        rows = rows.filter(pl.col(read.table.partition).is_between(low.first_day, high.first_day))
        rows = rows.filter(read.where) if read.where else rows
        inputs[name] = read.as_handed(rows.select(read.columns or pl.all()))
    return inputs


def run_steps(steps, tables, months, settings=None):
    """`tables` maps Table to frame, and a frame needs only the columns read. Returns it with the outputs."""
    tables, settings = {NOTES: NOTES.empty()} | tables, settings or make_settings()
    for month in months:
        for step in steps:
            inputs = inputs_of(step, tables, month, months[0], settings)
            for table, rows in step.compute(month, settings, inputs).items():
                tables[table] = pl.concat([tables.get(table, table.empty()), rows])
    return tables
