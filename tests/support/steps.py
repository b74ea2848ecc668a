"""Running steps over frames in memory, without a warehouse."""

import polars as pl
from spendtide.mining.analyses.categories.step import category_examples, learned_categories
from spendtide.mining.features.descriptions import descriptions
from spendtide.mining.features.lines import lines
from spendtide.mining.features.source_months import source_months
from spendtide.schemas.settings.project import Settings
from spendtide.schemas.tables.core import COVERAGE, ORDER_LINES, ORDERS
from spendtide.schemas.tables.features import SOURCE_MONTHS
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
        rows = rows.filter(pl.sql_expr(read.where)) if read.where else rows
        inputs[name] = read.as_handed(rows.select(read.columns or pl.all()))
    return inputs


def _completed(tables):
    """Orders and lines with a plain value in each column that enriching them needs and the test leaves out."""

    def filled(rows, table, **defaults):
        blanks = {c.name: pl.lit(None, c.type.polars) for c in table.columns}
        return rows.with_columns(
            **{name: value for name, value in (blanks | defaults).items() if name not in rows}
        )

    who = {name: pl.lit("x") for name in ("source", "buyer_id", "company_id", "supplier_id")}
    flags = {"is_spend": True, "is_activity": True, "is_allocated": False}
    numbers = {"order_id": pl.int_range(pl.len()).cast(pl.String), "line_number": pl.int_range(pl.len())}
    plain = {
        "channel": pl.lit("marketplace"),
        "category": pl.lit("unclassified"),
        "amount": 1,
        "order_date": "month",
    }
    own = filled(tables[ORDER_LINES], ORDER_LINES, **who, **flags, **numbers, **plain)
    given = pl.when(pl.col("category") != "unclassified").then(pl.col("category_basis").fill_null("given"))
    own = own.with_columns(category_basis=given)
    orders = tables.get(ORDERS, own.unique(["source", "order_id"]))
    money = {
        "total": 1,
        "original_total": "total" if "total" in orders else 1,
        "original_currency": pl.lit("DKK"),
    }
    return {ORDER_LINES: own, ORDERS: filled(orders, ORDERS, is_spend=True, is_overlap=False, **money)}


def without_any_gap(coverage):
    rows = coverage.select("^(month|source|channel)$")
    return rows.with_columns(orders=0, spend=0, matched=0, present=1.0, gap=pl.lit(None, pl.String))


@pl.Config(engine_affinity="in-memory", apply_on_context_enter=True)  # As in a run.
def run_steps(steps, tables, months, settings=None, is_wanted=lambda step, month: True):
    """`tables` maps Table to frame, and a frame needs only the columns read. Returns it with the outputs."""
    tables, settings = {NOTES: NOTES.empty()} | tables, settings or make_settings()
    if ORDER_LINES in tables:
        first = [descriptions, category_examples, learned_categories, lines]
        steps = [*first, *(step for step in steps if step not in first)]
        tables |= _completed(tables)
    if COVERAGE in tables and SOURCE_MONTHS not in tables and source_months not in steps:
        tables[SOURCE_MONTHS] = without_any_gap(tables[COVERAGE])
    for month in months:
        for step in (step for step in steps if is_wanted(step, month)):
            inputs = inputs_of(step, tables, month, months[0], settings)
            for table, rows in step.compute(month, settings, inputs).items():
                tables[table] = pl.concat([tables.get(table, table.empty()), rows])
    return tables
