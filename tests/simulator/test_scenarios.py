"""The planted answers, worked out again from the exported files alone."""

from datetime import date, timedelta

import duckdb
import polars as pl
import pytest
from spendtide.simulator import simulate
from spendtide.simulator.scenarios.stage import cases
from spendtide.simulator.scenarios.suppliers import with_chance_cases

END = date(2026, 3, 31)
VIEWS = """
    CREATE MACRO plain(name) AS regexp_replace(lower(name), ' (a/s|aps)$', '');
    CREATE TABLE orders AS
    SELECT ORDER_NUMBER AS id, PURCHASE_RATE_DATE AS day, ORDER_TOTAL::DECIMAL(18, 2) AS total, BUYER_ID,
        BUYING_ORG_ID AS company_id, SUPPLIER_ID, SUPPLIER_NAME, plain(BUYING_ORG_NAME) AS company,
        plain(arg_max(SUPPLIER_NAME, day) OVER (PARTITION BY SUPPLIER_ID)) AS supplier
    FROM '{inbox}/POM_ORDER_HEADERS_*.csv';
    CREATE TABLE lines AS
    SELECT orders.*, SUPPLIER_ITEM_DESC AS item, QUANTITY, UNIT_PRICE::DECIMAL(18, 2) AS price
    FROM '{inbox}/POM_ORDER_LINES_*.csv' JOIN orders ON id = ORDER_NUMBER;
    CREATE TABLE invoices AS
    SELECT i.pkid AS id, created_time::DATE AS day, invoice_total::DECIMAL(18, 2) AS total,
        plain(c.name) AS company, plain(s.name) AS supplier, u.firstname = 'Bookkeeper' AS is_mirror
    FROM '{inbox}/eProc_INVOICE_*.csv' i
    JOIN '{inbox}/eProc_COMPANY.csv' c ON c.pkid = i.company
    JOIN '{inbox}/eProc_SUPPLIERS.csv' s ON dunsnr = sender_cvr_number
    JOIN '{inbox}/eProc_USER.csv' u ON u.pkid = updated_user_id;
    CREATE TABLE pairs AS
    SELECT i.id AS invoice, o.id, i.total <> o.total AS has_vat, month(i.day) <> month(o.day) AS is_late
    FROM invoices i JOIN orders o USING (company, supplier)
    WHERE is_mirror AND i.day - o.day BETWEEN 0 AND 30 AND i.total IN (o.total, round(o.total * 1.25, 2));
"""


@pytest.fixture(scope="module")
def sql(folder, truth):
    with duckdb.connect() as connection:
        connection.execute(VIEWS.format(inbox=folder / "inbox"))
        yield lambda text, *params: connection.execute(text, params).fetchall()


def test_off_marketplace_spend_is_the_invoices_that_no_bookkeeper_entered(truth, sql):
    found = sql("SELECT date_trunc('month', day)::DATE, NOT is_mirror, sum(total) FROM invoices GROUP BY ALL")
    assert sorted(found) == sorted(truth.off_marketplace["month", "is_case", "spend"].rows())


def test_every_other_invoice_repeats_an_order_often_late_or_with_vat(sql):
    assert sql("FROM invoices WHERE is_mirror AND id NOT IN (SELECT invoice FROM pairs)") == []
    [(late, with_vat)] = sql("SELECT avg(is_late::INT), avg(has_vat::INT) FROM pairs")
    assert late > 0.3
    assert 0.1 < with_vat < 0.3


def test_some_equal_orders_share_one_invoice(sql):
    twins = "SELECT min(id) AS id FROM orders GROUP BY day, BUYER_ID, supplier, total HAVING count(*) = 2"
    assert len(sql(f"SELECT id FROM ({twins}) JOIN pairs USING (id) GROUP BY id HAVING count(*) = 1")) >= 7


def test_the_saving_is_what_was_paid_above_the_price_usual_at_the_cheapest_supplier(truth, sql):
    saving = """
        WITH bought AS (FROM lines WHERE company_id = ? AND day >= '2025-04-01' AND item <> 'Freight'),
        usual AS (SELECT item, supplier, median(price) AS price FROM bought GROUP BY ALL),
        best AS (SELECT item, min(price) AS lowest FROM usual GROUP BY ALL)
        SELECT sum(quantity * greatest(price - lowest, 0)) FROM bought JOIN best USING (item)"""
    assert truth.savings.filter("is_case")["saving"].item() > 100_000
    for company, planted in truth.savings["company_id", "saving"].rows():
        assert sql(saving, company) == [(planted,)]


def test_the_planted_movers_are_the_suppliers_that_move_most(truth, sql):
    change = "sum(total * CASE month(day) WHEN 3 THEN 1 ELSE -1 END) AS change"
    found = sql(f"SELECT SUPPLIER_ID, {change} FROM orders WHERE day >= '2026-02-01' GROUP BY 1")
    planted = truth.movers.filter("is_case")["supplier_id", "change"].rows()
    assert set(sorted(found, key=lambda row: -abs(row[1]))[:3]) == set(planted)


def test_lost_and_moved_suppliers_fall_silent_and_only_the_moved_still_invoice(truth, sql):
    planted = truth.supplier_fates.filter("is_case", by_chance=False)
    assert sorted(planted["kind"]) == ["lost"] * 3 + ["moved_off_marketplace"] * 3
    for fate in planted.iter_rows(named=True):
        span = "SELECT min(day), max(day), count(DISTINCT day) FROM orders WHERE SUPPLIER_ID = ?"
        [(_, last, days)] = sql(span, fate["supplier_id"])
        assert days >= 20
        assert last < fate["since"]
        assert (END - last).days > 90
        invoices = sql("FROM invoices WHERE supplier = plain(?) AND year(day) = 2026", fate["supplier"])
        if fate["kind"] == "lost":
            assert not invoices
            taken = "SELECT count(*) FROM orders WHERE SUPPLIER_ID = ? GROUP BY day >= ? ORDER BY min(day)"
            [(before,), (after,)] = sql(taken, fate["successor_id"], fate["since"])
            assert after > 2 * before
        else:
            assert len(invoices) >= 12


def test_a_supplier_that_meets_a_definition_by_chance_joins_the_truth():
    days_ago = {  # On the marketplace, and outside it.
        "lost": ([91, 101, 111], []),
        "moved": ([91, 101, 111], [5]),
        "silent for just 90 days": ([90, 100, 110], []),
        "within three gaps": ([120, 160, 200], []),
        "only two days": ([200, 210], []),
        "lost, and never on the marketplace": ([], [100, 110, 120]),
    }
    rows = [
        (supplier, END - timedelta(ago), on_marketplace)
        for supplier, histories in enumerate(days_ago.values())
        for on_marketplace, history in zip((True, False), histories, strict=True)
        for ago in history
    ]
    days = pl.DataFrame(rows, schema=["supplier", "day", "on_marketplace"], orient="row")
    found = with_chance_cases(cases([], supplier=int, successor=int, since=date), days, END)
    expected = [(0, "lost", True), (1, "moved_off_marketplace", True), (5, "lost", True)]
    assert found["supplier", "kind", "by_chance"].rows() == expected


def test_the_renamed_supplier_keeps_its_id(truth, sql):
    renamed = sql("SELECT SUPPLIER_ID FROM orders GROUP BY 1 HAVING count(DISTINCT SUPPLIER_NAME) > 1")
    assert renamed == truth.supplier_fates.filter(kind="renamed").select("supplier_id").rows()


def test_a_channelled_company_keeps_its_volume_on_a_few_buyers(truth, sql):
    quarter = "SELECT count(*), count(DISTINCT BUYER_ID) FROM orders WHERE company_id = ? AND day::TEXT ~ ?"
    for case in truth.channelled.filter("is_case").iter_rows(named=True):
        [(orders, buyers)] = sql(quarter, case["company_id"], "2025-0[1-3].*")
        assert buyers == case["buyers"]
        assert sql(quarter, case["company_id"], "2026-0[1-3].*") == [(orders, case["active_buyers"])]


def test_what_must_never_be_recommended_is_popular(truth, sql):
    buyers = "SELECT count(DISTINCT BUYER_ID) FROM lines WHERE SUPPLIER_ID = ? AND item = ?"
    for kind in ("freight", "lost supplier"):
        items = truth.never_recommended.filter(kind=kind)["supplier_id", "description"].rows()
        assert max(sql(buyers, *item)[0][0] for item in items) >= 10


def test_a_short_history_leaves_out_the_cases_that_need_a_long_one(tmp_path):
    truth = simulate(tmp_path, orders=4_000, months=4)
    assert not any(map(len, (truth.savings, truth.movers, truth.channelled)))
    assert truth.supplier_fates["by_chance"].all()
    assert truth.off_marketplace["spend"].min() > 0


def test_without_prices_the_trade_is_the_same(tmp_path, folder, truth):
    simulate(tmp_path, prices=False)
    for file in (tmp_path / "inbox").iterdir():
        bare = pl.read_csv(file, infer_schema=False)
        assert bare.equals(pl.read_csv(folder / "inbox" / file.name, infer_schema=False)[bare.columns])
