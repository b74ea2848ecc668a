"""The hospital's purchases outside its tenders, which rose from 35% of spend in 2022 to 76% in 2023."""

import pytest
from support.projects import add_setting, example_project, query, run

pytestmark = pytest.mark.reference


def test_the_hospitals_rise_off_contract_ties_to_its_totals_and_leads_the_findings(reference_data, tmp_path):
    folder = example_project("hospital", reference_data, tmp_path)
    add_setting(folder, 'first_month = "2021-11"')
    assert run(folder).problem is None

    years = """
        SELECT round(sum(off_contract_spend)), round(sum(spend)), round(sum(off_contract_spend) / sum(spend), 3)
        FROM results.contract_compliance WHERE year(month) = ?"""
    assert query(folder, years, 2022).row(0) == (629_209, 1_821_116, 0.346)
    # 2023's 76.0% includes five lines of November, which is cut short and so not analysed.
    assert query(folder, years, 2023).row(0) == (1_315_117, 1_731_741, 0.759)

    rise = query(folder, "FROM results.findings WHERE month = '2023-10-01' AND kind = 'off_contract_rise'")
    [finding] = rise.to_dicts()
    assert finding["rank"] <= 3
    assert finding["finding"] == (
        "EUR 1,502,391 was bought off contract in the last 12 months, 73% of spend, up from 31% in the 12 before."
    )
    behind = """
        SELECT sum(amount) FROM results.finding_orders f JOIN core.order_lines USING (source, order_id, line_number)
        WHERE finding_id = ? AND f.month = '2023-10-01'"""
    assert query(folder, behind, finding["finding_id"]).item() == finding["amount"]
