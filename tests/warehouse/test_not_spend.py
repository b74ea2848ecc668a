"""Statuses, contracts and dimensions, from the file to `core`."""

import pytest
from support.projects import answer, ingest
from support.shop import LINE_HEADER, ORDER_HEADER, ORDERS_AND_LINES, STATEMENT_HEADER, STATEMENTS, Shop

LINES = """
[sources.erp]
off_contract_values = "Spot"
[sources.erp.lines]
files = "inbox/*"
dimensions = { site = "site", account = { sql = "left(code, 2)" } }
[sources.erp.lines.columns]
order_id = "id"
order_date = "date"
supplier_name = "supplier"
status = "status"
contract = "deal"
amount = "amount"
"""
HEADER = "id,date,supplier,status,deal,site,code,amount"
WITH_STATUS = STATEMENTS.replace("{ ", '{ status = "status", ')


def test_one_cancelled_line_does_not_cancel_its_order_but_a_first_line_speaks_for_it(tmp_path):
    shop = Shop(tmp_path, LINES)
    rows = [
        "1,2024-01-05,A,Cancelled,,,,1",
        "1,2024-01-05,A,,,,,10",
        "2,2024-01-05,B,Void,,,,100",
        "2,2024-01-05,,,,,,1000",
    ]
    summary = shop.deliver("a.csv", HEADER, *rows)
    assert shop.rows("SELECT order_id, total, not_spend_reason, is_spend FROM core.orders ORDER BY 1") == [
        ("1", 10, None, True),
        ("1#2", 1, "cancelled", False),
        ("2", 1100, "void", False),
    ]
    assert "Not spend (void): 1 order, worth DKK 1,100.00." in summary.sentences()


def test_lines_carry_their_contract_and_dimensions_and_orders_those_that_their_lines_share(tmp_path):
    shop = Shop(tmp_path, LINES)
    shop.deliver(
        "a.csv",
        HEADER,
        "1,2024-01-05,A,,K7,Oslo,4010,1",
        "1,2024-01-05,A,,spot,Oslo,5010,2",
        "2,2024-01-05,A,,,,,4",
    )
    shown = "contract, dimensions->>'site', dimensions->>'account'"
    assert shop.rows(f"SELECT {shown}, is_off_contract FROM core.order_lines ORDER BY amount") == [
        ("K7", "Oslo", "40", False),
        ("spot", "Oslo", "50", True),
        (None, None, None, True),
    ]
    assert shop.rows(f"SELECT {shown} FROM core.orders WHERE order_id = '1'") == [(None, "Oslo", None)]


def test_a_headers_dimensions_reach_its_lines_and_a_void_line_is_left_out_aloud(tmp_path):
    # `schema` is also a keyword of polars' struct.
    shop = Shop(tmp_path, ORDERS_AND_LINES.replace('orders*"', 'orders*"\ndimensions = { schema = "site" }'))
    shop.drop("lines.csv", f"{LINE_HEADER},status", "1,pen,6,Open", "1,ink,4,Void")
    summary = shop.deliver("orders.csv", f"{ORDER_HEADER},site", "1,2024-01-05,6,b,Co,A,Oslo")
    assert shop.rows("SELECT amount, dimensions->>'schema', is_off_contract FROM core.order_lines") == [
        (6, "Oslo", None)
    ]
    assert any("Rows worth 4.00 in lines.csv" in sentence for sentence in summary.sentences())


def test_a_status_that_was_never_seen_is_asked_about_once(tmp_path):
    shop, header = Shop(tmp_path, WITH_STATUS), f"{STATEMENT_HEADER},status"
    assert shop.deliver("jan.csv", header, "2024-01-05,10,A,Z1").problem is None
    assert (
        "'Parked'" in shop.deliver("feb.csv", header, "2024-02-05,20,A,Z1", "2024-02-06,40,A,Parked").problem
    )
    [(review, totals)] = shop.rows("SELECT review_id, totals::INT[] FROM meta.reviews")
    assert totals == [70, 30, -10]
    answer(tmp_path, review, "not_spend")
    assert shop.deliver("mar.csv", header, "2024-03-05,80,A,PARKED", "2024-03-06,1,A,Shipped").problem is None
    assert shop.value("SELECT sum(total) FROM core.orders WHERE is_spend") == 31


@pytest.mark.parametrize(
    ("row", "choice", "spend"),
    [
        ("3,A,Credit Note", "credit", 7),
        ("3,A,Refund", "credit", 7),
        ("-10,A,Payment", "not_spend", 10),
        ("10,A,Purchase Order", "not_spend", 10),
    ],
)
def test_unsigned_credits_and_settlements_are_asked_about_even_if_their_column_is_not_mapped(
    tmp_path, row, choice, spend
):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("jan.csv", f"{STATEMENT_HEADER},Type", "2024-01-05,10,A,Bill", f"2024-01-06,{row}")
    answer(tmp_path, shop.value("SELECT review_id FROM meta.reviews WHERE is_blocking"), choice)
    assert shop.value("SELECT sum(total) FROM core.orders WHERE is_spend") == spend


def test_payments_without_invoices_and_signed_refunds_need_no_answer(tmp_path):
    shop = Shop(tmp_path, STATEMENTS)
    shop.deliver("jan.csv", f"{STATEMENT_HEADER},Type", "2024-01-05,10,A,Payment", "2024-01-06,-3,A,Refund")
    assert shop.value("SELECT sum(total) FROM core.orders WHERE is_spend") == 7
    assert shop.rows("FROM meta.reviews") == []


def test_a_placeholder_is_no_id_and_an_alias_that_matches_nothing_is_reported(tmp_path):
    shop = Shop(tmp_path, STATEMENTS.replace("{ ", '{ supplier_id = "no", '), 'aliases = "aliases.csv"')
    shop.write("aliases.csv", "alias,name", "A,Acme", "Boolt,Bolt")
    summary = shop.deliver(
        "a.csv", f"{STATEMENT_HEADER},no", "2024-01-05,1,A,0", "2024-01-05,1,B,0", "2024-01-05,1,,FALSE"
    )
    assert shop.rows("SELECT name FROM core.suppliers ORDER BY 1") == [("(unknown)",), ("Acme",), ("B",)]
    assert "These aliases take no name or id in the orders: boolt." in summary.sentences()


def test_a_status_that_is_not_spend_does_not_become_spend_when_its_source_is_renamed(tmp_path):
    shop, header = Shop(tmp_path, WITH_STATUS), f"{STATEMENT_HEADER},status"
    shop.drop("1.csv", header, "2024-01-05,10,A,Z1")
    shop.deliver("2.csv", header, "2024-02-06,500,A,Parked")
    answer(tmp_path, shop.value("SELECT review_id FROM meta.reviews"), "not_spend")
    shop.configure(WITH_STATUS.replace("cards", "bank"))
    assert "'Parked'" in ingest(tmp_path).problem
    answer(tmp_path, shop.value("SELECT review_id FROM meta.reviews"), "not_spend")
    assert shop.rows("SELECT source, total FROM core.orders WHERE is_spend") == [("bank", 10)]


@pytest.mark.parametrize("second_file", ["lines 1.csv", "lines 2.csv"])
def test_a_line_falls_back_on_its_header_alone_however_the_lines_are_paged(tmp_path, second_file):
    sources = ORDERS_AND_LINES.replace('*"', '*"\ndimensions = { site = "site" }')
    shop = Shop(tmp_path, sources.replace('"amount" }', '"amount", contract = "deal" }'))
    files = {"lines 1.csv": ["1,pen,6,,", "1,ink,4,Bern,", "2,pen,9,Bern,", "3,pen,4,Bern,K7"]}
    files.setdefault(second_file, []).append("3,ink,6,,")
    for name, rows in files.items():
        shop.drop(name, f"{LINE_HEADER},site,deal", *rows)
    headers = (f"{number},2024-01-05,10,b,Co,A,{site}" for number, site in enumerate(("Oslo", "", ""), 1))
    shop.deliver("orders.csv", f"{ORDER_HEADER},site", *headers)
    assert shop.rows("SELECT amount, site, contract FROM core.spend ORDER BY order_id, line_number") == [
        (6, "Oslo", None),
        (4, "Bern", None),
        (9, "Bern", None),
        (1, "Bern", None),
        (4, "Bern", "K7"),
        (6, None, None),
    ]
    orders = "SELECT dimensions->>'site', contract FROM core.orders ORDER BY order_id"
    assert shop.rows(orders) == [("Oslo", None), ("Bern", None), (None, None)]
