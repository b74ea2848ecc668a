import duckdb
from spendtide.report.trust import FAULT_KIND


def test_rejections_are_of_one_kind_if_only_the_value_or_the_order_differs():
    reasons = [f"Order {order} has a rejected line" for order in ("A1", "B2", "C3")]
    reasons += [f"'total' holds '{value}', which is not a number" for value in ("tbc", "n/a")]
    reasons += ["'date' holds 'soon', which is not a date"]
    query = f"SELECT count(*) FROM (SELECT unnest(?) AS reason) GROUP BY {FAULT_KIND} ORDER BY 1"
    with duckdb.connect() as connection:
        assert connection.execute(query, [reasons]).fetchall() == [(1,), (2,), (3,)]
