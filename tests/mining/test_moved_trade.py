"""The report and the findings agree on what has moved between sources."""

from contextlib import closing
from datetime import date

import polars as pl
import pytest
from spendtide.mining.analyses.development.comparisons import _moved_in_a_year, spend_changes
from spendtide.mining.analyses.development.step import development
from spendtide.mining.analyses.development.tables import MOVERS
from spendtide.mining.analyses.spend_figures.comparison import Comparison, offset_remark
from spendtide.mining.features.panels import panels
from spendtide.mining.features.trade import trade
from spendtide.schemas.month import Month
from spendtide.schemas.tables.columns import UNKNOWN
from spendtide.schemas.tables.core import COVERAGE
from spendtide.warehouse.database import connect
from support.market import core_tables, order
from support.steps import make_settings, run_steps

THEN, NOW = date(2023, 4, 1), date(2024, 4, 1)
OPEN = make_settings().sources["shop"]
CLOSED = {"cards": Month(2024, 3)}
_COLUMNS = ["month", "source", "company_id", "supplier_id", "spend"]


def ledger(before, after, supplier="Elm"):
    return [(THEN, "ledger", "North", supplier, before), (NOW, "ledger", "North", supplier, after)]


def cards(month, spend, company="North", supplier="Elm"):
    return [(month, "cards", company, supplier, spend)]


# The rows, whether cards cover last year's month, their last month, and the report's change, base and overall change.
CASES = {
    "began": (ledger(500, 100) + cards(NOW, 300), False, {}, (-100, 500, -100)),
    "closed": (ledger(100, 500) + cards(THEN, 300), True, CLOSED, (100, 400, 100)),
    "late": (ledger(200, 400) + cards(THEN, 900) + cards(NOW, 300), True, {}, (200, 200, 200)),
    "not delivered": (ledger(200, 400) + cards(THEN, 900), True, {}, (200, 200, 200)),
    "new company": (ledger(500, 200) + cards(NOW, 500, "West"), False, {}, (-300, 500, 200)),
    "new supplier": (ledger(500, 200) + cards(NOW, 500, supplier="Fir"), False, {}, (-300, 500, 200)),
    "no name": (ledger(500, 200, UNKNOWN) + cards(NOW, 300, supplier=UNKNOWN), False, {}, (-300, 500, 0)),
    "more than the fall": (ledger(500, 200) + cards(NOW, 500), False, {}, (0, 500, 200)),
    "beside growth": (ledger(200, 300) + cards(NOW, 500), False, {}, (100, 200, 600)),
    "another's fall": (
        ledger(500, 400) + ledger(500, 100, "Oak") + cards(NOW, 500), False, {}, (-400, 1000, 0)
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def connection():
    with closing(connect()) as connection:
        connection.execute(f"""
            CREATE SCHEMA core; CREATE SCHEMA meta; CREATE MACRO this_month() AS DATE '{NOW}';
            CREATE SCHEMA features; CREATE TABLE features.source_months (month DATE, source TEXT, gap TEXT);
            CREATE TABLE meta.checks (month DATE, source TEXT, check_name TEXT, value DOUBLE)""")
        yield connection


@pytest.mark.parametrize(("rows", "covered_then", "own", "expected"), CASES.values(), ids=CASES)
def test_a_move_needs_one_pair_and_a_source_that_began_or_closed(
    connection, rows, covered_then, own, expected
):
    pairs = pl.DataFrame(rows, _COLUMNS, orient="row")
    covered = [(THEN, "ledger"), (NOW, "ledger"), (THEN if covered_then else NOW, "cards")]
    coverage = pl.DataFrame(covered, _COLUMNS[:2], orient="row").with_columns(channel=pl.lit("outside"))
    connection.register("given", pairs)
    connection.register("given_coverage", coverage)
    connection.execute("CREATE OR REPLACE TABLE core.coverage AS FROM given_coverage")
    total = connection.sql(Comparison(own, 1, 12, "given").total).pl().row(0, named=True)
    assert (total["change"], total["before"], total["overall"]) == expected
    assert bool(offset_remark(total, "")) == (expected[0] <= 0 and expected[2] >= 0)
    moved = _moved_in_a_year(pairs, coverage, own, ["ledger"], Month.of(NOW), 1).collect()
    assert moved.filter(entity="company")["moved"].sum() == total["moved"]


def test_a_mover_stands_beside_a_late_export_and_a_new_company():
    days = [f"2024-0{month}-01" for month in (3, 4)]
    totals = {"Late": (200, 400), "Shared": (500, 200), "Moved": (500, 200)}
    orders = [
        *(
            order(day, total, name)
            for name, own in totals.items()
            for day, total in zip(days, own, strict=True)
        ),
        order(days[0], 900, "Late", source="invoices"),
        order(days[1], 300, "Shared", "West", source="new market"),
        order(days[1], 300, "Moved", source="new market"),
    ]
    tables, months = core_tables(orders)
    tables[COVERAGE] = tables[COVERAGE].remove(source="invoices", month=NOW)
    settings = make_settings(sources={"market": OPEN, "invoices": OPEN})
    movers = run_steps([trade, panels, development], tables, months, settings)[MOVERS]
    assert movers.filter(entity="supplier").select("entity_id", "change").rows() == [
        ("Shared", -300),
        ("Late", 200),
    ]


def test_of_a_sources_settings_only_its_last_month_makes_the_changes_stale():
    def chosen(**edit):
        settings = make_settings(sources={"shop": OPEN.model_copy(update=edit)})
        return [step.chosen_settings(settings) for step in (development, spend_changes)]

    assert chosen() == chosen(day_first=True) != chosen(last_month=Month(2024, 3))
