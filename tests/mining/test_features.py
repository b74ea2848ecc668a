"""A hand-worked marketplace, with a second system that starts in February."""

import pytest
from support.projects import run
from support.shop import ORDER_HEADER, ORDERS_AND_LINES, Shop

CARDS = """
[sources.cards.orders]
files = "inbox/cards*"
columns = { order_date = "date", total = "total", company_name = "company", supplier_name = "supplier" }
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("features"), ORDERS_AND_LINES + CARDS)
    shop.drop(
        "orders.csv",
        f"{ORDER_HEADER},status",
        "1,2024-01-02,100,ann,Co,Acme,",
        "2,2024-01-15,300,ann,Co,Bolt,",
        "3,2024-01-30,20,ann,Co,Acme,",
        "4,2024-01-31,999,ann,Co,Acme,Cancelled",
        "5,2024-02-10,50,,Co,Acme,",
        "6,2024-03-10,-20,ann,Co,Acme,",
        "7,2024-03-30,40,bo,Co,Bolt,",
    )
    shop.drop("lines.csv", "id,item,category,amount", "1,a,Paper,60", "1,b,Ink,30", "2,c,Paper,300")
    shop.drop(
        "cards.csv", "date,total,company,supplier", "2024-02-01,1000,CO A/S,acme", "2024-03-31,700,Co,Acme"
    )
    assert run(shop.folder).problem is None
    return shop


def buyer(shop, columns):
    mine = "buyer_id = 'shop:ann' AND source = 'all'"
    return shop.rows(f"SELECT {columns} FROM features.buyer_monthly WHERE {mine} ORDER BY month")


def test_quiet_months_have_rows_credits_are_not_orders_and_cancellations_are_nothing(shop):
    assert buyer(shop, "orders, spend, lines, typical_order, counterparties, categories") == [
        (3, 420, 3, 100, 2, 2),
        (0, 0, 0, None, 0, 0),
        (0, -20, 0, None, 0, 0),
    ]


def test_recency_tenure_windows_and_change(shop):
    assert buyer(
        shop, "recency_days, tenure_months, spend_3m, spend_total, active_months_total, spend_change"
    ) == [
        (1, 0, 420, 420, 1, None),
        (30, 1, 420, 420, 1, -420),
        (61, 2, 400, 400, 1, -20),
    ]


def test_concentration_is_of_net_spend(shop):
    assert buyer(shop, "top_counterparty_share, hhi")[-1] == (0.75, 75**2 + 25**2)


def test_nobody_has_a_row_before_the_first_order(shop):
    assert shop.rows(
        "SELECT DISTINCT month::TEXT FROM features.buyer_monthly WHERE buyer_id = 'shop:bo'"
    ) == [("2024-03-01",)]


def test_a_system_that_starts_later_is_not_growth_and_has_no_zero_months(shop):
    assert shop.rows(
        "SELECT source, spend, spend_change FROM features.company_monthly ORDER BY 1, month"
    ) == [
        ("all", 420, None),
        ("all", 1050, -370),
        ("all", 720, -330),
        ("cards", 1000, None),
        ("cards", 700, -300),
        ("shop", 420, None),
        ("shop", 50, -370),
        ("shop", 20, -30),
    ]


def test_trade_ties_to_the_headers_through_an_unclassified_remainder(shop):
    january = "FROM features.trade_monthly WHERE month = '2024-01-01' GROUP BY 1 ORDER BY 1"
    assert shop.rows(f"SELECT category, sum(spend) {january}") == [
        ("Ink", 30),
        ("Paper", 360),
        ("unclassified", 30),
    ]
