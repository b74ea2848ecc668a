import pytest
from spendtide.warehouse.sql_tables import tables_in


@pytest.mark.parametrize(
    ("query", "tables"),
    [
        ("SELECT 'core.items', $month FROM core.orders /* core.buyers */", {"core.orders"}),
        (
            "SELECT '--' FROM \"Core\" . Orders JOIN core.buyers USING (buyer_id)",
            {"core.orders", "core.buyers"},
        ),
        ("SELECT (SELECT count(*) FROM results.a) FROM core.items", {"results.a", "core.items"}),
        ("FROM query_table('core.orders')", {"core.orders"}),
        ("FROM query('SELECT total FROM core.orders')", {"core.orders"}),
        ("SELEC core.orders", set()),
    ],
)
def test_only_tables_count_and_not_strings_or_comments(query, tables):
    assert tables_in(query) == tables
