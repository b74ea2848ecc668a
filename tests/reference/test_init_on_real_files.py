"""`init`, then `ingest`, with no edit between, against totals worked out independently."""

import json
from decimal import Decimal

import pytest
from spendtide.warehouse.proposal.propose import make_project
from support.projects import ingest, query

pytestmark = pytest.mark.reference

# The currency where the files do not say, the roles found, the lines and the sum of totals.
SETS = {
    "birmingham": (None, ["orders"], 132_465, "22945241.99"),
    "online-retail": ("GBP", ["lines"], 541_909, "9747747.934"),
    "adventureworks": ("USD", ["orders", "lines", "suppliers", "items", "categories"], 8_845, "63792002.21"),
    "hospital": ("EUR", ["lines"], 15_698, "8939587.30"),
    "usaid": ("USD", ["lines"], 10_324, "1627584457.29"),
}


def test_every_messy_file_gives_its_total_to_the_penny(reference_data, tmp_path):
    found, expected = {}, {}
    for name, facts in json.loads((reference_data / "messy/expected.json").read_text("utf-8")).items():
        make_project(tmp_path / name, [reference_data / "messy" / name], facts["currency"])
        ingest(tmp_path / name)
        found[name] = query(
            tmp_path / name, "SELECT round(sum(total), 2), max(order_date)::TEXT FROM core.orders"
        ).row(0)
        expected[name] = (Decimal(facts["total"]), facts["date_max"])
    assert len(found) == 15
    assert found == expected


@pytest.mark.parametrize("name", SETS)
def test_each_set_of_orders_gives_its_total(reference_data, tmp_path, name):
    currency, roles, lines, total = SETS[name]
    proposal = make_project(tmp_path, sorted((reference_data / "orders" / name).iterdir()), currency)
    assert [[group.role for group in system.groups] for system in proposal.systems] == [roles]
    ingest(tmp_path)
    assert query(tmp_path, "SELECT sum(total) FROM core.orders").item() == pytest.approx(
        Decimal(total), abs=Decimal("0.005")
    )
    assert query(tmp_path, "SELECT count(*) FROM core.order_lines").item() == lines


def test_of_two_category_masters_the_one_that_items_refer_to_is_taken(reference_data, tmp_path):
    proposal = make_project(tmp_path, sorted((reference_data / "orders/adventureworks").iterdir()), "USD")
    assert proposal.systems[0].groups[-1].names == ["ProductSubcategory.csv"]
    assert list(proposal.left_out) == ["ProductCategory.csv"]
