import shutil

import pytest
from support.projects import query, run

pytestmark = pytest.mark.reference


def test_a_large_double_payment_does_not_continue_last_months_small_one(reference_data, tmp_path):
    folder = shutil.copytree(
        reference_data / "small" / "duplicates", tmp_path / "p", copy_function=shutil.copyfile
    )
    folder.chmod(0o700)
    assert run(folder).problem is None
    found = query(
        folder,
        """SELECT month(month), amount, findings.status, month(since_month), count(*), sum(total)
        FROM results.findings JOIN results.finding_orders USING (month, finding_id)
        JOIN core.orders USING (month, source, order_id)
        WHERE kind = 'duplicate' AND role = 'subject' GROUP BY ALL ORDER BY ALL""",
    )
    assert found.rows() == [(1, 200, "new", 1, 2, 200), (2, 90_000, "new", 2, 1, 90_000)]
