"""core.spend, against hand-worked rows and the orders' totals."""

import shutil
from contextlib import closing

import pytest
from spendtide.schemas.month import Month
from spendtide.warehouse.database import connect
from support.projects import assert_spend_ties
from support.shop import LINE_HEADER, ORDER_HEADER, ORDERS_AND_LINES, Shop


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    sources = ORDERS_AND_LINES.replace('orders*"', 'orders*"\ndimensions = { order = "site" }')
    shop = Shop(tmp_path_factory.mktemp("shop"), sources, "fiscal_year_start = 4")
    shop.drop("lines.csv", f"{LINE_HEADER},category", "1,pen,6,Office", "1,ink,3,", "3,pen,5,", "4,pen,-2,")
    shop.deliver(
        "orders.csv",
        f"{ORDER_HEADER},site,status",
        "1,2024-03-31,10,b,Co,Acme,007,",
        "2,2024-04-01,20,b,Co,Bolt,,",
        "3,2024-04-02,5,b,Co,Acme,007,Cancelled",
        "4,2024-04-03,-2,b,Co,Acme,007,",
    )
    return shop


def test_it_has_lines_remainders_and_orders_without_lines_straight_after_ingest(shop):
    shown = 'order_id, line_number, fiscal_year, fiscal_quarter, supplier_name, item_name, "order", amount'
    assert shop.rows(f"SELECT {shown} FROM core.spend ORDER BY ALL") == [
        ("1", 1, 2024, 4, "Acme", "pen", "007", 6),
        ("1", 2, 2024, 4, "Acme", "ink", "007", 3),
        ("1", None, 2024, 4, "Acme", None, "007", 1),
        ("2", None, 2025, 1, "Bolt", None, None, 20),
        ("4", 1, 2025, 1, "Acme", "pen", "007", -2),
    ]


def test_a_learned_category_reaches_only_its_months_lines_that_have_none(shop, tmp_path):
    with closing(
        connect(shutil.copyfile(shop.folder / "warehouse.duckdb", tmp_path / "copy.duckdb"))
    ) as copy:
        copy.execute("""
            INSERT INTO features.learned_categories BY NAME
            SELECT DATE '2024-03-01' AS month, supplier_id, 'Office' AS category, 0.9 AS confidence
            FROM core.suppliers WHERE name = 'Acme'""")
        shown = "category, category_basis, category_confidence"
        assert copy.sql(f"SELECT {shown} FROM core.spend ORDER BY order_id, line_number").fetchall() == [
            ("Office", "given", None),
            ("Office", "learned", 0.9),
            *[(None, "unclassified", None)] * 3,
        ]


def test_it_ties_to_the_simulated_orders(small_market):
    assert_spend_ties(small_market.folder)


@pytest.mark.parametrize(
    ("month", "start", "expected"),
    [
        ("2024-01", 1, (2024, 1)),
        ("2024-12", 1, (2024, 4)),
        ("2024-09", 10, (2024, 4)),
        ("2024-10", 10, (2025, 1)),
        ("2025-01", 10, (2025, 2)),
        ("2024-01", 2, (2024, 4)),
        ("2024-04", 2, (2025, 1)),
    ],
)
def test_a_fiscal_year_is_named_by_the_year_in_which_it_ends(month, start, expected):
    assert Month.parse(month).fiscal(start) == expected
