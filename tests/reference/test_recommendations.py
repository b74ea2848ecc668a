"""The recommendations on online-retail, scored again from the order lines in plain Python."""

from collections import Counter
from datetime import timedelta
from itertools import islice
from math import log2
from statistics import mean

import pytest
from spendtide.schemas.month import Month
from support.projects import query

pytestmark = pytest.mark.reference

MONTHS = Month(2011, 7).through(Month(2011, 10))
LINES = "FROM core.order_lines WHERE is_activity AND buyer_id <> '(unknown)'"


def bought(folder, first, last):
    sql = f"SELECT buyer_id, list(DISTINCT item_id) {LINES} AND order_date BETWEEN ? AND ? GROUP BY ALL"
    return {buyer: set(items) for buyer, items in query(folder, sql, first, last).rows()}


def ndcg(ranked, wanted):
    gains = [1 / log2(place + 2) for place in range(10)]
    hits = sum(gain for gain, item in zip(gains, ranked, strict=False) if item in wanted)
    return hits / sum(gains[: len(wanted)])


def scored(folder, month):
    """Mean NDCG@10 of the month's lists and of recent popularity, over buyers who then bought a new item."""
    owned = bought(folder, (month - 24).first_day, month.last_day)
    later = bought(folder, (month + 1).first_day, (month + 1).last_day)
    new = {buyer: later[buyer] - owned[buyer] for buyer in owned if later.get(buyer, set()) - owned[buyer]}
    recent = bought(folder, month.last_day - timedelta(days=29), month.last_day)
    counts = Counter(item for items in recent.values() for item in items)
    popular = sorted(counts, key=lambda item: (-counts[item], item))
    sql = "SELECT buyer_id, list(item_id ORDER BY rank) FROM results.recommendations WHERE month = ? GROUP BY ALL"
    lists = dict(query(folder, sql, month.first_day).rows())
    assert all(len(set(lists[buyer]) - owned[buyer]) == 10 for buyer in owned)
    unowned = {
        buyer: list(islice((item for item in popular if item not in owned[buyer]), 10)) for buyer in new
    }
    return tuple(mean(ndcg(ranked[buyer], new[buyer]) for buyer in new) for ranked in (lists, unowned))


def test_the_lists_beat_recent_popularity_and_the_stored_scores_say_so(example):
    folder = example("online-retail")
    ours, popularity = zip(*(scored(folder, month) for month in MONTHS), strict=True)
    assert mean(ours) >= 0.115
    assert mean(popularity) == pytest.approx(0.065, abs=0.002)
    stored = query(
        folder,
        """FROM results.model_scores WHERE model = 'recommendations' AND metric = 'ndcg@10'
        AND predicted_month BETWEEN ? AND ? ORDER BY month""",
        MONTHS[0].first_day,
        MONTHS[-1].first_day,
    )
    assert stored["value"].to_list() == pytest.approx(ours, abs=1e-6)
    assert stored["baseline_value"].to_list() == pytest.approx(popularity, abs=1e-6)


def test_every_reason_is_borne_out_by_the_order_lines(example):
    folder, month = example("online-retail"), MONTHS[-1]
    sql = f"SELECT item_id, list(DISTINCT buyer_id) {LINES} AND month <= ? GROUP BY ALL"
    buyers = {item: set(ids) for item, ids in query(folder, sql, month.first_day).rows()}
    sql = "FROM results.recommendations WHERE month = ? AND because_item_id IS NOT NULL"
    rows = query(folder, sql, month.first_day)
    assert len(rows) > 30_000
    for row in rows.iter_rows(named=True):
        because = buyers[row["because_item_id"]]
        assert row["buyer_id"] in because
        assert row["reason"].startswith(f"bought by {len(because & buyers[row['item_id']])} buyers of")


def test_no_postage_fee_or_adjustment_is_recommended(example):
    sql = "SELECT DISTINCT item_number FROM results.recommendations JOIN core.items USING (item_id)"
    numbers = set(query(example("online-retail"), sql)["item_number"])
    assert numbers and not numbers & {"POST", "DOT", "C2", "M", "D", "BANK CHARGES", "23444", "23574"}
