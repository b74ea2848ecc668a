import numpy as np
import pytest
from spendtide.schemas.month import Month
from support.projects import query, run
from support.shop import Shop

pytestmark = pytest.mark.system

SOURCE = """
[sources.shop.lines]
files = "inbox/*"
columns = { order_id = "id", order_date = "date", company_id = "unit", buyer_id = "buyer", supplier_id = "supplier", description = "what", category_name = "kind", quantity = "quantity", unit_price = "price", contract = "contract" }
"""  # noqa: E501
ITEMS, SUPPLIERS, UNITS, MONTHLY_ORDERS = 120, 40, 10, 400


def test_a_market_in_which_only_chance_moves_gives_almost_no_sure_finding(tmp_path):
    """Eighteen months, so that six of them are compared with the year before."""
    chance = np.random.default_rng(0)
    prices, appeal = chance.lognormal(4, 1, ITEMS), chance.dirichlet(np.full(ITEMS, 2))
    rows = []
    for month in Month(2023, 1).through(Month(2024, 6)):
        for item in chance.choice(ITEMS, MONTHLY_ORDERS, p=appeal):
            unit, price = chance.integers(UNITS), prices[item] * chance.normal(1, 0.02)
            who = f"u{unit},u{unit}-{chance.integers(5)},s{item % SUPPLIERS}"
            what = f"Steel bracket {item} mm,kind {item % 6},{chance.integers(1, 30)},{price:.2f}"
            contract = "C1" if chance.random() < 0.98 else ""
            rows.append(f"o{len(rows)},{month}-{chance.integers(1, 29):02},{who},{what},{contract}")
    Shop(tmp_path, SOURCE).drop(
        "a.csv", "id,date,unit,buyer,supplier,what,kind,quantity,price,contract", *rows
    )
    assert len(run(tmp_path).computed) == 18

    sure = query(
        tmp_path, "SELECT DISTINCT ON (finding_id) finding FROM results.findings WHERE confidence >= 0.8"
    )
    assert sure.height <= 2, sure["finding"].to_list()
