from itertools import pairwise

import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score
from support.projects import query

pytestmark = pytest.mark.reference

BUYERS_MONTHLY = "entity = 'buyer' AND basis = 'monthly'"


@pytest.fixture(scope="module")
def birmingham(example):
    return example("birmingham")


def test_buyers_segments_are_stable_from_month_to_month(birmingham):
    members = query(birmingham, f"FROM results.segment_members WHERE {BUYERS_MONTHLY} ORDER BY month")
    both = [earlier.join(later, on="entity_id") for earlier, later in pairwise(members.partition_by("month"))]
    agreement = pl.Series(adjusted_rand_score(rows["segment_id"], rows["segment_id_right"]) for rows in both)
    assert len(agreement) == 30
    assert agreement.mean() >= 0.60


def test_every_month_has_three_to_eight_buyer_segments_and_no_giant(birmingham):
    months = query(
        birmingham,
        f"""SELECT count(*) AS segments, max(members) / sum(members) AS largest
            FROM results.segments WHERE {BUYERS_MONTHLY} GROUP BY month""",
    )
    assert months.height == 31
    assert months["segments"].is_between(3, 8).all()
    assert months["largest"].max() <= 0.70


@pytest.mark.parametrize(
    ("side", "month"), [("to_segment_id", "month"), ("from_segment_id", "month - INTERVAL 1 MONTH")]
)
def test_transitions_add_up_to_both_months_segments(birmingham, side, month):
    flows = query(
        birmingham,
        f"""SELECT ({month})::DATE, entity, {side}, sum(members)::BIGINT FROM results.segment_transitions
            WHERE {side} NOT LIKE '(%' GROUP BY ALL""",
    ).rows()
    sizes = query(
        birmingham, "SELECT month, entity, segment_id, members FROM results.segments WHERE basis = 'monthly'"
    ).rows()
    months = {row[0] for row in flows}
    assert len(months) == 30
    assert set(flows) == {row for row in sizes if row[0] in months}
