import pytest
from spendtide.schemas.month import Month
from spendtide.schemas.tables.core import ORDER_LINES, SUPPLIERS
from spendtide.schemas.tables.items import LINES
from support.steps import run_steps
from support.tenders import tenders

pytestmark = pytest.mark.reference


def test_four_in_five_learned_categories_are_right_and_most_lines_get_one(reference_data, tmp_path):
    lines, suppliers = tenders(reference_data, tmp_path)
    tables = {ORDER_LINES: lines.drop("split", "truth"), SUPPLIERS: suppliers}
    found = run_steps([], tables, Month(2023, 7).through(Month(2024, 8)))[LINES]

    tested = found.join(lines.filter(split="test").select("order_id", "truth"), on="order_id")
    learned = tested.filter(category_basis="learned")
    assert tested.height == 4_500
    assert learned.height >= 0.6 * tested.height
    assert (learned["category"] == learned["truth"]).mean() >= 0.8
