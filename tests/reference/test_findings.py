import json

import pytest
from support.projects import query

pytestmark = pytest.mark.reference


def test_travelodges_growth_is_among_birminghams_top_three(example):
    folder = example("birmingham")
    top = query(
        folder,
        """FROM latest.findings WHERE month = '2017-11-01' AND rank <= 3
        AND kind = 'growth' AND supplier_name ILIKE 'travelodge%'""",
    )
    assert top.height == 1
    figures = json.loads(top["figures"].item())
    assert [round(float(figures[name]) / 1e6, 1) for name in ("earlier_spend", "spend")] == [2.6, 5.3]
    behind = query(
        folder,
        """SELECT sum(CASE role WHEN 'subject' THEN total ELSE -total END) AS change
        FROM results.finding_orders b JOIN core.orders USING (source, order_id)
        WHERE b.month = '2017-11-01' AND finding_id = ?""",
        top["finding_id"].item(),
    )
    assert behind["change"].item() == top["amount"].item()
