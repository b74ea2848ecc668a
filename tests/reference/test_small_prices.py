"""Two made-up projects whose right answers can be read off their few lines."""

import shutil

import pytest
from support.projects import add_setting, query, run

pytestmark = pytest.mark.reference


@pytest.fixture
def small(reference_data, tmp_path):
    def small(name):
        folder = tmp_path / name
        (folder / "inbox").mkdir(parents=True)
        for file in ("spendtide.toml", "inbox/l.csv"):
            shutil.copyfile(reference_data / "small" / name / file, folder / file)
        return folder

    return small


def test_reimbursements_are_not_priced_as_goods_and_a_misspelt_internal_supplier_is_said(small):
    folder = small("reimbursements")
    add_setting(folder, 'internal_suppliers = ["Employer C"]')
    assert "match no supplier's name, id or group: Employer C." in " ".join(run(folder).notices)
    assert query(folder, "SELECT suppliers, saving FROM latest.supplier_consolidation").rows() == [(2, None)]
    assert query(folder, "FROM results.price_variance").is_empty()


def test_a_price_rise_and_the_largest_category_show_without_a_supplier(small):
    folder = small("price-without-supplier")
    page = run(folder, report=True).report.read_text("utf-8")
    # April's 458 dressings cost 15 each in place of 10.
    assert query(folder, "SELECT amount FROM latest.findings WHERE kind = 'price_gap'").rows() == [(2290,)]
    assert "20,610" in page.partition("Largest categories, last 4 months")[2].partition("</table>")[0]
