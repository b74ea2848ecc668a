"""The cookbook's answers, against the simulator's truth, the files, or SQL that shares no code with the steps."""

import polars as pl
import pytest
from spendtide.schemas.month import Month
from support.manual import ROOT, blocks
from support.projects import ingest, query, run
from support.shop import STATEMENT_HEADER, STATEMENTS, Shop

RECIPES = [text for _, _, text in blocks((ROOT / "docs" / "cookbook.md").read_text("utf-8"))]
RECIPES = [text for text in RECIPES if text.startswith(("SELECT", "WITH"))]
NOW = "(SELECT max(month) FROM core.coverage)"
IN_WINDOW = f"month > {NOW} - INTERVAL 12 MONTH"


@pytest.fixture
def sql(long_market):
    return lambda text: query(long_market.folder, text)


@pytest.fixture
def recipe(sql):
    def answer(table, word=""):
        [text] = [text for text in RECIPES if f"FROM {table}" in text and word in text]
        rows = sql(text)
        assert rows.height, "An empty answer proves nothing"
        return rows

    return answer


def test_there_is_a_test_below_for_each_recipe():
    assert len(RECIPES) == 14


def test_one_suppliers_months(recipe, sql):
    expected = sql("""
        SELECT name, month, sum(total) FROM core.orders JOIN core.suppliers USING (supplier_id)
        WHERE is_spend AND contains(lower(name), 'kontor') GROUP BY ALL ORDER BY ALL""")
    assert recipe("core.spend", "ILIKE").rows() == expected.rows()


def test_departments_against_last_year(recipe, sql, long_market):
    """The second source began last summer."""
    last = long_market.truth.last_month
    expected = sql(f"""
        SELECT name, sum(total) FILTER (year(order_date) = {last.year}),
            sum(total) FILTER (year(order_date) = {last.year} AND source = 'marketplace'),
            sum(total) FILTER (year(order_date) = {last.year - 1} AND month(order_date) <= {last.number})
        FROM core.orders JOIN core.companies USING (company_id) WHERE is_spend GROUP BY ALL ORDER BY ALL""")
    found = recipe("core.spend", "fiscal_year")
    assert found.rows() == expected.rows() and found["same_months_last_year"].sum() > 0


def test_a_last_year_that_starts_part_way_is_compared_in_its_whole_months(tmp_path):
    shop = Shop(tmp_path, STATEMENTS, "fiscal_year_start = 4")
    days = [f"{month}-{day:02}" for month in Month(2023, 6).through(Month(2024, 9)) for day in range(1, 29)]
    shop.drop("a.csv", STATEMENT_HEADER, *(f"{day},10,Acme" for day in days[14:]))
    ingest(tmp_path)
    [text] = [text for text in RECIPES if "fiscal_year" in text]
    assert [row[1:] for row in shop.rows(text)] == [(6 * 280, 3 * 280, 3 * 280)]


@pytest.mark.parametrize(("lacking", "year_to_date"), [("2024-04", 3100), ("2023-02", 4000)])
def test_a_month_that_one_source_lacks_makes_no_change_on_last_year(tmp_path, lacking, year_to_date):
    sources = {"cards": 10, "ledger": 90}
    shop = Shop(
        tmp_path, "".join(STATEMENTS.replace("cards", s).replace("inbox/", f"inbox/{s}") for s in sources)
    )
    for source, amount in sources.items():
        months = [
            m for m in Month(2023, 1).through(Month(2024, 4)) if (source, str(m)) != ("ledger", lacking)
        ]
        rows = (f"{month}-{day:02},{amount},Acme" for month in months for day in range(1, 29, 3))
        shop.drop(f"{source}.csv", STATEMENT_HEADER, *rows)
    ingest(tmp_path)
    [text] = [text for text in RECIPES if "fiscal_year" in text]
    assert [row[1:] for row in shop.rows(text)] == [(year_to_date, 3100, 3100)]


@pytest.mark.system
def test_a_quiet_month_is_held_against_last_years(tmp_path):
    shop = Shop(tmp_path, f'[sources.cards]\nquiet_months = ["2024-01"]\n{STATEMENTS}')
    months = [month for month in Month(2023, 1).through(Month(2024, 2)) if month != Month(2024, 1)]
    shop.drop(
        "a.csv", STATEMENT_HEADER, *(f"{m}-{day:02},10,Acme" for m in months for day in range(1, 29, 3))
    )
    run(tmp_path)
    [text] = [text for text in RECIPES if "fiscal_year" in text]
    assert [row[1:] for row in shop.rows(text)] == [(100, 100, 200)]


def test_a_parent_has_its_suppliers_spend_and_a_supplier_without_one_its_own(tmp_path):
    shop = Shop(tmp_path, STATEMENTS, 'aliases = "aliases.csv"')
    shop.write("aliases.csv", "name,group", "Acme,Big", "Bolt,Big")
    shop.deliver("a.csv", STATEMENT_HEADER, "2024-01-05,1,Acme", "2024-01-06,4,Bolt", "2024-01-07,2,Cog")
    [text] = [text for text in RECIPES if "supplier_group" in text]
    assert shop.rows(text) == [("Big", 2, 5), ("Cog", 1, 2)]


def test_findings_begin_with_the_most_money_that_is_likely_at_stake(recipe, sql):
    found = recipe("latest.findings")
    weightiest = f"SELECT arg_max(finding, at_stake * confidence) FROM results.findings WHERE month = {NOW}"
    assert found["rank"].to_list() == list(range(1, 21))
    assert found["finding"][0] == sql(weightiest).item()


def test_monthly_spend_is_what_was_simulated_less_matched_invoices(recipe, sql, long_market):
    matched = sql(
        "SELECT month, -1 AS orders, -total AS spend FROM core.orders WHERE matched_order_id NOTNULL"
    )
    simulated = long_market.truth.months.select(matched.columns)
    expected = pl.concat([simulated, matched], how="vertical_relaxed").group_by("month").sum().sort("month")
    assert recipe("meta.months").rows() == [(*row, "analysed") for row in expected.rows()]


def test_largest_suppliers(recipe, sql):
    expected = sql(f"""
        SELECT name, spend, spend / sum(spend) OVER () AS share,
            (sum(spend) OVER (ORDER BY spend DESC) - spend) / sum(spend) OVER () AS above,
            CASE WHEN above < 0.8 THEN 'A' WHEN above < 0.95 THEN 'B' ELSE 'C' END AS abc
        FROM (SELECT supplier_id, sum(total) AS spend FROM core.orders WHERE is_spend AND {IN_WINDOW} GROUP BY 1)
        JOIN core.suppliers USING (supplier_id) ORDER BY spend DESC LIMIT 20""")
    found = recipe("latest.supplier_abc")
    assert found.drop("share").rows() == expected.drop("share", "above").rows()
    assert found["share"].to_list() == pytest.approx(expected["share"].to_list(), abs=1e-6)


def test_companies_buy_their_orders_totals_and_at_least_each_exported_category(recipe, sql):
    found = recipe("results.spend_cube")
    spend = "JOIN core.companies USING (company_id) WHERE is_spend"
    totals = sql(f"SELECT name, sum(total) FROM core.orders {spend} GROUP BY ALL")
    assert dict(found.group_by("company").agg(pl.sum("spend")).rows()) == dict(totals.rows())
    cells = {(company, category): money for company, category, money in found.rows()}
    exported = sql(f"""
        SELECT name, category, sum(amount) FROM core.order_lines {spend} AND category <> 'unclassified'
        GROUP BY ALL""")
    assert exported.height and all(
        cells[name, category] >= money for name, category, money in exported.rows()
    )


def test_bypassed_purchases(recipe, sql):
    expected = sql(f"""
        WITH sold AS (FROM core.order_lines WHERE channel = 'marketplace' AND is_activity AND {IN_WINDOW}),
        bypassed AS (
            SELECT company_id, supplier_id, order_id, sum(amount) AS spend FROM core.order_lines l
            WHERE channel = 'outside' AND is_spend AND month = {NOW}
                AND company_id IN (SELECT company_id FROM sold)
                AND supplier_id NOT IN (
                    SELECT supplier_id FROM latest.supplier_status WHERE status IN ('lost', 'moved_off_marketplace'))
            GROUP BY ALL
            HAVING sum(amount) <= 2 * sum(amount) FILTER (EXISTS (
                FROM sold s WHERE s.supplier_id = l.supplier_id AND s.description = l.description)))
        SELECT c.name AS company, s.name, sum(spend) FROM bypassed
        JOIN core.companies c USING (company_id) JOIN core.suppliers s USING (supplier_id) GROUP BY ALL""")
    assert sorted(recipe("latest.off_marketplace").rows()) == sorted(expected.rows())


def test_savings_add_up_from_their_prices_and_count_the_suppliers_paid(recipe, sql):
    expected = sql(f"""
        SELECT company_name, category,
            (SELECT count(DISTINCT supplier_id) FROM features.lines l
             WHERE (l.company_id, l.category) = (i.company_id, i.category) AND {IN_WINDOW}),
            target_supplier_name, saving
        FROM (
            SELECT company_id, company_name, category, target_supplier_name,
                sum(quantity::DOUBLE * (price - benchmark_price)) AS saving
            FROM latest.consolidation_items WHERE price > benchmark_price GROUP BY ALL) i
        ORDER BY saving DESC""")
    found = recipe("latest.supplier_consolidation")
    assert found.drop("saving").rows() == expected.drop("saving").rows()
    assert list(map(float, found["saving"])) == pytest.approx(expected["saving"].to_list(), abs=0.01)


def test_a_supplier_that_has_been_silent_for_three_months_is_lost(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    steady = [f"2024-0{month}-{day:02},10,Acme" for month in range(1, 5) for day in range(1, 30)]
    shop.drop("a.csv", STATEMENT_HEADER, *steady, *(f"2024-01-0{day},25,Bolt" for day in (2, 3, 4)))
    run(tmp_path)
    [text] = [text for text in RECIPES if "FROM latest.supplier_status" in text]
    assert [row[:4] for row in shop.rows(text)] == [("Bolt", "lost", None, 75)]


def test_buyers_who_moved_were_in_the_other_segment_last_month(sql):
    """In any month, since so few buyers have no move in most."""
    changed = sql("""
        SELECT name, old.segment_id, new.segment_id
        FROM results.segment_members old JOIN results.segment_members new USING (entity, basis, entity_id)
        JOIN core.buyers ON buyer_id = entity_id
        WHERE entity = 'buyer' AND basis = 'monthly' AND old.segment_id <> new.segment_id
            AND old.month = new.month - INTERVAL 1 MONTH""")
    regrouped = sql("SELECT sum(regrouped) FROM results.segment_transitions WHERE entity = 'buyer'").item()
    [text] = [text for text in RECIPES if "FROM latest.segment_members" in text]
    every_month = (
        "(SELECT *, name entity_name FROM results.segment_members JOIN core.buyers ON buyer_id = entity_id)"
    )
    found = sql(text.replace("latest.segment_members", every_month))
    assert set(found.rows()) <= set(changed.rows()) and 0 < found.height == changed.height - regrouped


def test_buyers_are_shown_three_items_that_three_others_bought_and_they_did_not(recipe, sql):
    allowed = sql("""
        SELECT b.name, i.description FROM core.buyers b, core.items i JOIN (
            SELECT item_id, list(DISTINCT buyer_id) AS buyers FROM core.order_lines WHERE is_activity GROUP BY 1
        ) USING (item_id) WHERE len(buyers) >= 3 AND NOT list_contains(buyers, b.buyer_id)""")
    active = sql(f"""
        SELECT name FROM core.buyers WHERE buyer_id IN (
            SELECT buyer_id FROM core.orders WHERE is_activity AND {IN_WINDOW})""")
    found = recipe("latest.recommendations")
    assert set(found.select("buyer_name", "item_name").rows()) <= set(allowed.rows())
    expected = sorted((name, rank) for name in active["name"] for rank in (1, 2, 3))
    assert sorted(found.select("buyer_name", "rank").rows()) == expected


def test_every_row_of_every_file_but_its_header_was_loaded(recipe, long_market):
    lengths = {
        file.name: len(file.read_bytes().splitlines()) for file in (long_market.folder / "inbox").iterdir()
    }
    expected = [(name, rows, rows - 1, 0, 0, None) for name, rows in lengths.items()]
    assert sorted(recipe("meta.loads").rows()) == sorted(expected)


def test_without_an_approval_limit_the_notes_say_that_split_orders_are_unanswered(recipe):
    assert "approval_limit" in recipe("latest.notes").filter(topic="split orders")["note"].item()
