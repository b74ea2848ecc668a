"""Each example, against its publisher's totals."""

import shutil
from decimal import Decimal

import pytest
from support.projects import assert_spend_ties, example_project, ingest, query, run, tables, unload

pytestmark = pytest.mark.reference

# Orders, lines, the sum of totals, the sum of lines, the last complete month, the levels with rules.
EXPECTED = {
    "birmingham": (132_465, 132_465, "22945241.99", "22945241.99", "2017-11", {"category", "supplier"}),
    "online-retail": (25_900, 541_909, "9747747.934", "9747747.934", "2011-11", {"item"}),
    "adventureworks": (4_012, 8_845, "63792002.21", "63792005.94", "2014-07", {"item"}),
    "usaid": (7_030, 10_324, "1627584457.29", "1627584457.29", "2015-08", set()),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_counts_and_totals(example, name):
    orders, lines, total, amount, *_ = EXPECTED[name]
    assert query(example(name), "SELECT count(*), sum(total) FROM core.orders").row(0) == (
        orders,
        Decimal(total),
    )
    line_totals = query(example(name), "SELECT count(*), sum(amount) FROM core.order_lines").row(0)
    assert line_totals == (lines, Decimal(amount))


@pytest.mark.parametrize("name", EXPECTED)
def test_the_spend_view_ties_to_the_orders(example, name):
    assert_spend_ties(example(name))


@pytest.mark.parametrize("name", EXPECTED)
def test_results_reach_the_last_complete_month_and_none_after(example, name):
    *_, last, levels = EXPECTED[name]
    results = tables(example(name), ("features", "results"))
    newest = {table: str(rows["month"].max())[:7] for table, rows in results.items() if rows.height}
    assert max(newest.values()) == last
    assert newest["features.buyer_monthly"] == newest["results.segments"] == last
    assert set(query(example(name), "SELECT level FROM latest.association_rules")["level"]) >= levels


def test_stray_statement_rows_are_loaded_but_not_analysed(example):
    strays = "core.orders JOIN meta.months USING (month) WHERE state = 'incomplete'"
    assert query(example("birmingham"), f"SELECT count(*) FROM {strays}").item() == 26


def test_master_rows_with_an_extra_field_are_rejected_and_their_ids_serve_as_names(example):
    folder = example("adventureworks")
    rejected = query(folder, "SELECT file, count(*) FROM meta.rejected_rows GROUP BY 1 ORDER BY 1").rows()
    assert rejected == [("Product.csv", 214), ("Vendor.csv", 10)]
    assert query(folder, "FROM core.suppliers WHERE supplier_id = 'purchasing:' || name").height > 0


def test_paying_off_the_card_is_not_negative_spend(example):
    repayments = "SELECT count(*), sum(total) FROM core.orders WHERE not_spend_reason = 'card repayment'"
    assert query(example("birmingham"), repayments).row(0) == (49, Decimal("-867958.44"))
    may = query(example("birmingham"), "SELECT spend FROM meta.months WHERE month = '2017-05-01'").item()
    assert round(may) == 961_952


def test_every_birmingham_month_passes_the_gate(example):
    assert query(example("birmingham"), "FROM meta.months WHERE state = 'analysed'").height == 31


def test_statements_that_overlap_a_little_are_kept_and_flagged(example):
    assert 30 <= query(example("birmingham"), "FROM core.orders WHERE is_overlap").height <= 40


def test_a_statement_missing_from_the_middle_blocks_its_month(example, tmp_path):
    folder = shutil.copytree(example("birmingham"), tmp_path / "birmingham")
    unload(folder, "2016-06.xls")
    summary = run(folder)
    assert summary.problem.startswith("2016-06 is blocked") and str(summary.newest) == "2016-05"
    assert str(query(folder, "SELECT max(month) FROM results.segments").item()) == "2016-05-01"


@pytest.mark.parametrize("name", EXPECTED)
def test_the_spend_cube_ties_to_the_orders_to_the_penny(example, name):
    cube = "SELECT month, sum(spend) FROM results.spend_cube"
    orders = """
        SELECT month, sum(total) FROM core.orders JOIN meta.months USING (month)
        WHERE state = 'analysed' AND not_spend_reason IS NULL"""
    cube, orders = (query(example(name), f"{sql} GROUP BY ALL ORDER BY ALL").rows() for sql in (cube, orders))
    assert cube == orders != []


def test_the_hospital_ties_to_its_total_and_its_spend_off_contract(reference_data, tmp_path):
    folder = example_project("hospital", reference_data, tmp_path)
    assert ingest(folder).problem is None
    lines = "SELECT count(*), round(sum(amount), 2) FROM core.order_lines"
    assert query(folder, lines).row(0) == (15_698, Decimal("8939587.30"))
    in_2022 = """
        SELECT round(sum(amount) FILTER (is_off_contract)), round(sum(amount))
        FROM core.order_lines l JOIN core.orders o USING (source, order_id) WHERE year(o.order_date) = 2022"""
    assert query(folder, in_2022).row(0) == (629_209, 1_821_116)
