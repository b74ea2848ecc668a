import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator
from spendtide.mining.algorithms.maps import NeuralGasMap, RoughSetMap, SelfOrganizingMap
from spendtide.mining.algorithms.maps.lattice import adjacency, hexagonal_grid, u_matrix
from spendtide.mining.algorithms.maps.training import Batch, grid_neighbourhood

ROWS, TRUTH = make_blobs(300, centers=[[0, 0, 0], [10, 0, 10], [0, 10, 20]], random_state=0)
every_map = pytest.mark.parametrize("method", [SelfOrganizingMap, NeuralGasMap, RoughSetMap])


def test_the_sheet_is_hexagonal():
    assert np.flatnonzero(adjacency(hexagonal_grid(3))[4]).tolist() == [1, 2, 3, 5, 7, 8]
    assert u_matrix(hexagonal_grid(2), np.array([[0.0], [1], [2], [6]])) == pytest.approx(
        [1.5, 7 / 3, 7 / 3, 4.5]
    )


def test_an_epoch_is_kohonens_batch_rule():
    random = np.random.default_rng(0)
    rows, units, grid = random.normal(size=(1000, 3)), random.normal(size=(225, 3)), hexagonal_grid(15)
    pull = np.exp(-(cdist(grid, grid[cdist(rows, units).argmin(axis=1)]) ** 2) / 8)
    expected = pull @ rows / pull.sum(axis=1, keepdims=True)
    assert Batch(rows).epoch(units, grid_neighbourhood(grid, 2)) == pytest.approx(expected)


@every_map
def test_planted_clusters_are_found_and_the_model_alone_explains_the_results(method):
    som = method(max_clusters=5).fit(ROWS)
    model = som.model_
    assert adjusted_rand_score(TRUTH, som.labels_) == 1
    distances = cdist(
        ROWS, model.units, "mahalanobis", VI=np.eye(3) if model.metric is None else model.metric
    )
    best, second = distances.argsort(axis=1)[:, :2].T
    assert (model.unit_clusters[best] == som.labels_).all()
    assert som.quantization_error_ == pytest.approx(distances.min(axis=1).mean())
    assert (
        som.topographic_error_
        == (np.linalg.norm(model.grid[best] - model.grid[second], axis=1) > 1.01).mean()
    )
    assert model.centres == pytest.approx(pd.DataFrame(ROWS).groupby(som.labels_).mean().to_numpy())


@every_map
def test_shuffling_tied_rows_keeps_the_partition(method):
    random = np.random.default_rng(0)
    rows, order = random.integers(0, 4, (700, 3)), random.permutation(700)
    assert (method(4).fit_predict(rows)[order] == method(4).fit_predict(rows[order])).all()


@every_map
@pytest.mark.parametrize(
    ("rows", "truth"),
    [
        (np.column_stack([ROWS, np.full(300, 0.1)]), TRUTH),
        (ROWS + 1e9, TRUTH),
        (ROWS * 1e30, TRUTH),
        (ROWS[:, 2:], TRUTH),
        (np.eye(3)[TRUTH], TRUTH),
        (np.eye(3), range(3)),
        make_blobs(12, 30, random_state=0),
    ],
    ids=["constant column", "far from zero", "huge", "one column", "duplicates", "a row each", "wide"],
)
def test_awkward_tables_get_the_right_partition(method, rows, truth):
    som = method(3).fit(rows)
    assert adjusted_rand_score(truth, som.labels_) == 1
    assert np.isfinite(som.model_.units).all() and np.isfinite(som.u_matrix_).all()


@every_map
def test_impossible_requests_are_refused(method):
    for rows, message in [
        (np.ones((9, 2)), "distinct rows"),
        (ROWS[:2], "distinct rows"),
        (ROWS * np.nan, "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            method(3).fit(rows)
    with pytest.raises(ValueError, match="Raise side"):
        method(5, side=2).fit(ROWS)


def test_the_hybrid_gives_no_weight_to_columns_outside_its_reduct():
    table = pd.DataFrame({"noise": np.random.default_rng(0).normal(0, 100, 300), "signal": ROWS[:, 2]})
    som = RoughSetMap(3).fit(table, decision=TRUTH)
    assert som.reduct_ == ("signal",)
    assert som.model_.metric.tolist() == [[0, 0], [0, 1]]
    assert adjusted_rand_score(TRUTH, som.labels_) == 1
    with pytest.raises(ValueError, match="reduct is empty"):
        som.fit(table, decision=np.zeros(300))


@every_map
def test_scikit_learns_estimator_checks_pass(method):
    check_estimator(method(max_clusters=2, side=4, rough_epochs=2, fine_epochs=2), on_skip=None)
