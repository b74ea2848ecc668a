import polars as pl
from sklearn.metrics import adjusted_rand_score
from support.projects import query


def test_the_simulators_buyer_segments_are_recovered_on_both_bases(small_market):
    planted = small_market.truth.buyers.select("segment", entity_id=pl.format("{}:{}", "source", "source_id"))
    for basis in ("monthly", "total"):
        found = query(
            small_market.folder, "FROM latest.segment_members WHERE entity = 'buyer' AND basis = ?", basis
        )
        buyers = found.join(planted, on="entity_id")
        assert buyers.height >= 0.9 * planted.height
        assert adjusted_rand_score(buyers["segment"], buyers["segment_id"]) >= 0.80
