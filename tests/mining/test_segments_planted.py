import polars as pl
from sklearn.metrics import adjusted_rand_score
from spendtide.simulator import simulate
from support.projects import query, run


def test_the_simulators_buyer_segments_are_recovered_on_both_bases(tmp_path):
    truth = simulate(tmp_path, orders=5000, months=4)
    planted = truth.buyers.select("segment", entity_id=pl.format("{}:{}", "source", "source_id"))

    run(tmp_path)

    for basis in ("monthly", "total"):
        found = query(tmp_path, "FROM latest.segment_members WHERE entity = 'buyer' AND basis = ?", basis)
        buyers = found.join(planted, on="entity_id")
        assert buyers.height >= 0.9 * planted.height
        assert adjusted_rand_score(buyers["segment"], buyers["segment_id"]) >= 0.80
